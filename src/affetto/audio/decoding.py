"""Decoding an audio file with libsndfile or FFmpeg, refusing one that is truncated."""

import os
from pathlib import Path
from typing import BinaryIO, NamedTuple

import numpy as np
import soundfile

from affetto.audio import containers
from affetto.audio.settings import CONTAINERS, UNSUPPORTED_SUFFIXES
from affetto.audio.writing import SYNTHETIC
from affetto.errors import AffettoError

LOSSY_MAX_PEAK = 2.0  # a lossy codec overshoots full scale
DURATION_TOLERANCE = 0.25  # seconds, for codec delay and padding
DEMUXERS_WITH_DURATION = ("mp4", "webm", "matroska", "asf", "flv")  # the others estimate it
GIT_LFS_PREFIX = b"version https://git-lfs"
TRUNCATED = "truncated: the file is shorter than its header declares; copy or export it again"


class DecodedAudio(NamedTuple):
    channels: np.ndarray  # (samples, channel count), float32
    sample_rate: int
    max_peak: float  # the largest magnitude that the format holds at the usual scale
    is_synthetic: bool = False  # it has the tag that Affetto writes


def decode_file(path: Path, max_seconds: float) -> DecodedAudio:
    """Decode `path`, or raise an `AffettoError` whose message has the reason but not the path."""
    suffix = path.suffix.lower()
    if suffix in UNSUPPORTED_SUFFIXES:
        raise AffettoError(f"the {suffix} format is not supported; convert it to WAV")
    try:
        with path.open("rb") as file:
            if file.read(len(GIT_LFS_PREFIX)) == GIT_LFS_PREFIX:
                raise AffettoError("a Git LFS pointer, not audio; run `git lfs pull`")
            if suffix == ".caf" and containers.has_truncated_caf_chunk(file):
                raise AffettoError(TRUNCATED)
            if suffix in CONTAINERS:
                return _decode_with_ffmpeg(file, CONTAINERS[suffix], max_seconds)
            return _decode_with_libsndfile(file, max_seconds)
    except OSError as error:
        raise AffettoError(f"unreadable audio: {error.strerror}") from error


def _decode_with_libsndfile(file: BinaryIO, max_seconds: float) -> DecodedAudio:
    try:
        with soundfile.SoundFile(os.fsencode(file.name)) as sound:
            if sound.format == "MP3" and not containers.has_mp3_frame_count(file):
                # libsndfile would estimate the length from the first frame, and stop there.
                return _decode_with_ffmpeg(file, "mp3", max_seconds)
            if containers.has_truncated_chunk(sound.extra_info, sound.format) or (
                sound.format == "OGG" and containers.has_truncated_ogg_page(file)
            ):
                raise AffettoError(TRUNCATED)
            if (seconds := sound.frames / sound.samplerate) > max_seconds:
                raise AffettoError(f"{seconds:.1f} s long, over {max_seconds:g} s")
            channels = sound.read(sound.frames, dtype="float32", always_2d=True)
            _check_duration(len(channels) / sound.samplerate, seconds)
            max_peak = 1.0 if sound.subtype in ("FLOAT", "DOUBLE") else LOSSY_MAX_PEAK
            return DecodedAudio(channels, sound.samplerate, max_peak, sound.comment == SYNTHETIC)
    except soundfile.LibsndfileError as error:
        raise AffettoError(f"unreadable audio: {error.error_string}") from error


def _decode_with_ffmpeg(file: BinaryIO, demuxer: str, max_seconds: float) -> DecodedAudio:
    import av

    blocks = []
    seconds = 0.0
    resampler = av.AudioResampler("fltp")
    file.seek(0)
    try:
        # Left to guess the format, FFmpeg would follow a playlist to other files and hosts.
        with av.open(file, "r", demuxer) as container:
            stream = container.streams.audio[0]
            for frame in (
                f for coded in container.decode(stream) for f in resampler.resample(coded)
            ):
                blocks.append(frame.to_ndarray().T)
                if (seconds := seconds + frame.samples / frame.sample_rate) > max_seconds:
                    break
            channels = np.concatenate(blocks)
            declared_seconds = 0.0
            if len(container.streams) == 1 and container.duration:
                declared_seconds = container.duration / av.time_base
            elif demuxer == "mp4" and stream.duration and stream.time_base:
                declared_seconds = float(stream.duration * stream.time_base)
    except (av.FFmpegError, IndexError, ValueError) as error:
        cause = getattr(error, "strerror", "it has no sound")
        raise AffettoError(f"unreadable audio: {cause}") from error
    if seconds > max_seconds:
        raise AffettoError(f"over {max_seconds:g} s long")
    if demuxer in DEMUXERS_WITH_DURATION:
        # Timestamps may start late or have gaps, so the last one can exceed the decoded duration.
        end_seconds = (frame.time or 0) + frame.samples / frame.sample_rate
        _check_duration(max(seconds, end_seconds), declared_seconds)
    return DecodedAudio(channels, frame.sample_rate, LOSSY_MAX_PEAK)


def _check_duration(decoded_seconds: float, declared_seconds: float) -> None:
    if declared_seconds - decoded_seconds > min(DURATION_TOLERANCE, 0.25 * declared_seconds):
        raise AffettoError(TRUNCATED)
