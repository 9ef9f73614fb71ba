"""From StyleTTS 2's checkpoint to a fine-tuned copy for each system."""

from functools import cached_property
from typing import Any

from affetto.pipeline.job import Job
from affetto.pipeline.plan.data import DataPlan
from affetto.registry import ADAPTERS

PARTS = "weights", "aligner", "pitch_extractor", "bert"
WORK = 25  # that a clip is, beside one of an adapter's


class StyleTts2Plan(DataPlan):
    @cached_property
    def _padded(self) -> Job:
        return self._add(
            "takes",
            "styletts2",
            size=self._main.size,
            body="styletts2.takes",
            **self._main.clips,
            max_left_out=self.params.corpus.max_left_out,
        )

    @cached_property
    def _converted(self) -> Job:
        settings = self.params.styletts2
        written = {part: getattr(settings, part) for part in PARTS}
        files: dict[str, Any] = {
            p: name and self.sources.weights(f"styletts2.{p}", name) for p, name in written.items()
        }
        return self._add(
            "convert",
            after=[j for p, raw in files.items() for j in self._fetching(f"styletts2_{p}", raw)],
            body="styletts2.convert",
            shape=settings.shape,
            **files,
        )

    def _tuned(self, name: str) -> Job:
        params = self.params
        additions, tuning = params.additions(name), params.tuning(name)
        return self.jobs.get(("train", name)) or self._add(
            "train",
            name,
            uses=[ADAPTERS["styletts2"].module(adapter) for adapter in additions.adapters],
            after=[self._model("slm", params.styletts2.slm)],
            size=self._main.size * (1 + WORK * tuning.epochs),
            body="styletts2.train",
            start=self._converted,
            takes=self._padded,
            slm=params.styletts2.slm,
            additions=additions,
            tuning=tuning,
            precision=params.precision,
        )
