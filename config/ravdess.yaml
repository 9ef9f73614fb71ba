# Does emotion carry over to actors who gave only neutral speech?
experiment: ravdess
corpus: {name: ravdess, emotions: [angry, happy, neutral, sad, surprise]}
split:
  by: speaker
  speakers:
    validation: [Actor_11, Actor_12, Actor_13, Actor_14, Actor_15, Actor_16]
    test: [Actor_17, Actor_18, Actor_19, Actor_20]
kokoro: {adapt: {steps: 30, learning_rate: 0.04}}
systems:
  kokoro_base: {backbone: kokoro}
  kokoro_dtrf: {backbone: kokoro, adapters: [dtrf], training: {steps: 800, batch_size: 16}, sweep: false}
calibration: {clips: 6, strengths: [0.5, 0.75, 1.0, 1.25, 1.5]}
synthesis: {free_sentences: 16}
judge: {split: validation}
