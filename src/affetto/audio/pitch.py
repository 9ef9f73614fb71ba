"""Pitch, by Praat's autocorrelation method."""

import numpy as np
import parselmouth

from affetto.audio.waveform import Speech

FLOOR_HZ, CEILING_HZ = 70, 700  # acted surprise goes far above ordinary speech


def pitch_track(speech: Speech) -> tuple[np.ndarray, np.ndarray]:
    """Times in seconds, and F0 in hertz, which is NaN where there is no voicing."""
    too_short = max(0, speech.sample_rate // 10 - len(speech.audio))
    sound = parselmouth.Sound(np.pad(speech.audio, (0, too_short)), speech.sample_rate)
    pitch = sound.to_pitch_ac(time_step=0.01, pitch_floor=FLOOR_HZ, pitch_ceiling=CEILING_HZ)
    hertz = pitch.selected_array["frequency"]
    return pitch.xs(), np.where(hertz > 0, hertz, np.nan)
