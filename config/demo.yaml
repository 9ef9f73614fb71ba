# Needs no corpus: a Piper voice reads 80 sentences, and four emotions are simulated on them.
experiment: demo
corpus: {name: demo}
split: {test: 12, validation: 3, judge: 15}
matcha:
  adapt: {steps: 200, learning_rate: 0.0005}
kokoro: {clips: 12, adapt: {steps: 30, segment_frames: 60}}
systems:
  kokoro_base: {backbone: kokoro}
  kokoro_dtrf: {backbone: kokoro, adapters: [dtrf], training: {steps: 80, segment_frames: 60}, sweep: false}
  matcha_base: {}
  matcha_dtrf:
    adapters: [dtrf]
    training: {steps: 550, learning_rate: 0.002, validate_every: 200}
  matcha_dtrf_cde:
    builds_on: matcha_dtrf
    adapters: [cde]
    cde: {hidden: 16, width: 16, dropout: 0, solver: euler}  # small, to be quick
    training: {steps: 80, learning_rate: 0.003, warmup_steps: 5}
    sweep: false
synthesis: {free_sentences: 8}
# A lower temperature flattens pitch, and emotion with it. At this one, Euler's steps keep words clearer.
sampling: {solver: euler, steps: 10, temperature: 0.9}
