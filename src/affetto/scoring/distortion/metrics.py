"""Each test clip against its own recording, at that one's rate. Nothing is trimmed or levelled."""

from collections.abc import Callable, Sequence
from pathlib import Path

import numpy as np

from affetto.audio.waveform import Speech
from affetto.files import read_json
from affetto.packs import Pack
from affetto.scoring.clips import TEST, Spoken
from affetto.scoring.distortion.cepstra import HOP, at_least_a_frame, envelope_cepstra, mel_cepstra
from affetto.scoring.distortion.harvest import CEILING_HZ, FLOOR_HZ, harvest
from affetto.scoring.distortion.warping import warp
from affetto.scoring.metric import Metric


def mcd(spoken: np.ndarray, recorded: np.ndarray) -> float:
    ours, theirs = warp(spoken, recorded)
    distances = np.linalg.norm(spoken[ours] - recorded[theirs], axis=1)
    return float(10 / np.log(10) * np.sqrt(2) * distances.mean())


def pitched(speech: Speech) -> np.ndarray:
    """For each frame, F0 and then the cepstrum that it is paired by."""
    audio, rate = at_least_a_frame(speech.audio).astype(float) * 2**15, speech.sample_rate
    by_millisecond = harvest(audio, rate)
    period = HOP / rate * 1000
    # Counted as WORLD does, whose rounding may lose the last frame of a whole number of hops.
    frames = np.rint(np.arange(int(1000 * len(audio) / rate / period) + 1) * period + 1e-6)
    hertz = by_millisecond[frames.astype(int).clip(max=len(by_millisecond) - 1)]
    return np.column_stack([hertz, envelope_cepstra(audio, rate, hertz)])


def log_f0_rmse(spoken: np.ndarray, recorded: np.ndarray) -> float:
    """Over the pairs of frames that are both voiced. With none, the largest error there can be."""
    ours, theirs = warp(spoken[:, 1:], recorded[:, 1:])
    pairs = np.stack([spoken[ours, 0], recorded[theirs, 0]])
    voiced = np.log(pairs[:, pairs.all(0)])
    if not voiced.size:
        return float(np.log(CEILING_HZ / FLOOR_HZ)) if pairs.any() else 0.0
    return float(np.sqrt(np.mean(np.diff(voiced, axis=0) ** 2)))


class Distortion(Metric):
    name: str
    analyse: Callable[[Speech], np.ndarray]
    distance: Callable[[np.ndarray, np.ndarray], float]

    def __init__(self, recorded: Path) -> None:
        self.recorded = Pack(recorded / "analyses")
        self.sample_rate = read_json(recorded / "rate.json")

    def hear(self, batch: Sequence[Speech]) -> Sequence[Speech]:
        return batch  # a free sentence has no recording, and is not worth analysing

    def score(self, observation: Speech, clip: Spoken) -> dict[str, float | str]:
        if clip.part != TEST:
            return {}
        speech = Speech(observation.at(self.sample_rate), self.sample_rate)
        return {self.name: self.distance(self.analyse(speech), self.recorded[clip.id])}

    def failure(self, clip: Spoken) -> dict[str, float | str]:
        return self.score(Speech.empty(), clip)


class MelCepstralDistortion(Distortion):
    name, analyse, distance = "mcd", staticmethod(mel_cepstra), staticmethod(mcd)


class LogF0Error(Distortion):
    name, analyse, distance = "log_f0_rmse", staticmethod(pitched), staticmethod(log_f0_rmse)
