# The papers' tables: their layout and their published figures.
# A column is our figure's name, its label and its format.
# A row is its label, the system of ours that answers to it, and the paper's figure for each column.
dtrf_2:
  title: "DTRF paper, Table 2: objective comparison"
  columns:
    - ["speaker_similarity", "SECS", ".3f"]
    - ["emotion_uar", "SER-UAR", ".3f"]
    - ["emotion_cosine", "E2V-CS", ".3f"]
    - ["wer", "ASR-WER", ".2%"]
  groups:
    "":
      - ["GT", "recordings", "0.920 (0.916 to 0.924)", "0.902 (0.884 to 0.919)", "0.940 (0.921 to 0.959)", "1.73% (0.93% to 2.70%)"]
      - ["Matcha-Base", "matcha_base", "0.911 (0.908 to 0.914)", "0.302 (0.280 to 0.325)", "0.104 (0.061 to 0.143)", "2.02% (1.43% to 2.67%)"]
      - ["GST-Based", "matcha_gst", "0.906 (0.902 to 0.910)", "0.378 (0.352 to 0.404)", "0.132 (0.090 to 0.171)", "3.37% (2.36% to 4.46%)"]
      - ["Full-Update", "matcha_full_update", "0.890 (0.886 to 0.895)", "0.502 (0.471 to 0.534)", "0.383 (0.341 to 0.426)", "4.37% (2.96% to 6.04%)"]
      - ["Emosphere++", "emosphere", "0.869 (0.863 to 0.874)", "0.589 (0.555 to 0.621)", "0.485 (0.449 to 0.520)", "5.12% (4.16% to 6.07%)"]
      - ["DiEmo-TTS", "diemo_tts", "0.862 (0.855 to 0.869)", "0.578 (0.549 to 0.607)", "0.468 (0.436 to 0.499)", "4.17% (3.14% to 5.19%)"]
      - ["F5-TTS", "f5_tts", "0.839 (0.831 to 0.845)", "0.613 (0.577 to 0.652)", "0.481 (0.449 to 0.513)", "3.56% (2.64% to 4.61%)"]
      - ["DTRF", "matcha_dtrf", "0.886 (0.881 to 0.891)", "0.606 (0.574 to 0.639)", "0.497 (0.459 to 0.534)", "4.08% (3.06% to 5.09%)"]
dtrf_3:
  title: "DTRF paper, Table 3: mean opinion scores"
  notes: ["The paper’s ± is its 95% interval."]
  columns:
    - ["naturalness overall", "NMOS", ".2f"]
    - ["similarity overall", "SMOS", ".2f"]
    - ["emotion angry", "EMOS, angry", ".2f"]
    - ["emotion sad", "EMOS, sad", ".2f"]
    - ["emotion happy", "EMOS, happy", ".2f"]
    - ["emotion surprise", "EMOS, surprise", ".2f"]
  groups:
    "":
      - ["GT", "recordings", "4.80 ± 0.12", "4.80 ± 0.14", "4.90 ± 0.20", "4.80 ± 0.26", "4.70 ± 0.30", "4.80 ± 0.26"]
      - ["Matcha-Base", "matcha_base", "3.70 ± 0.22", "4.15 ± 0.18", "1.40 ± 0.32", "1.60 ± 0.32", "1.50 ± 0.44", "1.60 ± 0.43"]
      - ["GST-Based", "matcha_gst", "3.45 ± 0.16", "4.05 ± 0.20", "1.80 ± 0.49", "2.00 ± 0.58", "1.70 ± 0.42", "1.70 ± 0.42"]
      - ["Full-Update", "matcha_full_update", "3.48 ± 0.28", "3.85 ± 0.23", "3.30 ± 0.42", "3.40 ± 0.43", "3.20 ± 0.39", "3.10 ± 0.35"]
      - ["Emosphere++", "emosphere", "3.55 ± 0.25", "3.65 ± 0.26", "3.80 ± 0.26", "3.80 ± 0.49", "3.90 ± 0.35", "3.80 ± 0.39"]
      - ["DiEmo-TTS", "diemo_tts", "3.60 ± 0.32", "3.55 ± 0.16", "3.60 ± 0.32", "3.70 ± 0.30", "3.80 ± 0.39", "3.80 ± 0.39"]
      - ["F5-TTS", "f5_tts", "3.90 ± 0.21", "3.40 ± 0.22", "3.70 ± 0.42", "3.90 ± 0.35", "3.90 ± 0.20", "3.70 ± 0.30"]
      - ["DTRF", "matcha_dtrf", "3.95 ± 0.22", "3.85 ± 0.21", "3.80 ± 0.49", "4.00 ± 0.41", "4.00 ± 0.41", "3.90 ± 0.46"]
