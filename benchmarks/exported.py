"""python -m benchmarks.exported VOICE: its export beside PyTorch, on the same noise."""

import sys
from itertools import product
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import onnxruntime
import torch

import affetto
from affetto.audio.mel import log_mel
from affetto.audio.settings import MelSettings
from affetto.audio.waveform import unclipped
from affetto.export.lowering import Pooled
from affetto.export.writing import export
from affetto.memory import tune_process
from affetto.text.phonemes import to_phonemes
from affetto.voice.manner import Options
from affetto.voice.speaker import Cue
from benchmarks.voices import SENTENCES


@torch.inference_mode()
def in_torch(voice, sounds, blend, strength, noise, rate=1):
    manner = Options(voice.speakers[-1], blend, strength, rate).manner(
        voice.speakers, voice.backend.emotions, None
    )
    with Pooled(noise):
        return unclipped(next(voice.backend.speak(iter([Cue(sounds, {0: manner}, None)]))).audio)


def graph_inputs(voice, sounds, blend, strength, noise, rate=1):
    shares = [blend.get(name, 0) for name in voice.emotions]
    numbers = {"emotion": shares, "strength": strength, "rate": rate, "noise": noise.numpy()}
    whole = {"tokens": voice.backend.tokens(sounds), "speaker": np.array(len(voice.speakers) - 1)}
    return whole | {name: np.array(value, "float32") for name, value in numbers.items()}


def difference(ours, theirs):
    """The mean, between their log-mels."""
    assert len(ours) == len(theirs)
    mels = [log_mel(np.pad(audio, 1024), MelSettings()) for audio in (ours, theirs)]
    return np.abs(np.subtract(*mels)).mean()


def main(folder):
    voice, noise, other = affetto.load(folder, precision="float32"), *torch.randn(2, 1_000_003)
    with TemporaryDirectory() as scratch:
        export(Path(folder), Path(scratch), {})
        session = onnxruntime.InferenceSession(Path(scratch, "voice.onnx"))
    longest = to_phonemes(" ".join(SENTENCES[:6]))
    while len(voice.backend.tokens(longest)) > 201:
        longest = longest[:-1]
    for sounds, strength in product(("ɑ", longest), (0, 0.7, 1.3)):
        line = voice, sounds, {voice.emotions[1]: 1}, strength
        given, expected = graph_inputs(*line, noise), in_torch(*line, noise)
        (audio,) = session.run(None, {own.name: given[own.name] for own in session.get_inputs()})
        print(
            f"{len(given['tokens'])} tokens at {strength}: {difference(audio, expected):.4f};",
            f"PyTorch with other noise, {difference(in_torch(*line, other), expected):.4f}",
            flush=True,
        )


if __name__ == "__main__":
    tune_process()
    main(*sys.argv[1:])
