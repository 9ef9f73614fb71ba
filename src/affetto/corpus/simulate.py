"""Imposing an emotion on neutral speech by signal processing, for the demo."""

from typing import NamedTuple

import numpy as np
import parselmouth
from parselmouth.praat import call, run

from affetto.audio.waveform import Speech, at_level, tilted, unclipped
from affetto.corpus.manifest import NEUTRAL


class Manner(NamedTuple):
    shift: float  # semitones
    range: float  # times the spread of pitch
    rise: float  # semitones from the first word to the last
    length: float  # times the duration
    tilt: float  # decibels an octave


MANNERS = {
    NEUTRAL: Manner(0, 1.0, 0, 1.0, 0),  # processed like the rest, so that artefacts tell nothing
    "angry": Manner(-1, 1.3, -3, 0.88, 3.5),
    "happy": Manner(4, 1.4, 0, 0.92, 1),
    "sad": Manner(-4, 0.4, -1.5, 1.25, -3),
    "surprise": Manner(7, 1.1, 6, 1.05, -0.5),
}
VARIATION = Manner(0.6, 0.08, 0.8, 0.03, 0.4)  # standard deviations between clips


def impose(speech: Speech, emotion: str, random: np.random.Generator) -> Speech:
    manner = Manner(*random.normal(MANNERS[emotion], VARIATION))
    run(f"random_initializeWithSeedUnsafelyButPredictably ({random.integers(2**31)})")
    sound = parselmouth.Sound(speech.audio, speech.sample_rate)
    manipulation = call(sound, "To Manipulation", 0.01, 75, 500)

    pitch = call(manipulation, "Extract pitch tier")
    centre = call(pitch, "Get mean (points)", 0, 0)
    semitones = f"{manner.shift} + {manner.rise} * (x / {speech.seconds} - 0.5)"
    call(
        pitch,
        "Formula",
        f"{centre} * (self / {centre}) ^ {manner.range} * 2 ^ (({semitones}) / 12)",
    )
    call([pitch, manipulation], "Replace pitch tier")

    tempo = call(manipulation, "Extract duration tier")
    call(tempo, "Add point", 0, manner.length)
    call([tempo, manipulation], "Replace duration tier")

    acted = Speech(
        call(manipulation, "Get resynthesis (overlap-add)").values[0], speech.sample_rate
    )
    audio = tilted(acted, np.array([250, 4000]), manner.tilt * np.array([-2, 2]))
    return Speech(unclipped(at_level(audio, -24 + random.normal())), speech.sample_rate)
