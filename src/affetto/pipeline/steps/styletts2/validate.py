"""A fine-tuned model's losses on each whole validation clip, under the same noise for every system."""

from pathlib import Path
from statistics import fmean
from zlib import crc32

import torch

from affetto.adapters.settings import Additions
from affetto.adapters.styletts2 import System
from affetto.backbones.styletts2.full.storage import load_model, load_teachers
from affetto.corpus.manifest import read_manifest
from affetto.files import write_rows
from affetto.hardware import best_device
from affetto.pipeline.work import Work
from affetto.progress import progress
from affetto.training.styletts2.networks import Networks
from affetto.training.styletts2.reconstruction import on_device, reconstruct
from affetto.training.styletts2.settings import VALIDATED
from affetto.training.styletts2.takes import load_takes
from affetto.weights import assign, read_weights


@torch.inference_mode()
def run(work: Work, tuned: Path, takes: Path, additions: Additions, draws: int) -> None:
    system, device, rows = System(load_model(tuned), additions), best_device(), []
    if additions.adapters:
        assign(system.adapters, read_weights(tuned / "adapters.safetensors")[0], tuned)
    deaf = torch.nn.Identity()  # no validated loss needs WavLM
    nets = Networks(system.backbone, load_teachers(tuned), system.bridge, deaf).eval().to(device)
    clips = {clip.id: clip for clip in read_manifest(takes, "validation")}
    for take in progress(load_takes(clips.values(), takes), "Validating"):
        torch.manual_seed(crc32(take.id.encode()))
        whole = [on_device(take, device)], len(take.signal)
        drawn = [reconstruct(nets, *whole).losses for _ in range(draws)]
        losses = {f"{name}_loss": fmean(own[name].item() for own in drawn) for name in VALIDATED}
        rows.append({"id": take.id, "sentence": clips[take.id].sentence} | losses)
    write_rows(work.out / "losses.jsonl", rows)
