"""StyleTTS 2 shares `takes`, `train` and `voice`. This is its one rule of its own."""


rule convert:
    """The published checkpoint, as safetensors."""
    input: needs("convert")
    output: stamp("convert")
    log: record("convert", "log")
    benchmark: record("convert", "tsv")
    threads: cores("convert")
    resources: **asks("convert")
    shell: RUN_JOB
