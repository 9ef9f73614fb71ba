"""Fine-tune all of StyleTTS 2, with its bridge, and find its mean styles."""

from pathlib import Path

import torch
from transformers import WavLMModel

from affetto.adapters.settings import Additions
from affetto.adapters.styletts2 import System
from affetto.audio.waveform import Speech
from affetto.backbones.styletts2.full import storage
from affetto.backbones.styletts2.full.reference import style_of
from affetto.backbones.styletts2.settings import SAMPLE_RATE
from affetto.corpus.manifest import read_manifest, require_neutral
from affetto.errors import AffettoError
from affetto.files import write_json
from affetto.hardware import best_device
from affetto.pipeline.work import Work
from affetto.pretrained import load_pretrained
from affetto.progress import progress
from affetto.training.loop import train
from affetto.training.styletts2.means import mean_styles
from affetto.training.styletts2.networks import Networks
from affetto.training.styletts2.settings import FineTuning
from affetto.training.styletts2.takes import load_takes
from affetto.training.styletts2.task import FineTuningTask
from affetto.weights import write_weights


def run(
    work: Work,
    start: Path,
    takes: Path,
    slm: str,
    additions: Additions,
    tuning: FineTuning,
    precision: str,
) -> None:
    clips, speakers = (
        read_manifest(takes, "train"),
        sorted({c.speaker for c in read_manifest(takes)}),
    )
    require_neutral(clips, speakers)
    model, teachers = storage.load_model(start), storage.load_teachers(start)
    torch.manual_seed(tuning.seed)
    system = System(model, additions)
    nets = Networks(model, teachers, system.bridge, _wavlm(slm, model.shape.slm_channels))
    own, validation = (
        load_takes(clips, takes),
        load_takes(read_manifest(takes, "validation"), takes),
    )
    task = FineTuningTask(nets.to(best_device()), own, validation, tuning, precision)
    write_json(work.out / "training.json", train(task, work.checkpoint, work.watch))

    storage.save(work.out, model, teachers)
    if additions.adapters:
        write_weights(work.out / "adapters.safetensors", system.adapters.state_dict())
    storage.frozen(model)
    styles = (style_of(model, Speech(take.audio, SAMPLE_RATE)) for take in progress(own, "Styles"))
    storage.save_mean_styles(work.out, mean_styles(zip(clips, styles, strict=True), speakers))
    write_json(work.out / "speakers.json", {name: row for row, name in enumerate(speakers)})


def _wavlm(reference: str, channels: int) -> torch.nn.Module:
    model = load_pretrained(WavLMModel, reference)
    if (own := model.config.hidden_size * (model.config.num_hidden_layers + 1)) != channels:
        raise AffettoError(
            f"{reference} has {own} channels in all its layers, but styletts2.shape.slm_channels is "
            f"{channels}. Name the WavLM that the checkpoint was trained with."
        )
    return model
