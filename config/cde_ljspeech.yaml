# The CDE paper's Table I: a bridge trained alone, between Matcha's frozen LJSpeech encoder and decoder.
experiment: cde_ljspeech
precision: float32
speaking_precision: float32
corpus: {name: ljspeech}
split:
  by: utterance
  test: 500
  validation: 100
  judge: 0
  lists: {test: ljspeech_test, validation: ljspeech_validation}  # those the checkpoint was trained with
align:
  mas: {rounds: 0}  # the checkpoint's prior already fits this voice
matcha:
  weights: matcha_ljspeech
  adapt: {steps: 0}
systems:
  matcha_base: {}
  matcha_cde:
    adapters: [cde]
    cde: {hidden: 64, width: 64, dropout: 0, sampling: phone}
    training:
      steps: 19800  # 101 epochs
      batch_size: 64
      segment_frames: null
      learning_rate: 0.0001
      warmup_steps: 0
      decay_share: 0
      clip_norm: 5
      validate_every: 200
  matcha_base_5_steps: {sampling: {solver: euler, steps: 5}}
  matcha_cde_5_steps: {builds_on: matcha_cde, sampling: {solver: euler, steps: 5}}
vocoder: {name: hifigan, weights: hifigan_ljspeech}
sampling: {solver: euler, steps: 10, temperature: 0.667}
synthesis: {free_sentences: 0}
scoring: {metrics: [mcd, log_f0_rmse], validation_draws: 8}
tables: [cde_1]
departures:
  - The bridge is the one that the paper describes, with RK4 and a gated residual. The authors' Matcha code replaces the phone states, with other solver and initial-state choices.
  - The gate starts at 0, a step reads its own segment's slope, and gradients are direct, not by the adjoint.
  - Size and schedule follow the authors' code, since the paper gives none for this table. The prior loss is kept beside the flow loss.
  - The bridge is given whole frames as durations, and MAS runs once, not at each step.
  - Both systems use the LJSpeech vocoder. The authors' script gives the bridge the universal one.
