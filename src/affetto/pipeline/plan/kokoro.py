"""From Kokoro's weights to a style for each of the corpus's speakers."""

from functools import cached_property

from affetto.backbones.styletts2.settings import Published
from affetto.pipeline.job import Job
from affetto.pipeline.plan.base import clips_seen
from affetto.pipeline.plan.data import DataPlan

SPEAKERS, EMOTIONS = 20, 5  # for guessing a size


class KokoroPlan(DataPlan):
    @cached_property
    def _kokoro(self) -> list[Job]:
        """For every job that loads it, since a compute node cannot fetch it."""
        return [self._model("kokoro", self.params.kokoro.model, [self.params.kokoro.file])]

    @cached_property
    def _takes(self) -> Job:
        main, most = self._main, self.params.kokoro.clips
        return self._add(
            "takes",
            "kokoro",
            size=min(main.size, (most or main.size) * SPEAKERS * EMOTIONS),
            body="kokoro.takes",
            **main.clips,
            most=most,
            max_left_out=self.params.corpus.max_left_out,
        )

    @cached_property
    def _styles(self) -> Job:
        """Each round aligns with the styles so far, and fits them to that alignment."""
        settings, start = self.params.kokoro, None
        if settings.start == "starter":
            start = self.sources.asset("styles.safetensors")
        elif settings.start:
            start = self.sources.weights("kokoro.start", settings.start)
        styles = self._add(
            "styles",
            "start",
            after=self._kokoro,
            body="kokoro.start",
            takes=self._takes,
            published=Published(model=settings.model, file=settings.file, shape=settings.shape),
            start=start,
        )
        for name in (f"round-{number + 1}" for number in range(settings.rounds)):
            styles = self._add(
                "styles",
                name,
                size=clips_seen(settings.adapt) * SPEAKERS,
                after=self._kokoro,
                body="kokoro.styles",
                takes=self._takes,
                styles=styles,
                alignment=self._warp(name, styles, neutral_only=True),
                settings=settings.adapt,
                precision=self.params.precision,
            )
        return styles

    @cached_property
    def _warped(self) -> Job:
        return self._warp("final", self._styles, neutral_only=False)

    def _warp(self, name: str, styles: Job, neutral_only: bool) -> Job:
        return self._add(
            "warp",
            name,
            size=self._takes.size,
            after=self._kokoro,
            body="kokoro.warp",
            takes=self._takes,
            styles=styles,
            neutral_only=neutral_only,
            precision=self.params.precision,
        )
