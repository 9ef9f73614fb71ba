"""The active experiment in params.yaml, from corpus to report.

Each rule runs `run` in affetto/pipeline/steps/<rule>.py, or in its backbone's folder there.
What it is given, and so what makes it stale, is in affetto/pipeline/plan/.
"""


include: "workflow/rules/common.smk"
include: "workflow/rules/data.smk"  # download → corpus → features → split → embed → anchor, ear
include: "workflow/rules/training.smk"  # backbone → align, or mfa → durations → adapt → train → calibrate → voice
include: "workflow/rules/kokoro.smk"  # takes → warp → styles, in place of backbone → align → adapt
include: "workflow/rules/styletts2.smk"  # convert, then takes → train
include: "workflow/rules/evaluation.smk"  # judge, synthesise → score → report → track
include: "workflow/rules/study.smk"  # gather → score; tempo, time, project, ratings → report
include: "workflow/rules/stages.smk"  # the targets that dvc.yaml asks for


rule all:
    default_target: True
    input:
        stamps(PLAN.jobs.values()),
