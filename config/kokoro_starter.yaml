# The two styles that ship with Affetto, fitted from zero to the speakers of CMU ARCTIC.
experiment: kokoro_starter
corpus: {name: arctic, speakers: [bdl, slt]}
split: {test: 10, validation: 2, judge: 0}
kokoro: {start: null, clips: 16, rounds: 3, adapt: {steps: 32}}
systems:
  kokoro_base: {backbone: kokoro}
synthesis: {free_sentences: 0}
scoring: {metrics: [speaker_similarity, wer]}
