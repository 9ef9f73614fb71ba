"""From voices to each clip's scores."""

from functools import cached_property
from typing import Any, NamedTuple

from affetto.pipeline.digests import digest
from affetto.pipeline.job import Job, Shards, described
from affetto.pipeline.plan.base import clips_seen
from affetto.pipeline.plan.training import TrainingPlan, modules
from affetto.registry import JUDGES, METRICS, SPEAKER_ENCODERS

MOST_SHARDS = 4  # each waits for a GPU of its own
TAKES = 40  # of a test sentence, for guessing a size


class Scorer(NamedTuple):
    """What a metric is built from."""

    arguments: dict[str, Any]
    uses: list[str]
    after: list[Job]


class EvaluationPlan(TrainingPlan):
    def _scorer(self, metric: str) -> Scorer:
        params, scoring = self.params, self.params.scoring
        match metric:
            case "emotion":
                uses = [JUDGES.module(params.judge.name)]
                model = self._model("judge", params.judge.model)
                judge = self._add(
                    "judge",
                    uses=uses,
                    after=[model],
                    size=self._main.size + clips_seen(params.judge.training),
                    **self._main.clips,
                    vocoder=self._vocoder if params.judge.copies else None,
                    settings=params.judge,
                    optional=params.split.by == "emotion",
                    precision=params.precision if params.judge.training else "float32",
                )
                return Scorer({"judge": judge}, uses, [model])
            case "emotion_cosine":
                relative = scoring.cosine == "relative"
                given = {"anchor": self._anchor, "embedder": params.embedder, "relative": relative}
                return Scorer(given, **self._embedder)
            case "speaker_similarity":
                speaker, model = scoring.speaker, self._speaker_model("speaker", scoring.speaker)
                uses = [SPEAKER_ENCODERS.module(speaker.name)]
                return Scorer(self._main.clips | {"speaker": speaker}, uses, [model])
            case "wer":
                model = self._model("recogniser", scoring.recogniser)
                return Scorer(
                    {"model": scoring.recogniser, "thinning": scoring.thinning}, [], [model]
                )
            case "mcd" | "log_f0_rmse":
                clips, uses = self._recordings, [METRICS.module(metric)]
                job = self._add(
                    "analyse", metric, uses, size=clips.size, recordings=clips, metric=metric
                )
                return Scorer({"recorded": job}, [], [])
        return Scorer({}, [], [])

    @cached_property
    def _scorers(self) -> dict[str, Scorer]:
        scorers = {metric: self._scorer(metric) for metric in self.params.scoring.metrics}
        return {m: s._replace(uses=[METRICS.module(m), *s.uses]) for m, s in scorers.items()}

    @cached_property
    def _recordings(self) -> Job:
        tested = self.params.split.test * (TAKES if self.params.split.by == "sentence" else 1)
        size, neutral = min(tested, self._main.size), self.params.synthesis.neutral
        return self._add("recordings", size=size, **self._main.clips, neutral=neutral)

    def _validate(self, name: str, voice: Job) -> Job:
        additions, given = self.params.additions(name), dict[str, Any]()
        if self._is_tuned(name):
            given = {"tuned": self._tuned(name), "takes": self._padded, "additions": additions}
            given["body"] = "styletts2.validate"
        return self._add(
            "validate",
            name,
            uses=modules(additions),
            size=self._recordings.size,
            **given or self._aligned(name, "validate") | {"voice": voice},
            draws=self.params.scoring.validation_draws,
        )

    def _synthesise(self, name: str, voice: Job) -> Shards:
        params = self.params
        additions, settings = params.additions(name), params.synthesis
        if not (additions.emotional and params.systems[name].sweep):
            settings = settings.model_copy(update={"strengths": [1.0]})
        return self._shards(
            min(self._main.shards, MOST_SHARDS),
            "synthesise",
            name,
            self._recordings.size * len({1, *settings.strengths}),
            uses=modules(additions),
            after=self._kokoro if self._is_kokoro(name) else [],
            split=self._main.split,
            features=self._main.features if self._is_tuned(name) else None,  # for reference clips
            sentences=self.sources.asset("free_sentences.txt"),
            voice=voice,
            settings=settings,
        )

    def _score(self, name: str, speech: Shards) -> Shards:
        scorers = self._scorers.values()
        return Shards(
            [
                self._add(
                    "score",
                    spoken.name or name,
                    uses=[module for scorer in scorers for module in scorer.uses],
                    after=[job for scorer in scorers for job in scorer.after],
                    size=spoken.size,
                    speech=spoken,
                    metrics={metric: scorer.arguments for metric, scorer in self._scorers.items()},
                    on_sweep=self.params.scoring.sweep_metrics,
                )
                for spoken in speech.jobs
            ]
        )

    def _scored_by(self) -> dict[str, Any]:
        """For telling whether two runs' figures are of the same kind."""
        return {
            metric: described(scorer.arguments)
            | {"code": digest(self._code.used_by(tuple(scorer.uses)))}
            | {f"{job.name} files": job.content for job in scorer.after if job.content}
            for metric, scorer in self._scorers.items()
        }
