"""The StyleTTS 2 that fine-tuning starts from, as safetensors."""

from pathlib import Path

import torch

from affetto.backbones.styletts2.full import published
from affetto.backbones.styletts2.full.model import StyleTts2, Teachers
from affetto.backbones.styletts2.full.settings import FullShape
from affetto.backbones.styletts2.full.storage import save
from affetto.pipeline.work import Work

BRIEF = -2.75  # the logit at which an untrained token lasts 3 frames, and not 25


def run(
    work: Work,
    shape: FullShape,
    weights: Path | None,
    aligner: Path | None,
    pitch_extractor: Path | None,
    bert: Path | None,
) -> None:
    """Each utility model that is given takes the place of the checkpoint's own."""
    if weights:
        model, teachers = published.load_checkpoint(weights, shape)
    else:
        torch.manual_seed(0)
        model, teachers = StyleTts2(shape), Teachers(shape)
        torch.nn.init.constant_(model.predictor.duration.bias, BRIEF)
    if aligner:
        teachers.aligner = published.load_aligner(aligner, shape)
    if pitch_extractor:
        teachers.pitch_extractor = published.load_pitch_extractor(pitch_extractor, shape)
    if bert:
        model.bert = published.load_bert(bert, shape)
    save(work.out, model, teachers)
