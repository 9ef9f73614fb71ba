"""Neutral adaptation: fit each speaker's style to their neutral clips."""

from pathlib import Path

import torch

from affetto.adapters.kokoro.system import System
from affetto.backbones.styletts2.loading import STYLES, load_kokoro, read_styles, save_styles
from affetto.corpus.manifest import NEUTRAL, read_manifest
from affetto.files import read_json, write_json
from affetto.hardware import best_device
from affetto.pipeline.work import Work
from affetto.training.kokoro.takes import load_takes
from affetto.training.kokoro.tasks import StyleTask
from affetto.training.loop import train
from affetto.training.settings import StyleFitting


def run(
    work: Work, takes: Path, styles: Path, alignment: Path, settings: StyleFitting, precision: str
) -> None:
    """A speaker who is held out for validation is fitted too, so that their emotions can be."""
    (start, pinned), rows = read_styles(styles / STYLES), read_json(styles / "speakers.json")
    neutral = [clip for clip in read_manifest(takes) if clip.emotion == NEUTRAL]
    trained = {clip.speaker for clip in neutral if clip.split == "train"}
    fitted = [clip for clip in neutral if clip.split == "train" or clip.speaker not in trained]
    held_out = [clip for clip in neutral if clip.split == "validation"]
    system = System(load_kokoro(pinned), start).to(best_device())
    own, validation = (load_takes(clips, takes, rows, alignment) for clips in (fitted, held_out))
    task = StyleTask(system, own, validation, settings, precision)
    write_json(work.out / "training.json", train(task, work.checkpoint, work.watch))
    save_styles(work.out, torch.stack(list(system.styles)), pinned)
    write_json(work.out / "speakers.json", rows)
