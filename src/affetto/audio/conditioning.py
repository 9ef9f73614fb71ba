"""Turning decoded channels into the mono signal that features are computed from.

Each correction has a threshold, so a clean recording keeps its exact samples.
"""

import numpy as np

MAX_DC_RATIO = 0.01  # of the standard deviation; published corpora stay under 0.006
MIN_CHANNEL_CORRELATION = 0.9
MIN_DOWNMIX_POWER_RATIO = 0.5
INTEGER_FULL_SCALES = (2.0**15, 2.0**23, 2.0**31)
MIN_INTEGER_PEAK_RATIO = 2.0**-7
RESCALED_PEAK = 0.99


def condition_audio(channels: np.ndarray, sample_rate: int, max_peak: float) -> np.ndarray:
    """Return mono float32 samples from `channels`, of shape (samples, channel count).

    Args:
        max_peak: The largest magnitude that the file's format holds at the usual scale.
    """
    if not len(channels):
        return np.zeros(0, np.float32)
    scaled = _rescale_samples(channels, max_peak)
    return _downmix_channels(
        np.stack([_remove_dc_offset(channel) for channel in scaled.T]), sample_rate
    )


def _rescale_samples(channels: np.ndarray, max_peak: float) -> np.ndarray:
    """Bring float samples that were stored at an integer scale, or above 1, into [-1, 1]."""
    peak = float(np.abs(channels).max())
    if peak <= max_peak:
        return channels
    for full_scale in INTEGER_FULL_SCALES:
        if MIN_INTEGER_PEAK_RATIO < peak / full_scale <= 1:
            return channels / full_scale
    return channels / peak * RESCALED_PEAK


def _remove_dc_offset(samples: np.ndarray) -> np.ndarray:
    """Subtract the mean, except from the digital silence that an editor adds at either end."""
    nonzero = samples != 0
    recorded = slice(nonzero.argmax(), len(samples) - nonzero[::-1].argmax())
    offset = float(samples[recorded].mean(dtype=np.float64))
    if abs(offset) <= MAX_DC_RATIO * samples[recorded].std():
        return samples
    corrected = samples.copy()
    corrected[recorded] -= offset
    return corrected


def _downmix_channels(channels: np.ndarray, sample_rate: int) -> np.ndarray:
    """Average `channels` (channel count, samples) if they agree, or else select the speech channel.

    The average of inverted or delayed channels cancels the speech. The selected channel is the one
    whose short-time power varies most, so that steady hum or hiss is not chosen.
    """
    if len(channels) == 1:
        return channels[0]
    frame_size = min(max(sample_rate // 50, 1), channels.shape[1])
    length = channels.shape[1] // frame_size * frame_size
    frame_powers = channels[:, :length].reshape(len(channels), -1, frame_size).var(axis=2)
    selected = channels[frame_powers.std(axis=1).argmax()]
    norms = np.linalg.norm(channels, axis=1) * np.linalg.norm(selected)
    average = channels.mean(axis=0)
    channels_agree = (channels @ selected >= MIN_CHANNEL_CORRELATION * norms).all()
    if channels_agree and average.var() >= MIN_DOWNMIX_POWER_RATIO * selected.var():
        return average
    return selected
