"""What the papers' other tables and figures need."""


rule gather:
    """An outside system's folder of audio."""
    input: needs("gather")
    output: stamp("gather")
    log: record("gather", "log")
    benchmark: record("gather", "tsv")
    resources: **asks("gather")
    localrule: True
    shell: RUN_JOB


rule tempo:
    """What DTRF's duration adapter does."""
    input: needs("tempo")
    output: stamp("tempo")
    log: record("tempo", "log")
    benchmark: record("tempo", "tsv")
    threads: cores("tempo")
    resources: **asks("tempo")
    shell: RUN_JOB


rule time:
    """How long a voice takes to speak."""
    input: needs("time")
    output: stamp("time")
    log: record("time", "log")
    benchmark: record("time", "tsv")
    threads: cores("time")
    resources: **asks("time")
    shell: RUN_JOB


rule project:
    """Clips as points, for the maps."""
    input: needs("project")
    output: stamp("project")
    log: record("project", "log")
    benchmark: record("project", "tsv")
    threads: cores("project")
    resources: **asks("project")
    shell: RUN_JOB


rule ratings:
    """The listening tests, screened and analysed."""
    input: needs("ratings")
    output: stamp("ratings")
    log: record("ratings", "log")
    benchmark: record("ratings", "tsv")
    resources: **asks("ratings")
    localrule: True
    shell: RUN_JOB
