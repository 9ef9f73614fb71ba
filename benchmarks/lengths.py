"""Clip lengths like CMU ARCTIC's, measured on speakers bdl and slt at 22,050 Hz and hop 256."""

import numpy as np

PERCENTILES = [0, 1, 5, 10, 20, 30, 40, 50, 60, 70, 80, 90, 95, 99, 100]
FRAMES = [83, 111, 142, 161, 188, 208, 226, 243, 261, 279, 301, 332, 355, 406, 493]
TOKENS_A_FRAME, ITS_SPREAD = 0.42, 0.05


def arctic_lengths(count, random):
    """Frames and tokens for `count` clips."""
    frames = np.interp((random.permutation(count) + 0.5) / count * 100, PERCENTILES, FRAMES).astype(
        int
    )
    return frames, (frames * random.normal(TOKENS_A_FRAME, ITS_SPREAD, count)).astype(int) | 1
