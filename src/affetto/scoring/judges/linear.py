"""A logistic regression on Whisper's features."""

from pathlib import Path

import numpy as np
import torch
import torch.nn.functional as F
from transformers import WhisperFeatureExtractor, WhisperModel

from affetto.audio.waveform import Speech
from affetto.errors import AffettoError
from affetto.hardware import to_keep
from affetto.pretrained import load_pretrained
from affetto.scoring.judges.classifier import Classifier, fit_classifier
from affetto.scoring.judges.judge import Course, Judge
from affetto.scoring.settings import JudgeSettings


class WhisperCues:
    """The time average of one layer of Whisper's encoder, on the clip alone with no padding."""

    def __init__(self, settings: JudgeSettings) -> None:
        self.encoder = load_pretrained(WhisperModel, settings.model).encoder
        if settings.layer > len(self.encoder.layers):
            raise AffettoError(
                f"{settings.model} has {len(self.encoder.layers)} layers. Lower judge.layer."
            )
        self.layers = self.encoder.layers[: settings.layer]
        self.extractor = WhisperFeatureExtractor(feature_size=self.encoder.config.num_mel_bins)

    @torch.inference_mode()
    def __call__(self, speech: Speech) -> np.ndarray:
        rate, encoder = self.extractor.sampling_rate, self.encoder
        mel = self.extractor(
            speech.at(rate), sampling_rate=rate, padding="longest", return_tensors="pt"
        )
        x = F.gelu(encoder.conv2(F.gelu(encoder.conv1(mel.input_features.to(encoder.device))))).mT
        if self.layers:
            x = x + encoder.embed_positions.weight[: x.shape[1]]
        for layer in self.layers:
            x = layer(x, attention_mask=None)
        return to_keep(x[0].mean(0))


class LinearJudge(Judge):
    def __init__(self, folder: Path, settings: JudgeSettings) -> None:
        self.cues, self.classifier = WhisperCues(settings), Classifier.read(folder / "linear.json")

    @staticmethod
    def fit(course: Course, folder: Path, settings: JudgeSettings) -> None:
        hear = WhisperCues(settings)
        cues, emotions = zip(*((hear(clip), name) for clip, name in course.lessons), strict=True)
        fit_classifier(cues, emotions, settings.c).write(folder / "linear.json")

    def probabilities(self, speech: Speech) -> dict[str, float]:
        return self.classifier.probabilities(self.cues(speech))
