# A Kokoro voice with an emotion dial, from one's own recordings.
experiment: my_voice
corpus: {name: own, max_left_out: 0}
split: {by: emotion, test: 8, validation: 4, judge: 30}
kokoro: {rounds: 2, adapt: {steps: 25}}
systems:
  kokoro_base: {backbone: kokoro}
  kokoro_dtrf: {backbone: kokoro, adapters: [dtrf], training: {steps: 180}, sweep: false}
calibration: {clips: 2}
synthesis: {free_sentences: 4}
scoring: {metrics: [emotion, speaker_similarity, wer]}