dtrf_4:
  title: "DTRF paper, Table 4: the strength α"
  columns:
    - ["naturalness", "NMOS", ".2f"]
    - ["similarity", "SMOS", ".2f"]
    - ["emotion", "EMOS", ".2f"]
    - ["speaker_similarity", "SECS", ".3f"]
    - ["emotion_confidence", "SER-Conf.", ".3f"]
    - ["emotion_cosine", "E2V-CS", ".3f"]
    - ["wer", "ASR-WER", ".2%"]
  groups:
    "Matcha-Base":
      - ["Angry", "matcha_base angry 1", "3.60 ± 0.32", "4.00 ± 0.41", "1.40 ± 0.32", "0.913", "0.224", "−0.249", "2.04%"]
      - ["Sad", "matcha_base sad 1", "3.80 ± 0.49", "3.90 ± 0.46", "1.60 ± 0.43", "0.913", "0.312", "0.115", "1.92%"]
    "DTRF, α = 0":
      - ["Angry", "matcha_dtrf angry 0", "3.70 ± 0.51", "3.90 ± 0.35", "1.40 ± 0.30", "0.905", "0.246", "−0.221", "2.13%"]
      - ["Sad", "matcha_dtrf sad 0", "3.90 ± 0.46", "3.80 ± 0.39", "1.70 ± 0.49", "0.910", "0.336", "0.129", "1.69%"]
    "DTRF, α = 1":
      - ["Angry", "matcha_dtrf angry 1", "4.10 ± 0.46", "3.90 ± 0.35", "3.80 ± 0.39", "0.886", "0.604", "0.497", "4.19%"]
      - ["Sad", "matcha_dtrf sad 1", "4.00 ± 0.41", "4.00 ± 0.51", "3.90 ± 0.35", "0.884", "0.716", "0.492", "3.75%"]
    "DTRF, α = 1.2":
      - ["Angry", "matcha_dtrf angry 1.2", "3.80 ± 0.26", "3.70 ± 0.42", "4.10 ± 0.35", "0.852", "0.648", "0.664", "5.12%"]
      - ["Sad", "matcha_dtrf sad 1.2", "3.70 ± 0.42", "3.80 ± 0.39", "4.00 ± 0.41", "0.855", "0.784", "0.630", "4.97%"]
    "DTRF, α = 1.5":
      - ["Angry", "matcha_dtrf angry 1.5", "3.50 ± 0.33", "3.60 ± 0.52", "4.20 ± 0.39", "0.848", "0.652", "0.731", "7.58%"]
      - ["Sad", "matcha_dtrf sad 1.5", "3.40 ± 0.32", "3.50 ± 0.60", "4.10 ± 0.35", "0.839", "0.796", "0.704", "6.84%"]
dtrf_5:
  title: "DTRF paper, Table 5: what the duration adapter does to a clip’s length"
  columns:
    - ["log_ratio", "Log ratio", "+.3f"]
    - ["duration_change", "Change, %", "+.1f"]
  groups:
    "Angry":
      - ["α = 1", "matcha_dtrf angry 1", "−0.153", "−14.2"]
      - ["α = 1.2", "matcha_dtrf angry 1.2", "−0.163", "−15.0"]
      - ["α = 1.5", "matcha_dtrf angry 1.5", "−0.170", "−15.6"]
    "Sad":
      - ["α = 1", "matcha_dtrf sad 1", "−0.064", "−6.2"]
      - ["α = 1.2", "matcha_dtrf sad 1.2", "−0.061", "−5.9"]
      - ["α = 1.5", "matcha_dtrf sad 1.5", "−0.047", "−4.6"]
dtrf_6:
  title: "DTRF paper, Table 6: what it does to phones, at α = 1"
  notes: ["We count phones, and not their stress marks or blanks, but the residuals are over all tokens."]
  columns:
    - ["phone_ms", "Mean, ms", ".1f"]
    - ["phone_ms_change", "Change, %", "+.1f"]
    - ["phones_per_s", "Phones a second", ".2f"]
    - ["phones_per_s_change", "Change, %", "+.1f"]
    - ["residual_mean", "Mean Δ log D", "+.3f"]
    - ["residual_spread", "SD of Δ log D", ".3f"]
  groups:
    "Angry":
      - ["Without the adapter", "matcha_dtrf angry 1 off", "82.39", "", "12.27", "", "", ""]
      - ["With it", "matcha_dtrf angry 1", "70.49", "−14.4", "14.27", "+16.3", "−0.082", "0.448"]
    "Sad":
      - ["Without the adapter", "matcha_dtrf sad 1 off", "82.39", "", "12.27", "", "", ""]
      - ["With it", "matcha_dtrf sad 1", "77.28", "−6.2", "13.08", "+6.6", "−0.035", "0.534"]
