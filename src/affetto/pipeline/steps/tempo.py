"""What DTRF's duration adapter does to the test split: the paper's Tables 5 and 6."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd
import torch

from affetto.align.phones import phones_of
from affetto.corpus.manifest import NEUTRAL
from affetto.files import write_json
from affetto.pipeline.work import Work
from affetto.scoring.clips import Spoken, read_spoken
from affetto.text.phonemes import phrases, to_phonemes
from affetto.text.symbols import to_tokens
from affetto.voice.voice import Voice


@torch.inference_mode()
def run(work: Work, voice: Path, recordings: Path, strengths: list[float]) -> None:
    """A waveform is as long as its frames, so nothing need be spoken."""
    loaded, figures = Voice(voice, "cpu"), {}
    clips = [clip for clip in read_spoken(recordings) if clip.emotion != NEUTRAL]
    for emotion in sorted({clip.emotion for clip in clips}):
        for strength in sorted({1.0, *strengths} - {0}):
            own = [
                row for c in clips if c.emotion == emotion for row in _timed(loaded, c, strength)
            ]
            table = pd.DataFrame(own)
            residuals = np.concatenate(table.pop("residuals").tolist())
            full, off, phones = (table.groupby("id")[c].sum() for c in ("full", "off", "phones"))
            change = np.log(full / off).mean()  # Eq. 14
            plain = {
                "phone_ms": 1000 * (off / phones).mean(),
                "phones_per_s": (phones / off).mean(),
            }
            ours = {
                "phone_ms": 1000 * (full / phones).mean(),
                "phones_per_s": (phones / full).mean(),
            }
            figures[f"{emotion} {strength:g} off"] = plain
            figures[f"{emotion} {strength:g}"] = (
                ours
                | {f"{name}_change": 100 * (ours[name] / plain[name] - 1) for name in ours}
                | {"log_ratio": change, "duration_change": 100 * np.expm1(change)}
                | {"residual_mean": residuals.mean(), "residual_spread": residuals.std()}
            )
    write_json(work.out / "tempo.json", figures)


def _timed(voice: Voice, clip: Spoken, strength: float) -> Iterator[dict[str, object]]:
    """For each phrase: its seconds with the adapter and without."""
    system, control = voice.system, voice.backend.control(clip.emotion, strength)
    backbone = system.backbone
    speaker, frame = backbone.speakers[[voice.card.speakers[clip.speaker]]], backbone.config.mel.hop
    for phonemes in phrases(to_phonemes(clip.text)):
        encoding = backbone.encode([to_tokens(phonemes)], speaker)
        full, off = (
            system.durations(encoding, c, 1).sum() * frame / voice.sample_rate
            for c in (control, None)
        )
        residuals = (system.log_durations(encoding, control) - encoding.log_durations).flatten()
        yield {"id": clip.id, "full": full, "off": off, "phones": len(phones_of(phonemes))} | {
            "residuals": residuals.double().numpy()
        }
