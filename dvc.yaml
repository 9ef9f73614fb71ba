# Snakemake alone decides what is stale. `keys` writes its job keys down, and each stage depends on
# its own. Outputs persist, so that a stage reruns only its stale jobs.
stages:
  keys:
    cmd: affetto keys
    always_changed: true
    params:
      - params.yaml:
    outs:
      - results/keys
  data:
    cmd: snakemake data --profile \${SNAKEMAKE_PROFILE:-config/local}
    deps:
      - results/keys/data.json
    outs:
      - results/data: {persist: true}
  training:
    cmd: snakemake training --profile \${SNAKEMAKE_PROFILE:-config/local}
    deps:
      - results/keys/training.json
      - results/data
    outs:
      - results/training: {persist: true}
      - results/voices: {persist: true}
  evaluation:
    cmd: snakemake evaluation --profile \${SNAKEMAKE_PROFILE:-config/local}
    deps:
      - results/keys/evaluation.json
      - results/data
      - results/training
      - results/voices
    outs:
      - results/evaluation: {persist: true}
      - results/report: {persist: true}
metrics:
  - results/report/metrics.json
  - results/report/gap_closed.json
  - results/report/free_sentences.json
plots:
  - results/report/curves:
      x: step
      y: loss
      title: Validation loss
