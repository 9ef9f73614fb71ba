"""A Piper voice, which reads the demo's sentences."""

import numpy as np
import onnxruntime

from affetto.audio.waveform import Speech
from affetto.corpus.settings import RenderSettings
from affetto.downloads.hub import hub_folder
from affetto.files import read_json
from affetto.text.phonemes import to_phonemes


class Piper:
    def __init__(self, settings: RenderSettings, threads: int) -> None:
        folder = hub_folder(settings.model, settings.files)
        self.config = read_json(folder / f"{settings.voice}.json")
        onnxruntime.disable_telemetry_events()
        onnxruntime.set_seed(settings.seed)  # the graph draws its own noise
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = threads
        self.session = onnxruntime.InferenceSession(folder / settings.voice, options)

    def __call__(self, text: str) -> Speech:
        # Even an American voice may have been trained on British phonemes, which espeak calls `en`.
        accent = self.config["espeak"]["voice"]
        symbols = "^_" + "_".join(to_phonemes(text, "en-gb" if accent == "en" else accent)) + "_$"
        ids = [number for symbol in symbols for number in self.config["phoneme_id_map"][symbol]]
        scales = [
            self.config["inference"][name] for name in ("noise_scale", "length_scale", "noise_w")
        ]
        inputs = {"input": [ids], "input_lengths": [len(ids)], "scales": scales}
        return Speech(
            np.ravel(self.session.run(None, inputs)[0]), self.config["audio"]["sample_rate"]
        )
