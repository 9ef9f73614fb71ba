"""The style that each speaker's fitting starts from."""

from pathlib import Path

import numpy as np
import torch

from affetto.adapters.kokoro.system import Line, System
from affetto.backbones.styletts2.loading import load_kokoro, pin, read_styles, save_styles
from affetto.backbones.styletts2.published import read_voice_file
from affetto.backbones.styletts2.settings import VOICED_HZ, Published
from affetto.corpus.manifest import NEUTRAL, read_manifest
from affetto.files import write_json
from affetto.pipeline.work import Work
from affetto.training.kokoro.takes import load_takes

USUAL_PHONEMES = 60


@torch.inference_mode()
def run(work: Work, takes: Path, published: Published, start: Path | None) -> None:
    """Of `start`'s styles, the nearest in pitch; or zero."""
    model = load_kokoro(pinned := pin(published))
    if start is None:
        offered = torch.zeros(1, 2 * model.shape.style)
    elif start.suffix == ".safetensors":
        offered = read_styles(start)[0]
    else:
        offered = read_voice_file(start, USUAL_PHONEMES)[None]
    clips = [clip for clip in read_manifest(takes) if clip.emotion == NEUTRAL]
    rows = {name: row for row, name in enumerate(sorted({clip.speaker for clip in clips}))}
    neutral, system = load_takes(clips, takes, rows), System(model, offered)
    text = model.encode(neutral[0].tokens)
    pitches = np.array(
        [_usual(system.prosody(Line(text, row, None)).pitch.numpy()) for row in range(len(offered))]
    )
    own = [
        _usual(np.concatenate([take.signal[:, 0] for take in neutral if take.speaker == row]))
        for row in rows.values()
    ]
    save_styles(work.out, offered[[int(np.abs(pitches - p).argmin()) for p in own]], pinned)
    write_json(work.out / "speakers.json", rows)


def _usual(hertz: np.ndarray) -> float:
    voiced = hertz[hertz > VOICED_HZ]
    return float(np.log(np.median(voiced) if len(voiced) else VOICED_HZ))
