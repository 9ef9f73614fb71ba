"""From Kokoro's weights to a style for each speaker. It is a long chain, so it goes first."""


rule takes:
    """Clips as Kokoro or StyleTTS 2 learns from them."""
    input: needs("takes")
    output: stamp("takes")
    log: record("takes", "log")
    benchmark: record("takes", "tsv")
    threads: cores("takes")
    resources: **asks("takes")
    priority: 1
    shell: RUN_JOB


rule warp:
    """Durations, by warping each clip onto Kokoro's rendition of it."""
    input: needs("warp")
    output: stamp("warp")
    log: record("warp", "log")
    benchmark: record("warp", "tsv")
    threads: cores("warp")
    resources: **asks("warp")
    priority: 1
    shell: RUN_JOB


rule styles:
    """Neutral adaptation: each speaker's style."""
    input: needs("styles")
    output: stamp("styles")
    log: record("styles", "log")
    benchmark: record("styles", "tsv")
    threads: cores("styles")
    resources: **asks("styles")
    priority: 1
    shell: RUN_JOB
