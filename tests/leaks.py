"""Searching git's objects and a DVC remote for recordings, in any encoding that Affetto writes."""

import base64
import io
import re
import subprocess
from contextlib import suppress

import numpy as np
import soundfile
import soxr
from scipy.signal import correlate

SAMPLE_RATE = 8000
EXCERPT_LENGTH = 2400
RAW_SAMPLE_RATES = (22_050, 24_000)


def read_published_blobs(repository, remote):
    """Return the content of every git object, and of every file in the DVC remote."""

    def run_cat_file(*arguments):
        return subprocess.check_output(["git", "-C", repository, "cat-file", *arguments])

    objects = run_cat_file("--batch-all-objects", "--batch-check=%(objectname)").decode().split()
    blobs = [run_cat_file("-p", name) for name in objects]
    return blobs + [path.read_bytes() for path in remote.rglob("*") if path.is_file()]


def find_recordings(blobs, recording_paths):
    """Return the recordings whose loudest excerpt correlates with audio in one of `blobs`."""
    excerpts = {path: _get_loudest_excerpt(_read_mono(path)) for path in recording_paths}
    return {
        path
        for blob in blobs
        for audio in _decode_audio(blob)
        for path, excerpt in excerpts.items()
        if len(audio) >= EXCERPT_LENGTH and _compute_peak_correlation(audio, excerpt) > 0.9
    }


def _read_mono(file):
    audio, sample_rate = soundfile.read(file, always_2d=True)
    return soxr.resample(audio.mean(axis=1), sample_rate, SAMPLE_RATE)


def _decode_audio(blob):
    """Yield an audio file, the data URIs of a page, or raw float16 samples."""
    for encoded in re.findall(rb"data:audio/\w+;base64,([\w+/=]+)", blob):
        yield _read_mono(io.BytesIO(base64.b64decode(encoded)))
    if blob.startswith((b"RIFF", b"fLaC", b"OggS")):
        with suppress(soundfile.LibsndfileError):
            yield _read_mono(io.BytesIO(blob))
    samples = np.frombuffer(blob[: len(blob) // 2 * 2], np.float16)
    if len(samples) and (np.abs(samples) <= 1).all():
        yield from (soxr.resample(samples.astype(float), r, SAMPLE_RATE) for r in RAW_SAMPLE_RATES)


def _compute_window_energies(audio):
    cumulative = np.concatenate([[0], np.cumsum(audio**2)])
    return cumulative[EXCERPT_LENGTH:] - cumulative[:-EXCERPT_LENGTH]


def _get_loudest_excerpt(audio):
    start = _compute_window_energies(audio).argmax()
    return audio[start : start + EXCERPT_LENGTH]


def _compute_peak_correlation(audio, excerpt):
    norms = np.sqrt(np.maximum(_compute_window_energies(audio), 1e-6) * (excerpt @ excerpt))
    return np.abs(correlate(audio, excerpt, "valid") / norms).max()
