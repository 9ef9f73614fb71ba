"""The Matcha-TTS model that adaptation starts from: taken from a file, or trained from nothing."""

from pathlib import Path
from typing import Any

import numpy as np
import torch

from affetto.audio.settings import MelSettings
from affetto.backbones.matcha.model import Matcha
from affetto.backbones.matcha.published import load_published
from affetto.backbones.matcha.settings import MatchaConfig
from affetto.corpus.manifest import read_manifest
from affetto.files import write_json
from affetto.hardware import best_device
from affetto.pipeline.work import Work
from affetto.training.examples import load_examples
from affetto.training.loop import train
from affetto.training.pretrain import PretrainTask, fill_rare_symbols
from affetto.training.settings import Pretraining


def run(
    work: Work,
    mel: MelSettings,
    weights: Path | None = None,
    published: str = "",
    pretrain: dict[str, Any] | None = None,
) -> None:
    if weights is None:
        model = _pretrained(work, mel, **pretrain or {})
    else:
        model = (
            Matcha.load(weights)
            if weights.suffix == ".safetensors"
            else load_published(weights, published)
        )
        mel.require_same(model.config.mel, weights.name)
    model.save(work.out / "backbone.safetensors")


def _pretrained(
    work: Work,
    mel: MelSettings,
    split: Path,
    features: Path,
    alignment: Path | None,
    settings: Pretraining,
    precision: str,
) -> Matcha:
    speakers = sorted({clip.speaker for clip in read_manifest(split)})
    rows = {name: row for row, name in enumerate(speakers)}
    examples, validation = (
        load_examples(read_manifest(split, s), features, rows, alignment)
        for s in ("train", "validation")
    )
    mean, square = np.average(
        [(e.log_mel.mean(), np.square(e.log_mel).mean()) for e in examples],
        0,
        [len(e.log_mel) for e in examples],
    )
    config = MatchaConfig(
        architecture=settings.architecture,
        mel=mel,
        speakers=speakers,
        mel_mean=mean,
        mel_std=(square - mean**2) ** 0.5,
    )
    torch.manual_seed(settings.seed)
    model = Matcha(config).to(best_device())
    task = PretrainTask(model, examples, validation, settings, precision)
    write_json(work.out / "training.json", train(task, work.checkpoint, work.watch))
    fill_rare_symbols(model, examples)
    return model
