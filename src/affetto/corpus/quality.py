"""What makes one's own recordings a poor source for a voice, though a run can use them."""

from collections import Counter
from collections.abc import Iterator, Sequence

import numpy as np

from affetto.audio.waveform import Speech, frame_levels
from affetto.corpus.manifest import NEUTRAL, Utterance

CLIPPED_SHARE = 0.001
CLEAR_DECIBELS = 25  # between the loudest and the quietest 30 ms
FEWEST_CLIPS = 6  # of each speaker and emotion


def flaws(speech: Speech) -> Iterator[str]:
    audio = speech.audio  # after DC removal, the two clipping levels differ in magnitude
    at_peak = (audio >= min(0.999 * audio.max(), 0.99)) | (audio <= max(0.999 * audio.min(), -0.99))
    if (share := float(np.mean(at_peak[1:] & at_peak[:-1]))) > CLIPPED_SHARE:
        yield f"clipped in {share:.1%} of its samples; record it at a lower gain"
    levels = np.convolve(frame_levels(speech), np.ones(3) / 3, "valid")
    if (spread := np.ptp(levels[levels > -100]) if (levels > -100).any() else 0) < CLEAR_DECIBELS:
        yield f"noisy: the speech is only {spread:.0f} dB above the background"


def shortages(clips: Sequence[Utterance]) -> Iterator[str]:
    for speaker in sorted(
        {c.speaker for c in clips} - {c.speaker for c in clips if c.emotion == NEUTRAL}
    ):
        yield f"{speaker} has no neutral clips, and a run needs some; call that emotion neutral"
    for (speaker, emotion), count in sorted(Counter((c.speaker, c.emotion) for c in clips).items()):
        if count < FEWEST_CLIPS:
            yield f"{speaker} has only {count} {emotion} clips; record {FEWEST_CLIPS} or more"