dtrf_7:
  title: "DTRF paper, Table 7: ablations"
  columns:
    - ["speaker_similarity", "SECS", ".3f"]
    - ["emotion_cosine", "E2V-CS", ".3f"]
  groups:
    "":
      - ["DTRF", "matcha_dtrf", "0.886", "0.497"]
      - ["(a) No duration adapter", "matcha_no_duration", "0.883", "0.425"]
      - ["(b) No ControlNet", "matcha_no_controlnet", "0.905", "0.186"]
      - ["(c) Absolute embeddings", "matcha_absolute", "0.852", "0.428"]
dtrf_8:
  title: "DTRF paper, Table 8: speaking one clip at a time"
  notes: ["The paper’s are on an RTX 4090. On a CPU, our memory is the whole process’s."]
  columns:
    - ["solver_steps", "NFE", ".0f"]
    - ["acoustic_ms", "Mel, ms", ".1f"]
    - ["vocoder_ms", "Vocoder, ms", ".1f"]
    - ["total_ms", "In all, ms", ".1f"]
    - ["real_time_factor", "RTF", ".3f"]
    - ["seconds", "Audio, s", ".2f"]
    - ["gigabytes", "Peak memory, GB", ".3f"]
  groups:
    "":
      - ["Matcha-Base", "matcha_base", "50", "333.2 ± 9.9", "15.8 ± 15.1", "349.0 ± 19.3", "0.125 ± 0.022", "2.88 ± 0.52", "0.219"]
      - ["GST-Based", "matcha_gst", "50", "333.2 ± 10.8", "7.4 ± 1.2", "340.6 ± 11.1", "0.122 ± 0.021", "2.88 ± 0.52", "0.225"]
      - ["Full-Update", "matcha_full_update", "50", "549.6 ± 17.2", "8.0 ± 7.9", "557.5 ± 18.7", "0.244 ± 0.049", "2.38 ± 0.48", "0.240"]
      - ["DTRF", "matcha_dtrf", "50", "559.0 ± 20.2", "7.1 ± 6.0", "566.2 ± 21.4", "0.240 ± 0.048", "2.45 ± 0.48", "0.240"]
cde_1:
  title: "CDE paper, Table I: a bridge between a frozen encoder and decoder, on LJSpeech"
  columns: [[mcd, MCD, .2f], [log_f0_rmse, log-F0 RMSE, .2f]]
  groups:
    10 ODE steps:
      - [Matcha-TTS, matcha_base, 5.36 ± 0.52, 0.30 ± 0.08]
      - [+CDE, matcha_cde, 5.35 ± 0.49, 0.30 ± 0.08]
    5 ODE steps:
      - [Matcha-TTS, matcha_base_5_steps, 5.30 ± 0.52, 0.30 ± 0.07]
      - [+CDE, matcha_cde_5_steps, 5.29 ± 0.48, 0.29 ± 0.08]
