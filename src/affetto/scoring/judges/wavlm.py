"""The DTRF paper's judge: WavLM, fine-tuned, and chosen by its validation UAR."""

from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from statistics import fmean
from typing import Any, NamedTuple

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor
from transformers import WavLMForSequenceClassification

from affetto.audio.waveform import Speech
from affetto.packs import Pack, write_pack
from affetto.pretrained import WaveformInput, load_pretrained
from affetto.scoring.judges.judge import Course, Judge, Labelled
from affetto.scoring.settings import JudgeSettings
from affetto.training.settings import Training
from affetto.training.task import GradientTask

HEAD = {f"{layer}.{part}" for layer in ("projector", "classifier") for part in ("weight", "bias")}


class Heard(NamedTuple):
    id: str
    signal: np.ndarray  # the model's input, mapped from disk
    emotion: str


class JudgeTask(GradientTask[Heard]):
    def __init__(
        self,
        model: Any,
        lessons: Sequence[Heard],
        validation: Sequence[Heard],
        settings: Training,
        precision: str,
    ) -> None:
        model.freeze_feature_encoder()
        super().__init__(model, lessons, validation, settings, precision, {})
        self.classes = model.config.label2id

    def losses(self, batch: Sequence[Heard], step: int | None) -> dict[str, Tensor]:
        labels = torch.tensor([self.classes[clip.emotion] for clip in batch], device=self.device)
        return {"emotion": F.cross_entropy(self._logits(batch).float(), labels)}

    @torch.no_grad()
    def validate(self) -> dict[str, float]:
        """1 − UAR, since the loop keeps the lowest."""
        self.trained.eval()
        missed: dict[str, list[bool]] = {}
        for clip in self.validation:
            named = int(self._logits([clip]).argmax())
            missed.setdefault(clip.emotion, []).append(named != self.classes[clip.emotion])
        return {"missed": fmean(map(fmean, missed.values()))}

    def _logits(self, batch: Sequence[Heard]) -> Tensor:
        """A batch's clips are of nearly one length, and are cut to it: WavLM would hear padding."""
        length = min(len(clip.signal) for clip in batch)
        starts = [int(torch.randint(len(clip.signal) - length + 1, ())) for clip in batch]
        audio = np.stack([c.signal[s : s + length] for c, s in zip(batch, starts, strict=True)])
        return self.trained(torch.from_numpy(audio).float().to(self.device)).logits


class WavlmJudge(Judge):
    def __init__(self, folder: Path, settings: JudgeSettings) -> None:
        self.model = load_pretrained(
            WavLMForSequenceClassification, str(folder.absolute() / "wavlm")
        )
        self.prepare = WaveformInput(str(folder.absolute() / "wavlm"))

    @staticmethod
    def fit(course: Course, folder: Path, settings: JudgeSettings) -> None:
        assert settings.training
        prepare = WaveformInput(settings.model)

        def stored(name: str, clips: Iterable[Labelled]) -> list[Heard]:
            emotions = {}

            def inputs() -> Iterator[tuple[str, np.ndarray]]:
                for number, (speech, emotion) in enumerate(clips):
                    emotions[f"{name} {number}"] = emotion
                    yield f"{name} {number}", prepare(speech.audio, speech.sample_rate)

            write_pack(course.scratch / name, inputs(), "float16")
            return [
                Heard(n, signal, emotions[n]) for n, signal in Pack(course.scratch / name).items()
            ]

        lessons, validation = stored("lesson", course.lessons), stored("held", course.validation)
        classes = sorted({clip.emotion for clip in lessons})
        torch.manual_seed(settings.training.seed)
        model = load_pretrained(
            WavLMForSequenceClassification,
            settings.model,
            fresh=HEAD,
            id2label=dict(enumerate(classes)),
            label2id={name: number for number, name in enumerate(classes)},
        )
        course.train(JudgeTask(model, lessons, validation, settings.training, course.precision))
        model.save_pretrained(folder / "wavlm")
        prepare.extractor.save_pretrained(folder / "wavlm")

    @torch.inference_mode()
    def probabilities(self, speech: Speech) -> dict[str, float]:
        audio = torch.from_numpy(self.prepare(speech.audio, speech.sample_rate))
        odds = self.model(audio[None].to(self.model.device)).logits[0].softmax(0).tolist()
        return {self.model.config.id2label[number]: odd for number, odd in enumerate(odds)}
