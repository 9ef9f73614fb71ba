"""What the cross-checking judge hears: pitch and tempo alone."""

import numpy as np

from affetto.audio.pitch import FLOOR_HZ, pitch_track
from affetto.audio.waveform import Speech


def pitch_cues(speech: Speech) -> np.ndarray:
    """Five percentiles of log pitch, and the log of the time from first voicing to last."""
    times, hertz = pitch_track(speech)
    voiced = np.isfinite(hertz)
    if voiced.sum() < 2:
        return np.log([FLOOR_HZ] * 5 + [speech.seconds])
    return np.log([*np.percentile(hertz[voiced], [5, 25, 50, 75, 95]), np.ptp(times[voiced])])


def per_letter(cues: np.ndarray, text: str) -> np.ndarray:
    """`pitch_cues` with its length turned into a tempo."""
    return np.append(cues[:-1], cues[-1] - np.log(sum(map(str.isalnum, text))))
