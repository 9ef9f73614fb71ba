# Trains the small two-speaker Matcha-TTS that ships with the package, from CMU ARCTIC.
experiment: starter
precision: float32
speaking_precision: float32
corpus: {name: arctic, speakers: [bdl, slt]}
split: {test: 50, validation: 25, judge: 0}
matcha:
  weights: null
  pretrain:
    architecture:
      speaker_channels: 32
      encoder_channels: 96
      encoder_hidden: 384
      encoder_layers: 4
      encoder_dropout: 0.1
      duration_channels: 128
      decoder_channels: 128
      decoder_middle_blocks: 1
      decoder_dropout: 0.0
    steps: 3700
    batch_size: 48
    segment_frames: null
    learning_rate: 0.002
    warmup_steps: 200
    weight_decay: 0.1
    validate_every: 500
    keep: last
  adapt: {steps: 0}
systems:
  matcha_base: {}
synthesis: {strengths: [1.0]}
scoring: {metrics: [speaker_similarity, wer]}
sampling: {solver: euler, steps: 10}
