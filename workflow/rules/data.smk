"""From sources to what training reads."""


rule download:
    """Fetch a model, a corpus or a program into the user's cache."""
    input: needs("download")
    output: stamp("download")
    log: record("download", "log")
    benchmark: record("download", "tsv")
    resources: **asks("download")
    localrule: True
    shell: RUN_JOB


rule render:
    """The demo's corpus: a Piper voice, with simulated emotions."""
    input: needs("render")
    output: stamp("render")
    log: record("render", "log")
    benchmark: record("render", "tsv")
    threads: cores("render")
    resources: **asks("render")
    shell: RUN_JOB


rule corpus:
    """The list of clips."""
    input: needs("corpus")
    output: stamp("corpus")
    log: record("corpus", "log")
    benchmark: record("corpus", "tsv")
    resources: **asks("corpus")
    localrule: True
    shell: RUN_JOB


rule transcribe:
    """The text that one's own recordings lack, by Whisper."""
    input: needs("transcribe")
    output: stamp("transcribe")
    log: record("transcribe", "log")
    benchmark: record("transcribe", "tsv")
    threads: cores("transcribe")
    resources: **asks("transcribe")
    shell: RUN_JOB


rule features:
    """Audio decoded once, mels and phonemes."""
    input: needs("features")
    output: stamp("features")
    log: record("features", "log")
    benchmark: record("features", "tsv")
    threads: cores("features")
    resources: **asks("features")
    shell: RUN_JOB


rule split:
    """Training, validation, judge and test sentences."""
    input: needs("split")
    output: stamp("split")
    log: record("split", "log")
    benchmark: record("split", "tsv")
    resources: **asks("split")
    localrule: True
    shell: RUN_JOB


rule embed:
    """Emotion embeddings."""
    input: needs("embed")
    output: stamp("embed")
    log: record("embed", "log")
    benchmark: record("embed", "tsv")
    threads: cores("embed")
    resources: **asks("embed")
    shell: RUN_JOB


rule anchor:
    """The neutral anchor, and each emotion's mean."""
    input: needs("anchor")
    output: stamp("anchor")
    log: record("anchor", "log")
    benchmark: record("anchor", "tsv")
    resources: **asks("anchor")
    localrule: True
    shell: RUN_JOB


rule ear:
    """How to hear the emotion of a reference clip."""
    input: needs("ear")
    output: stamp("ear")
    log: record("ear", "log")
    benchmark: record("ear", "tsv")
    resources: **asks("ear")
    localrule: True
    shell: RUN_JOB


rule vocoder:
    """The vocoder's weights, converted once."""
    input: needs("vocoder")
    output: stamp("vocoder")
    log: record("vocoder", "log")
    benchmark: record("vocoder", "tsv")
    resources: **asks("vocoder")
    localrule: True
    shell: RUN_JOB
