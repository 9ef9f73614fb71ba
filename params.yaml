# The active experiment: every value that can change a result.
# Written from config/demo.yaml, digest f9d19370e6d13f9c.
format: 1
experiment: demo
precision: auto
speaking_precision: auto
shard_size: 4000
corpus:
  name: demo
  speakers: null
  emotions: null
  sample: null
  max_left_out: 0.05
  transcriber: openai/whisper-base@e37978b90ca9030d5170a5c07aadb050351a65bb
render:
  model: rhasspy/piper-voices@787e2bde51f316fdd6727dbe37b765f37c766413
  voice: en/en_US/ljspeech/medium/en_US-ljspeech-medium.onnx
  sentences: 80
  takes: 1
  seed: 0
mel:
  sample_rate: 22050
  n_fft: 1024
  hop: 256
  bands: 80
  f_min: 0
  f_max: 8000
split:
  by: sentence
  test: 12
  validation: 3
  judge: 15
  reference: 0
  minutes: null
  lists: {}
  speakers: {}
  seed: 0
align:
  name: mas
  mas:
    rounds: 3
    max_collapsed: 0.5
  mfa:
    model: english_us_arpa
    recipe: full
  asr: styletts2_aligner
  textgrids: null
embedder:
  name: wav2vec2
  model: facebook/wav2vec2-base-960h@22aad52d435eb6dbaf354bdad9b0da84ce7d6156
  layers: [4, 5, 6]
matcha:
  weights: starter
  pretrain: null
  adapt:
    steps: 200
    batch_size: 8
    segment_frames: 128
    learning_rate: 0.0005
    warmup_steps: 20
    decay_share: 0.5
    weight_decay: 0.0
    clip_norm: 1.0
    validate_every: 100
    keep: best
    seed: 0
    speaker_learning_rate: 0.01
    fit_tempo: true
    replay: null
    replay_speakers: null
    replay_share: 0.5
kokoro:
  model: onnx-community/Kokoro-82M-v1.0-ONNX@1939ad2a8e416c0acfeecc08a694d14ef25f2231
  file: onnx/model.onnx
  shape:
    symbols: 178
    bert_channels: 768
    bert_inner: 2048
    bert_heads: 12
    bert_layers: 12
    channels: 512
    style: 128
    decoder_channels: 1024
    kernels: [3, 7, 11]
  start: starter
  clips: 12
  rounds: 1
  adapt:
    steps: 30
    batch_size: 2
    segment_frames: 60
    learning_rate: 0.025
    warmup_steps: 0
    decay_share: 0.5
    weight_decay: 0.0
    clip_norm: null
    validate_every: 100
    keep: last
    seed: 0
styletts2:
  weights: styletts2_libritts
  aligner: null
  pitch_extractor: null
  bert: null
  shape:
    symbols: 178
    bert_channels: 768
    bert_inner: 2048
    bert_heads: 12
    bert_layers: 12
    channels: 512
    style: 128
    decoder_channels: 1024
    kernels: [3, 7, 11]
    style_width: 64
    diffusion_layers: 3
    diffusion_heads: 8
    aligner_channels: 256
    aligner_layers: 6
    pitch_width: 64
    discriminator_width: 32
    slm_channels: 9984
  slm: microsoft/wavlm-base-plus@4c66d4806a428f2e922ccfa1a962776e232d487b
  tuning:
    epochs: 5
    diffusion_from: 2
    adversarial_from: 4
    steps_per_epoch: null
    batch_size: 6
    adversarial_batch_size: 4
    clips_per_pass: null
    checkpointing: false
    context: 175
    adversarial_context: 500
    slm_discriminator_every: 10
    learning_rate: 0.0001
    bert_learning_rate: 1e-05
    beta1: 0.0
    bridge_beta1: 0.9
    weight_decay: 0.0001
    validate_every: 500
    keep: last
    seed: 0
  diffusion:
    levels: 5
    guidance: 1.0
    acoustic: 0.3
    prosodic: 0.7
