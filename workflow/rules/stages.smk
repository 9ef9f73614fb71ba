"""One target for each DVC stage. With no output it always runs, and checks the stage's files."""

for stage in stages.STAGES:

    rule:
        name: stage
        localrule: True
        input: stamps(stages.stage_jobs(PLAN, stage))
        shell: "{PYTHON:q} {SCRIPTS:q}/seal_stage.py {rule}"
