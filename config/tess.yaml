# DTRF on TESS: two women, 200 words in one phrase. Replaying ARCTIC keeps other sentences clear.
experiment: tess
corpus: {name: tess, emotions: [angry, happy, neutral, sad, surprise]}
split: {test: 24, validation: 6, judge: 30}
matcha:
  adapt: {steps: 500, learning_rate: 0.0005, validate_every: 250, replay: arctic, replay_speakers: [bdl, slt]}
kokoro: {rounds: 2, adapt: {steps: 25}}
systems:
  kokoro_base: {backbone: kokoro}
  kokoro_dtrf: {backbone: kokoro, adapters: [dtrf], training: {steps: 400, batch_size: 16}, sweep: false}
  kokoro_styles: {backbone: kokoro, adapters: [styles], training: {steps: 400, batch_size: 2}, sweep: false}
  kokoro_cde:
    backbone: kokoro
    adapters: [cde]
    cde: {hidden: 16, width: 16, dropout: 0}
    training: {steps: 100, batch_size: 1, learning_rate: 0.003}
  matcha_base: {}
  matcha_dtrf:
    adapters: [dtrf]
    training: {steps: 1000, learning_rate: 0.002, validate_every: 250}
calibration: {}
# A lower temperature flattens pitch, and emotion with it. At this one, Euler's steps keep words clearer.
sampling: {solver: euler, steps: 10, temperature: 0.9}