systems:
  kokoro_base:
    backbone: kokoro
    adapters: []
    cde: null
    lstm: null
    builds_on: null
    training: null
    tuning: {}
    sampling: null
    sweep: true
    repeats: null
    grid: {}
    without: []
  kokoro_dtrf:
    backbone: kokoro
    adapters: [dtrf]
    cde: null
    lstm: null
    builds_on: null
    training:
      steps: 80
      batch_size: 8
      segment_frames: 60
      learning_rate: 0.02
      warmup_steps: 0
      decay_share: 0.7
      weight_decay: 0.0
      clip_norm: null
      validate_every: 1000
      keep: last
      seed: 0
      duration_learning_rate: 0.02
      embedding_gain: 15.0
      mean_embedding_share: 1.0
      anchored: true
      backbone_learning_rate: null
    tuning: {}
    sampling: null
    sweep: false
    repeats: null
    grid: {}
    without: []
  matcha_base:
    backbone: matcha
    adapters: []
    cde: null
    lstm: null
    builds_on: null
    training: null
    tuning: {}
    sampling: null
    sweep: true
    repeats: null
    grid: {}
    without: []
  matcha_dtrf:
    backbone: matcha
    adapters: [dtrf]
    cde: null
    lstm: null
    builds_on: null
    training:
      steps: 550
      batch_size: 8
      segment_frames: 128
      learning_rate: 0.002
      warmup_steps: 20
      decay_share: 0.5
      weight_decay: 0.0
      clip_norm: 1.0
      validate_every: 200
      keep: best
      seed: 0
      duration_learning_rate: 0.0001
      embedding_gain: 15.0
      mean_embedding_share: 0.8
      anchored: true
      backbone_learning_rate: null
    tuning: {}
    sampling: null
    sweep: true
    repeats: null
    grid: {}
    without: []
  matcha_dtrf_cde:
    backbone: matcha
    adapters: [cde]
    cde:
      hidden: 16
      width: 16
      dropout: 0.0
      gate: 0.0
      time: relative
      layers: 1
      solver: euler
      step: 1.0
      tolerance: 0.0001
      interpolation: linear
      sampling: frame
      adjoint: false
    lstm: null
    builds_on: matcha_dtrf
    training:
      steps: 80
      batch_size: 8
      segment_frames: 128
      learning_rate: 0.003
      warmup_steps: 5
      decay_share: 0.5
      weight_decay: 0.0
      clip_norm: 1.0
      validate_every: 100
      keep: best
      seed: 0
      duration_learning_rate: 0.0001
      embedding_gain: 15.0
      mean_embedding_share: 0.8
      anchored: true
      backbone_learning_rate: null
    tuning: {}
    sampling: null
    sweep: false
    repeats: null
    grid: {}
    without: []
seeds: 1
outside: {}
f5: null
vocoder:
  name: griffin_lim
  iterations: 32
  weights: null
  denoise: 0.00025
sampling:
  solver: euler
  steps: 10
  temperature: 0.9
calibration: null
synthesis:
  strengths: [0.0, 0.5, 1.0, 1.5]
  neutral: false
  free_sentences: 8
  seed: 0
judge:
  name: linear
  model: openai/whisper-base@e37978b90ca9030d5170a5c07aadb050351a65bb
  split: judge
  neutral: true
  copies: 4
  layer: 0
  c: 0.1
  training: null
  seed: 0
scoring:
  metrics: [emotion, emotion_cosine, speaker_similarity, wer]
  sweep_metrics: [emotion, speaker_similarity]
  recogniser: openai/whisper-base@e37978b90ca9030d5170a5c07aadb050351a65bb
  thinning: null
  speaker:
    name: resemblyzer
    model: resemblyzer==0.1.4
    references: 20
  cosine: relative
  baseline: null
  validation_draws: 0
  bootstrap: 2000
  seed: 0
maps: null
timed_clips: 0
tables: []
departures: []
share:
  corpus_audio: false
  listening_tests: false
