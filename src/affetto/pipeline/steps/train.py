"""Train a system's adapters, with the adapted backbone frozen unless it has a learning rate."""

from pathlib import Path

import torch

from affetto.adapters.matcha.system import System
from affetto.adapters.settings import Additions
from affetto.backbones.matcha.model import Matcha
from affetto.corpus.manifest import read_manifest
from affetto.files import read_json, write_json
from affetto.hardware import best_device
from affetto.pipeline.lessons import inherit, prepare_directions
from affetto.pipeline.work import Work
from affetto.training.adapters import AdapterTask
from affetto.training.examples import load_examples
from affetto.training.gst import StyleTokenTask
from affetto.training.loop import train
from affetto.training.settings import AdapterTraining
from affetto.weights import write_weights

BACKBONE = "backbone.safetensors"


def run(
    work: Work,
    adapted: Path,
    split: Path,
    features: Path,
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
    clips = [clip for clip in read_manifest(split) if clip.emotion in emotions]
    examples, validation = (
        load_examples([clip for clip in clips if clip.split == part], features, rows, alignment)
        for part in ("train", "validation")
    )
    torch.manual_seed(settings.seed)
    channels = directions.space.channels if directions.space else 0
    updated = earlier and (earlier / BACKBONE).exists() and earlier
    system = System(Matcha.load((updated or adapted) / BACKBONE), additions, channels)
    frozen = inherit(system.adapters, earlier)
    task = (StyleTokenTask if "gst" in additions.adapters else AdapterTask)(
        system.to(best_device()), directions, examples, validation, settings, precision, frozen
    )
    write_json(work.out / "training.json", train(task, work.checkpoint, work.watch))
    write_weights(work.out / "adapters.safetensors", system.adapters.state_dict())
    if updated or settings.backbone_learning_rate:
        system.backbone.save(work.out / BACKBONE)
    if isinstance(task, StyleTokenTask):
        task.prototypes().save(work.out / "emotions.json")
