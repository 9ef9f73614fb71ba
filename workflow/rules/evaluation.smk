"""From voices to figures."""


rule judge:
    """The emotion judge and its cross-check, on real clips."""
    input: needs("judge")
    output: stamp("judge")
    log: record("judge", "log")
    benchmark: record("judge", "tsv")
    threads: cores("judge")
    resources: **asks("judge")
    shell: RUN_JOB


rule recordings:
    """The corpus's own test clips, to be scored as a system is."""
    input: needs("recordings")
    output: stamp("recordings")
    log: record("recordings", "log")
    benchmark: record("recordings", "tsv")
    resources: **asks("recordings")
    localrule: True
    shell: RUN_JOB


rule analyse:
    """The test recordings' cepstra or pitch, for a distortion metric."""
    input: needs("analyse")
    output: stamp("analyse")
    log: record("analyse", "log")
    benchmark: record("analyse", "tsv")
    resources: **asks("analyse")
    shell: RUN_JOB


rule validate:
    """Losses on each validation clip, for comparing systems without the test split."""
    input: needs("validate")
    output: stamp("validate")
    log: record("validate", "log")
    benchmark: record("validate", "tsv")
    threads: cores("validate")
    resources: **asks("validate")
    shell: RUN_JOB


rule synthesise:
    """The test split at each strength, and the free sentences. F5-TTS speaks in workflow/envs/f5.yaml."""
    input: needs("synthesise")
    output: stamp("synthesise")
    log: record("synthesise", "log")
    benchmark: record("synthesise", "tsv")
    threads: cores("synthesise")
    resources: **asks("synthesise")
    shell: RUN_JOB


rule score:
    """Every metric, clip by clip."""
    input: needs("score")
    output: stamp("score")
    log: record("score", "log")
    benchmark: record("score", "tsv")
    threads: cores("score")
    resources: **asks("score")
    shell: RUN_JOB


rule report:
    """Figures with intervals, and the page."""
    input: needs("report")
    output: stamp("report")
    log: record("report", "log")
    benchmark: record("report", "tsv")
    resources: **asks("report")
    localrule: True
    shell: RUN_JOB


rule track:
    """MLflow runs for each model and its evaluation."""
    input: needs("track")
    output: stamp("track")
    log: record("track", "log")
    benchmark: record("track", "tsv")
    resources: **asks("track")
    localrule: True
    shell: RUN_JOB