cde_2:
  title: "CDE paper, Table II: StyleTTS 2 on ESD"
  columns: [[mcd, MCD, .2f], [log_f0_rmse, log-F0 RMSE, .2f]]
  groups:
    Short context (175 frames):
      - [Baseline, styletts2_base_context175, 5.30 ± 0.99, 0.40 ± 0.13]
      - [LSTM baseline, styletts2_lstm, 5.28 ± 0.98, 0.41 ± 0.15]
      - ["h = 0.50, 1 layer", styletts2_cde_context175_step0p5_layers1, 5.20 ± 0.95, 0.40 ± 0.13]
      - ["h = 0.50, 2 layers", styletts2_cde_context175_step0p5_layers2, 5.22 ± 1.01, 0.40 ± 0.14]
      - ["h = 1.00, 1 layer", styletts2_cde_context175_step1_layers1, 5.17 ± 0.97, 0.42 ± 0.14]
      - ["h = 1.00, 2 layers", styletts2_cde_context175_step1_layers2, 5.35 ± 0.96, 0.42 ± 0.14]
      - ["h = 1.00, 4 layers", styletts2_cde_context175_step1_layers4, 5.50 ± 1.03, 0.41 ± 0.15]
    Long context (800 frames):
      - [Baseline, styletts2_base_context800, 5.18 ± 0.93, 0.40 ± 0.13]
      - [F5 baseline, f5_tts, 6.24 ± 1.46, 0.47 ± 0.18]
      - [LibriTTS baseline, styletts2_libritts, 5.57 ± 0.89, 0.41 ± 0.16]
      - ["h = 0.50, 1 layer", styletts2_cde_context800_step0p5_layers1, 5.20 ± 0.97, 0.40 ± 0.16]
      - ["h = 0.50, 2 layers", styletts2_cde_context800_step0p5_layers2, 5.15 ± 0.97, 0.40 ± 0.13]
      - ["h = 0.50, 4 layers", styletts2_cde_context800_step0p5_layers4, 5.26 ± 0.92, 0.39 ± 0.14]
      - ["h = 1.00, 1 layer", styletts2_cde_context800_step1_layers1, 5.04 ± 0.94, 0.41 ± 0.14]
      - ["h = 1.00, 2 layers", styletts2_cde_context800_step1_layers2, 5.07 ± 0.93, 0.40 ± 0.13]
      - ["h = 1.00, 4 layers", styletts2_cde_context800_step1_layers4, 5.24 ± 0.93, 0.40 ± 0.13]
cde_3a:
  title: "CDE paper, Table III: Spearman’s correlation with the reference"
  notes: ["The paper does not say which context these systems have. Ours have the long one."]
  columns:
    - ["correlation neutral", "Neutral", ".2f"]
    - ["correlation angry", "Angry", ".2f"]
    - ["correlation happy", "Happy", ".2f"]
    - ["correlation sad", "Sad", ".2f"]
    - ["correlation surprise", "Surprise", ".2f"]
    - ["correlation overall", "Macro", ".2f"]
  groups:
    "":
      - ["Style reference", "the reference", "1.00", "1.00", "1.00", "1.00", "1.00", "1.00"]
      - ["Ground truth", "recordings", "0.29", "-0.15", "0.33", "0.29", "0.14", "0.18"]
      - ["F5", "f5_tts", "0.66", "0.16", "0.26", "0.15", "-0.02", "0.26"]
      - ["LibriTTS", "styletts2_libritts", "0.05", "0.12", "0.05", "0.48", "0.16", "0.18"]
      - ["ESD finetune", "styletts2_base_context800", "0.35", "-0.20", "0.15", "-0.30", "0.39", "0.08"]
      - ["h = 1.0, 1 layer", "styletts2_cde_context800_step1_layers1", "0.13", "0.64", "0.77", "0.70", "0.19", "0.53"]
      - ["h = 1.0, 2 layers", "styletts2_cde_context800_step1_layers2", "-0.16", "-0.07", "0.62", "0.30", "0.83", "0.38"]
      - ["h = 0.5, 1 layer", "styletts2_cde_context800_step0p5_layers1", "0.15", "0.14", "0.25", "0.55", "0.35", "0.30"]
      - ["h = 0.5, 2 layers", "styletts2_cde_context800_step0p5_layers2", "0.64", "0.20", "0.64", "0.18", "0.40", "0.43"]
cde_3b:
  title: "CDE paper, Table III: absolute error from the reference"
  columns:
    - ["error neutral", "Neutral", ".3f"]
    - ["error angry", "Angry", ".3f"]
    - ["error happy", "Happy", ".3f"]
    - ["error sad", "Sad", ".3f"]
    - ["error surprise", "Surprise", ".3f"]
    - ["error overall", "Macro", ".3f"]
  groups:
    "":
      - ["Style reference", "the reference", "0.000", "0.000", "0.000", "0.000", "0.000", "0.000"]
      - ["Ground truth", "recordings", "0.227", "0.499", "0.292", "0.447", "0.268", "0.347"]
      - ["F5", "f5_tts", "0.473", "0.429", "0.255", "0.521", "0.576", "0.451"]
      - ["LibriTTS", "styletts2_libritts", "0.305", "0.343", "0.289", "0.289", "0.572", "0.360"]
      - ["ESD finetune", "styletts2_base_context800", "0.281", "0.482", "0.288", "0.396", "0.418", "0.373"]
      - ["h = 1.0, 1 layer", "styletts2_cde_context800_step1_layers1", "0.298", "0.426", "0.214", "0.225", "0.543", "0.341"]
      - ["h = 1.0, 2 layers", "styletts2_cde_context800_step1_layers2", "0.311", "0.405", "0.262", "0.331", "0.555", "0.373"]
      - ["h = 0.5, 1 layer", "styletts2_cde_context800_step0p5_layers1", "0.246", "0.419", "0.355", "0.157", "0.403", "0.316"]
      - ["h = 0.5, 2 layers", "styletts2_cde_context800_step0p5_layers2", "0.157", "0.538", "0.356", "0.310", "0.517", "0.376"]
