# Which bridge helps the starter on ARCTIC? Its split is the starter's, so nothing has seen the test
# or validation clips. `cde_study_tess` is the other half.
experiment: cde_study
precision: float32
speaking_precision: float32
corpus: {name: arctic, speakers: [bdl, slt]}
split: {test: 50, validation: 25, judge: 0}
matcha:
  adapt: {steps: 0}
systems:
  matcha_base: {}
  matcha_lstm:
    adapters: [lstm]
    lstm: &size {hidden: 16, width: 16, dropout: 0}
    training: &training {steps: 500, learning_rate: 0.003, validate_every: 500, keep: last}
  matcha_cde: {adapters: [cde], cde: &paper {<<: *size, sampling: phone}, training: *training}
  matcha_cde_half_step: {adapters: [cde], cde: {<<: *paper, step: 0.5}, training: *training}
  matcha_cde_two_layers: {adapters: [cde], cde: {<<: *paper, layers: 2}, training: *training}
  matcha_cde_frames: {adapters: [cde], cde: {<<: *size, sampling: frame}, training: *training}
  matcha_cde_absolute: {adapters: [cde], cde: {<<: *paper, time: absolute}, training: *training}
synthesis: {free_sentences: 0}
scoring: {metrics: [mcd, log_f0_rmse], validation_draws: 8}
sampling: {solver: euler, steps: 10}
