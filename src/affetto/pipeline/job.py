"""A job, and the key that decides whether it is stale."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any

from affetto.pipeline.digests import digest
from affetto.pipeline.wanted import Wanted
from affetto.pipeline.workspace import RESULTS
from affetto.schema import Settings

# A rule's folder under results/. Its first part decides the DVC stage.
FOLDERS = {
    "download": "data/download/{name}",
    "render": "data/render",
    "corpus": "data/corpus/{name}",
    "transcribe": "data/transcribe",
    "features": "data/features/{name}",
    "split": "data/split/{name}",
    "takes": "data/takes/{name}",
    "embed": "data/embed/{name}",
    "anchor": "data/anchor",
    "ear": "data/ear",
    "vocoder": "data/vocoder",
    "backbone": "training/backbone",
    "align": "training/align/{name}",
    "mfa": "training/mfa",
    "durations": "training/durations",
    "adapt": "training/adapt",
    "warp": "training/warp/{name}",
    "styles": "training/styles/{name}",
    "convert": "training/convert",
    "train": "training/systems/{name}",
    "assemble": "training/assembled/{name}",
    "calibrate": "training/calibration/{name}",
    "voice": "voices/{name}",
    "judge": "evaluation/judge",
    "recordings": "evaluation/recordings",
    "analyse": "evaluation/analyses/{name}",
    "validate": "evaluation/validation/{name}",
    "synthesise": "evaluation/synthesis/{name}",
    "gather": "evaluation/outside/{name}",
    "tempo": "evaluation/tempo/{name}",
    "time": "evaluation/timing/{name}",
    "project": "evaluation/points/{name}",
    "ratings": "evaluation/ratings",
    "score": "evaluation/scores/{name}",
    "report": "report",
    "track": "evaluation/track",
}
STAGES = {
    "data": ["data"],
    "training": ["training", "voices"],
    "evaluation": ["evaluation", "report"],
}
MODEL_STEPS = {"backbone", "mfa", "adapt", "styles", "train", "voice", "judge"}
# Kept until `gc`. The other three round differently with another thread count or device, and
# recomputing them would change the inputs of every stored model.
STORED_STEPS = MODEL_STEPS | {"embed", "align", "warp"}


def folder_of(step: str, name: str) -> Path:
    return RESULTS / FOLDERS[step].format(name=name)


@dataclass(frozen=True)
class Raw:
    """An input from outside the pipeline. The key has its content, and never its place."""

    digest: str
    locate: Callable[[], Path]
    clips: int = 0  # the audio files in it
    wanted: Wanted | None = None  # if it is downloaded


@dataclass(frozen=True, eq=False)
class Job:
    step: str
    name: str
    arguments: dict[str, Any]  # for the step; a `Job`, `Shards` or `Raw` arrives there as its path
    code: dict[str, str] = field(repr=False)
    after: Sequence[Job] = ()
    size: int = 0  # about how many clips it goes through
    body: str = ""  # the module whose `run` does the work

    @property
    def label(self) -> str:
        return f"{self.step} {self.name}".strip()

    @property
    def folder(self) -> Path:
        return folder_of(self.step, self.name)

    @property
    def stamp(self) -> Path:
        return self.folder / f"{self.key}.done"

    @property
    def log(self) -> Path:
        return Path("logs", self.step, ".".join(filter(None, [self.name, self.key, "log"])))

    @property
    def content(self) -> str | None:
        """Of a model in a folder, whose name alone does not pin it."""
        return described(self.arguments.get("content"))

    @cached_property
    def inputs(self) -> dict[str, Any]:
        return {
            "step": self.step,
            "arguments": described(self.arguments),
            "models": {job.name: job.content for job in self.after if job.content},
            "code": self.code,
        }

    @cached_property
    def key(self) -> str:
        return digest(self.inputs)

    @cached_property
    def needs(self) -> list[Job]:
        return list(dict.fromkeys([*_jobs_in(self.arguments), *self.after]))

    def step_arguments(self) -> dict[str, Any]:
        return _located(self.arguments)


@dataclass(frozen=True, eq=False)
class Shards:
    """Jobs that divide one piece of work. A step is given the folder that holds all of theirs."""

    jobs: Sequence[Job]

    @property
    def folder(self) -> Path:
        return self.jobs[0].folder.parent if len(self.jobs) > 1 else self.jobs[0].folder

    @cached_property
    def key(self) -> str:
        return digest([job.key for job in self.jobs])


def described(value: Any) -> Any:
    """As it enters a key."""
    match value:
        case dict():
            return {name: described(member) for name, member in value.items()}
        case Settings():
            return value.model_dump(mode="json")
        case Job() | Shards():
            return value.key
        case Raw():
            return value.digest
        case tuple():
            return list(value)
    return value


def _located(value: Any) -> Any:
    match value:
        case dict():
            return {name: _located(member) for name, member in value.items()}
        case Job() | Shards():
            return value.folder
        case Raw():
            return value.locate()
    return value


def _jobs_in(value: Any) -> Iterator[Job]:
    match value:
        case dict():
            for member in value.values():
                yield from _jobs_in(member)
        case Shards():
            yield from value.jobs
        case Job():
            yield value
