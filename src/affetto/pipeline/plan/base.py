"""Adding jobs. One comes to be when another first needs it, so an experiment has only those it uses."""

from collections.abc import Sequence
from typing import Any

from affetto.downloads.hub import is_folder
from affetto.pipeline.code import Code
from affetto.pipeline.input_files import get_model_selection
from affetto.pipeline.job import Job, Raw, Shards
from affetto.pipeline.params import Params
from affetto.pipeline.sources import Sources
from affetto.pipeline.wanted import Wanted
from affetto.places import from_home
from affetto.shards import Shard
from affetto.training.settings import Training


def clips_seen(settings: Training | None) -> int:
    return settings.steps * settings.batch_size if settings else 0


class BasePlan:
    def __init__(self, params: Params, sources: Sources) -> None:
        self.params, self.sources, self._code = params, sources, Code()
        self.jobs: dict[tuple[str, str], Job] = {}

    def _add(
        self,
        step: str,
        name: str = "",
        /,
        uses: Sequence[str] = (),
        after: Sequence[Job] = (),
        size: int = 0,
        body: str = "",
        **arguments: Any,
    ) -> Job:
        """`body` is the module under steps/, if it is not named after the step."""
        body = f"affetto.pipeline.steps.{body or step}"
        code = self._code.used_by((body, *uses))
        job = self.jobs[step, name] = Job(step, name, arguments, code, after, size, body)
        return job

    def _shards(self, count: int, step: str, name: str, /, size: int, **shared: Any) -> Shards:
        """`size` is of the whole work."""
        shards = [Shard(number, count) for number in range(count)]
        return Shards(
            [self._add(step, s.under(name), size=size // count, shard=s, **shared) for s in shards]
        )

    def _download(self, role: str, wanted: Wanted, content: Raw | None = None) -> Job:
        if ("download", role) not in self.jobs:
            self._add("download", role, wanted=wanted, content=content)
        return self.jobs["download", role]

    def _fetching(self, role: str, raw: Raw | None) -> list[Job]:
        return [self._download(role, raw.wanted)] if raw and raw.wanted else []

    def _model(self, role: str, reference: str, files: Sequence[str] = ()) -> Job:
        content = None
        if is_folder(reference):
            remedy = f"Correct the {role}'s model."
            content = self.sources.folder(from_home(reference), remedy, get_model_selection(files))
        return self._download(role, Wanted(kind="model", name=reference, files=[*files]), content)
