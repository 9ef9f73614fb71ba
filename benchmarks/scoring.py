"""Scoring a test set. It is the starter's speech, so that no corpus is needed."""

from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import torch
from transformers import pipeline

from affetto.audio.waveform import read_audio
from affetto.backbones.matcha.model import Matcha
from affetto.downloads.hub import hub_folder
from affetto.hardware import best_device
from affetto.pipeline.workspace import ASSETS
from affetto.scoring.distortion.metrics import LogF0Error, MelCepstralDistortion
from affetto.scoring.recognition import WordErrors
from affetto.scoring.settings import WHISPER_BASE
from affetto.voice.settings import Sampling
from benchmarks import peer_distortion
from benchmarks.timing import compare, with_throughput
from benchmarks.voices import SENTENCES, matcha_voice

ROUNDS, SYSTEMS = 3, 3


def _starter():
    return matcha_voice(Matcha.load(ASSETS / "starter.safetensors"), Sampling())


def _as_saved(speech):
    """In 16 bits, as the pipeline scores it. In a wholly empty band, WORLD measures its rounding."""
    with TemporaryDirectory() as folder:
        speech.save(path := Path(folder, "clip.wav"))
        return read_audio(path)


def distortion():
    voice, values = _starter(), {}
    sets = [voice.say_many(SENTENCES[:3], rate=1 + n / 10, seed=n) for n in range(1 + SYSTEMS)]
    clips = [[*map(_as_saved, own)] for own in zip(*sets, strict=True)]  # a recording comes first

    def ours():
        for metric in (MelCepstralDistortion, LogF0Error):
            analyses = ([*map(metric.analyse, own)] for own in clips)
            values["ours", metric.name] = np.mean(
                [
                    [metric.distance(own, recorded) for own in spoken]
                    for recorded, *spoken in analyses
                ],
                0,
            )

    def peer():
        for metric in (peer_distortion.mcd, peer_distortion.log_f0_rmse):
            values["peer", metric.__name__] = np.mean(
                [[metric(own, recorded) for own in spoken] for recorded, *spoken in clips], 0
            )

    result = compare(ours, peer, ROUNDS)
    gaps = [values["ours", name] / values["peer", name] - 1 for name in ("mcd", "log_f0_rmse")]
    return result | {"largest_difference": round(float(np.abs(gaps).max()), 5)}


def recognition():
    texts, errors, heard = SENTENCES[:16], WordErrors(WHISPER_BASE), {}
    clips, english = (
        _starter().say_many(texts),
        {"language": "en", "task": "transcribe", "num_beams": 1},
    )
    theirs = pipeline(
        "automatic-speech-recognition",
        str(hub_folder(WHISPER_BASE)),
        dtype=torch.float32,
        device=best_device(),
    )

    def ours():
        heard["ours_wer"] = errors.hear(clips)

    def peer():
        heard["peer_wer"] = [
            theirs(own.at(16_000), generate_kwargs=english)["text"] for own in clips
        ]

    result = with_throughput(compare(ours, peer, ROUNDS), ours)
    return result | {side: round(errors.rate(own, texts), 4) for side, own in heard.items()}
