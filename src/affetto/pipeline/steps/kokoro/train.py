"""Train a system's adapters, with Kokoro and the speakers' styles frozen."""

from pathlib import Path

import numpy as np
import torch

from affetto.adapters.kokoro.adapter import Cast
from affetto.adapters.kokoro.system import System
from affetto.adapters.settings import Additions
from affetto.backbones.styletts2.loading import load_styled
from affetto.corpus.manifest import read_manifest
from affetto.files import read_json, write_json
from affetto.hardware import best_device
from affetto.pipeline.lessons import inherit, prepare_directions
from affetto.pipeline.work import Work
from affetto.training.kokoro.takes import load_takes
from affetto.training.kokoro.tasks import AdapterTask
from affetto.training.loop import train
from affetto.training.settings import AdapterTraining
from affetto.weights import write_weights


def run(
    work: Work,
    adapted: Path,
    takes: Path,
    alignment: Path,
    additions: Additions,
    settings: AdapterTraining,
    precision: str,
    embeddings: Path | None = None,
    anchor: Path | None = None,
    earlier: Path | None = None,
) -> None:
    directions, emotions = prepare_directions(work.out, settings, embeddings, anchor, earlier)
    rows = read_json(adapted / "speakers.json")
    clips = [clip for clip in read_manifest(takes) if clip.emotion in emotions]
    own, validation = (
        load_takes([clip for clip in clips if clip.split == part], takes, rows, alignment)
        for part in ("train", "validation")
    )
    means = directions.space.directions if directions.space else {}
    heard = {take.speaker for take in own}
    cast = Cast(np.array([*means.values()]), [row in heard for row in rows.values()])
    torch.manual_seed(settings.seed)
    system = System(*load_styled(adapted), additions, cast)
    frozen = inherit(system.adapters, earlier)
    task = AdapterTask(
        system.to(best_device()), directions, own, validation, settings, precision, frozen
    )
    write_json(work.out / "training.json", train(task, work.checkpoint, work.watch))
    write_weights(work.out / "adapters.safetensors", system.adapters.state_dict())
