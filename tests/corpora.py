"""Folders in the shapes of published corpora."""

from collections import defaultdict

import numpy as np
import soundfile

from affetto.audio.waveform import read_audio
from affetto.corpus import arctic, esd, tess


def write_clip(path, seconds=2.0, level=0.1):
    path.parent.mkdir(parents=True, exist_ok=True)
    noise = np.random.default_rng().standard_normal(int(16000 * seconds))
    soundfile.write(path, level * noise, 16000, format="WAV")


def write_tone(path, seconds=1.0, hertz=220):
    """Write a clip with a clear peak and quiet ends, whose bytes depend only on the arguments."""
    path.parent.mkdir(parents=True, exist_ok=True)
    times = np.arange(int(16000 * seconds)) / 16000
    soundfile.write(path, 0.3 * np.sin(2 * np.pi * hertz * times) * np.hanning(len(times)), 16000)


def write_own_corpus(directory, emotions=("neutral", "happy"), words=("dog", "cat", "pig", "hen")):
    """Write the smallest corpus that `my_voice` accepts, as `EMOTION/WORD.wav` and `.txt` files."""
    for emotion in emotions:
        for word in words:
            write_tone(directory / emotion / f"{word}.wav")
            (directory / emotion / f"{word}.txt").write_text(f"The {word}.")
    return directory


def copy_clip(source, path, sample_rate):
    path.parent.mkdir(parents=True, exist_ok=True)
    soundfile.write(path, read_audio(source).at(sample_rate), sample_rate)


def esd_from_tess(corpora, folder, sentences):
    """One speaker in each layout and encoding, beside a Mandarin one."""
    clips, lines = list(tess.read(corpora / "tess")), defaultdict(list)
    words = sorted({clip.sentence for clip in clips})[:sentences]
    for clip in [clip for clip in clips if clip.sentence in words]:
        speaker, subset = {"OAF": ("0015", ""), "YAF": ("0018", "train")}[clip.speaker]
        number = 350 * esd.EMOTIONS.index(clip.emotion) + words.index(clip.sentence) + 1
        name, label = f"{speaker}_{number:06}", clip.emotion.title()
        path = folder / speaker / label / subset / f"{name}.wav"
        copy_clip(corpora / "tess" / clip.file, path, 16000)
        lines[speaker].append(f"{name}\t{clip.text}\t{label}\r\n")
    write_clip(folder / "0001/Neutral/0001_000001.wav")
    lines["0001"] = ["0001_000001\t你好。\t中立\r\n"]
    for speaker, encoding in {"0001": "gb2312", "0015": "utf-8", "0018": "utf-16"}.items():
        (folder / speaker / f"{speaker}.txt").write_bytes("".join(lines[speaker]).encode(encoding))
    return folder


def vctk_from_arctic(corpora, folder, sentences):
    """`s5` is in release 0.92, but not in Matcha's checkpoint."""
    clips = [c for c in arctic.read(corpora / "arctic") if c.sentence <= f"arctic_a{sentences:04}"]
    for clip in clips:
        speaker = {"slt": "p225", "bdl": "s5"}[clip.speaker]
        name = f"{speaker}_{clip.sentence[-3:]}"
        for microphone in (1, 2):
            path = folder / "wav48_silence_trimmed" / speaker / f"{name}_mic{microphone}.flac"
            copy_clip(corpora / "arctic" / clip.file, path, 48000)
        (folder / "txt" / speaker).mkdir(parents=True, exist_ok=True)
        (folder / "txt" / speaker / f"{name}.txt").write_text(f"{clip.text}\n")
    return folder
