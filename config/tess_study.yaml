# The DTRF paper's objective tables and figures on TESS, with every system trained for equal steps.
experiment: tess_study
speaking_precision: float32
corpus: {name: tess, emotions: [angry, happy, neutral, sad, surprise]}
split: {test: 12, validation: 6, judge: 30}
matcha:
  adapt: {steps: 500, learning_rate: 0.0005, validate_every: 250, replay: arctic, replay_speakers: [bdl, slt]}
systems:
  matcha_base: {}
  matcha_dtrf:
    adapters: [dtrf]
    training: &training {steps: 800, learning_rate: 0.002, validate_every: 200}
  matcha_gst: {adapters: [gst], training: *training, sweep: false}
  matcha_full_update:  # whose backbone goes on at the rate of its adaptation
    adapters: [dtrf]
    training: {<<: *training, backbone_learning_rate: 0.0005}
    sweep: false
  matcha_no_duration: {adapters: [dtrf_acoustic], training: *training, sweep: false}
  matcha_no_controlnet: {adapters: [dtrf_duration], training: *training, sweep: false}
  matcha_absolute: {adapters: [dtrf], training: {<<: *training, anchored: false}, sweep: false}
sampling: {solver: euler, steps: 10, temperature: 0.9}
synthesis: {strengths: [0, 0.6, 1, 1.2, 1.5], free_sentences: 24}
scoring:
  baseline: matcha_dtrf
  sweep_metrics: [emotion, emotion_cosine, speaker_similarity, wer]
maps: {}
timed_clips: 16
tables: [dtrf_2, dtrf_3, dtrf_4, dtrf_5, dtrf_6, dtrf_7, dtrf_8]
departures:
  - The paper's figures are on ESD, with a larger model, HiFi-GAN and other judges. Compare the order of the rows, not the numbers.
