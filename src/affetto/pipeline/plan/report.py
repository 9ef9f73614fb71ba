"""From scores, and the other things that the papers measure, to the report."""

from typing import Any

from affetto.adapters.settings import BRIDGES
from affetto.listening.snapshot import snapshot
from affetto.pipeline.digests import file_digest
from affetto.pipeline.input_files import AUDIO
from affetto.pipeline.job import Job, Raw, Shards, folder_of
from affetto.pipeline.plan.evaluation import EvaluationPlan
from affetto.pipeline.plan.training import modules
from affetto.pipeline.wanted import ENVIRONMENTS, Wanted
from affetto.pipeline.workspace import TEMPLATE
from affetto.places import from_home
from affetto.registry import EMBEDDERS, SPEAKER_ENCODERS
from affetto.scoring.settings import F5, RECORDINGS, VOCOS_FILES, F5Settings

LOSING_STEPS = ("corpus", "transcribe", "features", "takes", "align", "durations")
F5_SCRIPT = TEMPLATE / "workflow/scripts/speak_f5.py"


class ReportPlan(EvaluationPlan):
    def _outside(self) -> dict[str, Shards]:
        jobs, clips = {}, self._recordings
        for name, written in self.params.outside.items():
            folder = self.sources.folder(from_home(written), f"Correct outside.{name}.", AUDIO)
            jobs[name] = self._add("gather", name, size=clips.size, folder=folder, recordings=clips)
        if self.params.f5:
            jobs[F5] = self._f5(self.params.f5)
        return {name: Shards([job]) for name, job in jobs.items()}

    def _f5(self, settings: F5Settings) -> Job:
        program = Wanted(kind="f5")
        return self._add(
            "synthesise",
            F5,
            after=[
                self._download("f5_environment", program),
                self._model("f5", settings.model, [settings.file]),
                self._model("f5_vocoder", settings.vocoder, VOCOS_FILES),
            ],
            size=3 * self._recordings.size,
            body="f5",
            recordings=self._recordings,
            environment=Raw(file_digest(ENVIRONMENTS["f5"]), program.fetch),
            script=Raw(file_digest(F5_SCRIPT), lambda: F5_SCRIPT),
            settings=settings,
        )

    def _probes(self, step: str, voices: dict[str, Job], **given: Any) -> dict[str, Job]:
        return {
            name: self._add(
                step,
                name,
                uses=modules(self.params.additions(name)),
                after=self._kokoro if self._is_kokoro(name) else [],
                size=self._recordings.size,
                voice=voice,
                recordings=self._recordings,
                **given,
            )
            for name, voice in voices.items()
            if name not in self.params.repeats
        }

    def _tempo(self, voices: dict[str, Job]) -> dict[str, Job]:
        params = self.params
        asked = {"dtrf_5", "dtrf_6"} & set(params.tables)
        timed = {
            name: voice
            for name, voice in voices.items()
            if asked and params.systems[name].sweep and params.systems[name].backbone == "matcha"
            if {"dtrf", "dtrf_duration"} & set(params.additions(name).adapters)
        }
        return self._probes("tempo", timed, strengths=params.synthesis.strengths)

    def _points(self, speech: dict[str, Shards]) -> dict[str, Job]:
        if not (maps := self.params.maps):
            return {}
        if maps.emotion:
            model = self._model("emotion_map", maps.emotion.model)
            judge, uses, after = None, [EMBEDDERS.module(maps.emotion.name)], [model]
        else:
            arguments, uses, after = self._scorers["emotion"]
            judge = arguments["judge"]
        return {
            name: self._add(
                "project",
                name,
                uses=[*uses, SPEAKER_ENCODERS.module(maps.speaker.name)],
                after=[*after, self._speaker_model("speaker_map", maps.speaker)],
                size=sum(job.size for job in speech[name].jobs),
                speech=speech[name],
                judge=judge,
                settings=maps,
            )
            for name in (RECORDINGS, maps.system)
        }

    def _ratings(self, speech: dict[str, Shards]) -> Job | None:
        if not (file := snapshot(self.sources.trusting, folder_of("ratings", ""))):
            return None
        return self._add("ratings", ratings=Raw(file.stem, lambda: file), speech=speech)

    def _evaluate(self, voices: dict[str, Job]) -> None:
        params, main = self.params, self._main
        spoken = {name: self._synthesise(name, voice) for name, voice in voices.items()}
        speech = {RECORDINGS: Shards([self._recordings])} | spoken | self._outside()
        validated = voices if params.scoring.validation_draws else {}
        bridged = {
            n: v for n, v in voices.items() if set(params.additions(n).adapters) & set(BRIDGES)
        }
        training = {name: self._trained(name) or self._adapted(name) for name in voices}
        measured: dict[str, Any] = {
            "validation": {name: self._validate(name, voice) for name, voice in validated.items()},
            "scores": {name: self._score(name, shards) for name, shards in speech.items()},
            "tempo": self._tempo(voices),
            "timing": self._probes(
                "time", voices if params.timed_clips else {}, clips=params.timed_clips
            ),
            "points": self._points(speech),
            "ratings": self._ratings(speech),
        }
        others = {"pretraining": self._backbone} if params.matcha.pretrain else {}
        if params.judge.training and "emotion" in self._scorers:
            others["the judge"] = self.jobs["judge", ""]
        jobs = list(self.jobs.values())
        report = self._add(
            "report",
            uses=[module for name in bridged for module in modules(params.additions(name))],
            params=params,
            split=main.split,
            speech=speech,
            **measured,
            bridged=bridged,
            scored_by=self._scored_by(),
            judge=self.jobs.get(("judge", "")),
            training=training | others,
            losses={job.label: job for job in jobs if job.step in LOSING_STEPS},
            models={
                job.name: job
                for job in jobs
                if job.step == "download" and job.arguments["wanted"].kind != "corpus"
            },
            papers=self.sources.asset("papers.yaml"),
            template=self.sources.asset("report.html"),
        )
        self._add(
            "track",
            params=params,
            corpus=self.jobs["corpus", main.role],
            training=training,
            speech=speech,
            report=report,
        )
