# The CDE paper's Table II: all of StyleTTS 2, fine-tuned on the English speakers of ESD.
experiment: cde_esd
precision: bfloat16
speaking_precision: float32
corpus: {name: esd}
mel: {sample_rate: 24000}  # at which the recordings are scored
split: {by: sentence, test: 2, validation: 2, judge: 0, reference: 2, minutes: 30, seed: 1234}
styletts2:
  tuning: {context: 800, clips_per_pass: 2, checkpointing: true}  # for a 24 GB card
systems:
  styletts2_libritts:
    backbone: styletts2
    tuning: {epochs: 0}
  styletts2_base:
    backbone: styletts2
    grid:
      tuning: {context: [175, 800]}
  styletts2_lstm:
    backbone: styletts2
    adapters: [lstm]
    tuning: {context: 175}
  styletts2_cde:
    backbone: styletts2
    adapters: [cde]
    cde: {sampling: phone}
    grid:
      tuning: {context: [175, 800]}
      cde: {step: [1.0, 0.5], layers: [1, 2, 4]}
    without: [context175_step0p5_layers4]
f5: {}
synthesis: {neutral: true, free_sentences: 0}
scoring: {metrics: [mcd, log_f0_rmse], baseline: styletts2_base_context800, validation_draws: 1}
tables: [cde_2, cde_3, cde_4, cde_5]
departures:
  - The split has the paper's sizes, but not its sentences. Each speaker's 30 minutes are whole sentences, in all five emotions.
  - The gate starts at 0, a step reads its own segment's slope, and gradients are direct, not by the adjoint.
  - Contexts, batches, epochs and β1 are the paper's. The authors' code differs from it in each.
  - A batch is taken two clips at a time, in bfloat16, and padding changes no result.
  - Adversarial training crops to the shortest clip and reads other training texts. StyleTTS 2's own code skips clips under 5 s, which are nearly all of ESD.
  - The bridge is given whole predicted durations. The authors' code halves them.
