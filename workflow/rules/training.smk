"""From a backbone to a voice for each system."""


rule backbone:
    """Matcha-TTS, from a file or trained from nothing."""
    input: needs("backbone")
    output: stamp("backbone")
    log: record("backbone", "log")
    benchmark: record("backbone", "tsv")
    threads: cores("backbone")
    resources: **asks("backbone")
    localrule: not PLAN.params.matcha.pretrain
    shell: RUN_JOB


rule align:
    """Durations, by monotonic alignment search on the prior or on a recogniser's attention."""
    input: needs("align")
    output: stamp("align")
    log: record("align", "log")
    benchmark: record("align", "tsv")
    threads: cores("align")
    resources: **asks("align")
    shell: RUN_JOB


rule mfa:
    """TextGrids, by the Montreal Forced Aligner in the environment of workflow/envs/mfa.yaml."""
    input: needs("mfa")
    output: stamp("mfa")
    log: record("mfa", "log")
    benchmark: record("mfa", "tsv")
    threads: cores("mfa")
    resources: **asks("mfa")
    shell: RUN_JOB


rule durations:
    """Durations, from those TextGrids or the user's own."""
    input: needs("durations")
    output: stamp("durations")
    log: record("durations", "log")
    benchmark: record("durations", "tsv")
    threads: cores("durations")
    resources: **asks("durations")
    shell: RUN_JOB


rule adapt:
    """Neutral adaptation to the corpus's speakers."""
    input: needs("adapt")
    output: stamp("adapt")
    log: record("adapt", "log")
    benchmark: record("adapt", "tsv")
    threads: cores("adapt")
    resources: **asks("adapt")
    shell: RUN_JOB


rule train:
    """A system's adapters, on the frozen backbone; or all of StyleTTS 2."""
    input: needs("train")
    output: stamp("train")
    log: record("train", "log")
    benchmark: record("train", "tsv")
    threads: cores("train")
    resources: **asks("train")
    priority: 1
    shell: RUN_JOB


rule assemble:
    """A voice that is yet to be calibrated."""
    input: needs("assemble")
    output: stamp("assemble")
    log: record("assemble", "log")
    benchmark: record("assemble", "tsv")
    resources: **asks("assemble")
    localrule: True
    shell: RUN_JOB


rule calibrate:
    """The strengths at which each emotion is usable."""
    input: needs("calibrate")
    output: stamp("calibrate")
    log: record("calibrate", "log")
    benchmark: record("calibrate", "tsv")
    threads: cores("calibrate")
    resources: **asks("calibrate")
    shell: RUN_JOB


rule voice:
    """A folder with all that a system needs to speak."""
    input: needs("voice")
    output: stamp("voice")
    log: record("voice", "log")
    benchmark: record("voice", "tsv")
    resources: **asks("voice")
    localrule: True
    shell: RUN_JOB
