# The DTRF paper's experiment: Matcha's VCTK checkpoint, adapted to the English speakers of ESD.
experiment: dtrf_esd
precision: float32
speaking_precision: float32
corpus: {name: esd}
split: {by: sentence, test: 13, validation: 5, judge: 0}  # 520 and 200 emotional clips
embedder: {name: emotion2vec, model: "modelscope:iic/emotion2vec_base@v2.0.4"}
matcha:
  weights: matcha_vctk
  adapt:
    steps: 20000
    batch_size: 32
    segment_frames: null
    learning_rate: 0.00005
    speaker_learning_rate: 0.00005
    weight_decay: 0.01
    warmup_steps: 0
    decay_share: 0
    clip_norm: 5
    validate_every: 500
    fit_tempo: false
    replay: vctk
    replay_share: 0.5
systems:
  matcha_base: {}
  matcha_dtrf:
    adapters: [dtrf]
    training: &training
      steps: 50000
      batch_size: 32
      segment_frames: null
      learning_rate: 0.00005
      duration_learning_rate: 0.00005
      weight_decay: 0
      warmup_steps: 0
      decay_share: 0
      clip_norm: null
      validate_every: 500
      embedding_gain: 1
      mean_embedding_share: 0
  matcha_gst: {adapters: [gst], training: *training, sweep: false}
  matcha_full_update: {adapters: [dtrf], training: {<<: *training, backbone_learning_rate: 0.00005}, sweep: false}
  matcha_no_duration: {adapters: [dtrf_acoustic], training: *training, sweep: false}
  matcha_no_controlnet: {adapters: [dtrf_duration], training: *training, sweep: false}
  matcha_absolute: {adapters: [dtrf], training: {<<: *training, anchored: false}, sweep: false}
f5: {}
vocoder: {name: hifigan, weights: hifigan_universal}
sampling: {solver: euler, steps: 50, temperature: 0.667}
synthesis: {strengths: [0, 0.6, 1, 1.2, 1.4, 1.5]}
judge:
  name: wavlm
  model: microsoft/wavlm-base-plus@4c66d4806a428f2e922ccfa1a962776e232d487b
  split: train
  neutral: false
  copies: 0
  training:
    steps: 8000
    batch_size: 16
    segment_frames: null
    learning_rate: 0.00003
    warmup_steps: 500
    weight_decay: 0.01
    validate_every: 500
scoring:
  sweep_metrics: [emotion, emotion_cosine, speaker_similarity, wer]
  recogniser: openai/whisper-small@973afd24965f72e36ca33b3055d56a652f456b4d
  speaker:
    name: wavlm
    model: microsoft/wavlm-base-plus-sv@feb593a6c23c1cc3d9510425c29b0a14d2b07b1e
    references: 1
  cosine: absolute
maps:
  speaker: {name: ecapa, model: speechbrain/spkrec-ecapa-voxceleb}
  emotion: {name: emotion2vec, model: emotion2vec/emotion2vec_plus_base@b318240bfe67db81a8c572ecb37ce9c3759b81c9}
timed_clips: 500
tables: [dtrf_2, dtrf_3, dtrf_4, dtrf_5, dtrf_6, dtrf_7, dtrf_8]
departures:
  - The paper's file lists are unpublished. The split is by sentence number, with 520 test clips where it has 500.
  - The paper's judge has file lists of its own, and its recipe is unstated.
  - Systems are given each emotion's training mean. The paper does not say which embedding it uses.
  - Residuals are added to the decoder's hidden features, as in the paper's text and not its Eq. 5.
  - MAS runs once, before adaptation, and not at each step.
  - Intervals resample whole sentences and speakers, and not utterances.
  - The paper does not say where its style tokens act, what F5-TTS is prompted with, or which emotion-to-VAD table it uses.
  - The paper does not state adaptation's batch size, clipping and share of VCTK, Whisper's size, or which WavLM and HiFi-GAN.