cde_3c:
  title: "CDE paper, Table III: emotion intensity"
  columns:
    - ["intensity neutral", "Neutral", ".2f"]
    - ["intensity angry", "Angry", ".2f"]
    - ["intensity happy", "Happy", ".2f"]
    - ["intensity sad", "Sad", ".2f"]
    - ["intensity surprise", "Surprise", ".2f"]
    - ["intensity overall", "Macro", ".2f"]
  groups:
    "":
      - ["Style reference", "the reference", "3.59", "3.54", "3.49", "3.43", "3.62", "3.53"]
      - ["Ground truth", "recordings", "3.35", "3.30", "3.45", "3.19", "3.65", "3.39"]
      - ["F5", "f5_tts", "3.09", "3.51", "3.31", "2.96", "3.10", "3.20"]
      - ["LibriTTS", "styletts2_libritts", "3.50", "3.39", "3.19", "3.14", "3.01", "3.24"]
      - ["ESD finetune", "styletts2_base_context800", "3.31", "3.20", "3.20", "3.20", "3.18", "3.22"]
      - ["h = 1.0, 1 layer", "styletts2_cde_context800_step1_layers1", "3.43", "3.12", "3.28", "3.21", "3.05", "3.21"]
      - ["h = 1.0, 2 layers", "styletts2_cde_context800_step1_layers2", "3.37", "3.29", "3.33", "3.23", "3.05", "3.25"]
      - ["h = 0.5, 1 layer", "styletts2_cde_context800_step0p5_layers1", "3.41", "3.21", "3.18", "3.30", "3.17", "3.25"]
      - ["h = 0.5, 2 layers", "styletts2_cde_context800_step0p5_layers2", "3.43", "3.14", "3.20", "3.26", "3.08", "3.22"]
cde_4:
  title: "CDE paper, Table IV: preference for the CDE with h = 1 and 1 layer"
  columns:
    - ["preference neutral", "Neutral", "+.2f"]
    - ["preference angry", "Angry", "+.2f"]
    - ["preference happy", "Happy", "+.2f"]
    - ["preference sad", "Sad", "+.2f"]
    - ["preference surprise", "Surprise", "+.2f"]
    - ["preference overall", "Overall", "+.2f"]
  groups:
    "":
      - ["ESD finetune", "styletts2_cde_context800_step1_layers1 vs styletts2_base_context800", "+0.03", "+0.37", "+0.11", "+0.37", "-0.28", "+0.12"]
      - ["Ground truth", "styletts2_cde_context800_step1_layers1 vs recordings", "-0.50", "-0.90", "-1.34", "-0.93", "-2.01", "-1.14"]
cde_5:
  title: "CDE paper, Table V: how often listeners name the emotion"
  columns:
    - ["accuracy neutral", "Neutral", ".3f"]
    - ["accuracy angry", "Angry", ".3f"]
    - ["accuracy happy", "Happy", ".3f"]
    - ["accuracy sad", "Sad", ".3f"]
    - ["accuracy surprise", "Surprise", ".3f"]
    - ["accuracy overall", "Macro", ".3f"]
  groups:
    "":
      - ["Style reference", "the reference", "0.602", "0.639", "0.620", "0.662", "0.858", "0.676"]
      - ["Ground truth", "recordings", "0.636", "0.780", "0.591", "0.796", "0.653", "0.691"]
      - ["LibriTTS", "styletts2_libritts", "0.606", "0.437", "0.238", "0.398", "0.087", "0.353"]
      - ["ESD finetune", "styletts2_base_context800", "0.537", "0.399", "0.304", "0.479", "0.209", "0.386"]
      - ["h = 1.0, 1 layer", "styletts2_cde_context800_step1_layers1", "0.478", "0.492", "0.245", "0.469", "0.175", "0.372"]
      - ["h = 0.5, 2 layers", "styletts2_cde_context800_step0p5_layers2", "0.422", "0.318", "0.294", "0.558", "0.255", "0.369"]
