# DTRF with and without a CDE, each from nothing on the same batches. `cde_study` is the other half.
experiment: cde_study_tess
precision: float32
speaking_precision: float32
corpus: {name: tess, emotions: [angry, happy, neutral, sad, surprise]}
split: {test: 12, validation: 12, judge: 10}
matcha:
  adapt: {steps: 200, learning_rate: 0.0005, validate_every: 200}
systems:
  matcha_dtrf:
    adapters: [dtrf]
    training: &training
      {steps: 500, segment_frames: null, learning_rate: 0.002, validate_every: 500, keep: last}
  matcha_dtrf_cde:
    adapters: [dtrf, cde]
    cde: {hidden: 16, width: 16, dropout: 0}
    training: *training
sampling: {solver: euler, steps: 10, temperature: 0.9}
synthesis: {strengths: [1], free_sentences: 0}
scoring: {metrics: [emotion, mcd, log_f0_rmse], baseline: matcha_dtrf, validation_draws: 4}
