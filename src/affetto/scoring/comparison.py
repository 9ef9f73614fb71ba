"""What two runs differ in, and by how much each metric changed."""

import json
from collections.abc import Mapping
from typing import Any, NamedTuple, Self

import pandas as pd

from affetto.differences import differences
from affetto.errors import AffettoError
from affetto.schema import Settings
from affetto.scoring.bootstrap import compute_difference
from affetto.scoring.clips import TEST
from affetto.scoring.settings import ScoringSettings
from affetto.scoring.summary import Design, Interval, metrics_in

FORMAT = 1
SAME_CLIP = ["id", "speaker", "emotion", "text"]


class Record(Settings):
    """All that comparing a run needs."""

    format: int = FORMAT
    params: dict[str, Any]
    scored_by: dict[str, Any]  # by metric: its settings, and digests of its inputs and code
    scores: dict[str, dict[str, list[Any]]]  # by system and column: the test split at α = 1

    @classmethod
    def of(
        cls, params: dict[str, Any], scored_by: dict[str, Any], scores: Mapping[str, pd.DataFrame]
    ) -> Self:
        tested = {
            name: table[(table["part"] == TEST) & (table["strength"] == 1)].to_dict("list")
            for name, table in scores.items()
        }
        return cls(params=params, scored_by=scored_by, scores=tested)

    @classmethod
    def of_json(cls, text: bytes) -> Self:
        try:
            if (stored := json.loads(text))["format"] > FORMAT:
                raise AffettoError("That run was scored by a newer Affetto. Upgrade to compare it.")
            return cls(**stored)
        except (KeyError, TypeError, ValueError) as error:
            raise AffettoError(
                "That run's record.json is truncated or is not an Affetto record. For the "
                "workspace, `affetto run -R report` writes it again."
            ) from error

    def only(self, system: str, called: str | None = None) -> Self:
        params = self.params | {"systems": {called or system: self.params["systems"][system]}}
        scores = {called or system: self.scores[system]}
        return self.model_copy(update={"params": params, "scores": scores})


class Change(NamedTuple):
    before: float
    after: float
    difference: Interval


class Comparison(NamedTuple):
    params: dict[str, tuple[Any, Any]]
    metrics: dict[str, dict[str, Change]]  # by system
    warnings: list[str]


def compare(a: Record, b: Record) -> Comparison:
    warnings, metrics = [], {}
    for metric in [metric for metric in a.scored_by if metric in b.scored_by]:
        if unlike := differences(a.scored_by[metric], b.scored_by[metric]):
            warnings.append(f"{metric} was scored differently, in its {', '.join(unlike)}.")
    if lone := sorted(a.scored_by.keys() ^ b.scored_by.keys() | a.scores.keys() ^ b.scores.keys()):
        warnings.append(f"Only one of the two has {', '.join(lone)}.")
    resampling = ScoringSettings(**{key: b.params["scoring"][key] for key in ("bootstrap", "seed")})
    for system in [system for system in a.scores if system in b.scores]:
        old, new = (pd.DataFrame(record.scores[system]).set_index(SAME_CLIP) for record in (a, b))
        shared = old.index.intersection(new.index)
        if len(shared) < max(len(old), len(new)):
            warnings.append(
                f"{system} was tested on {len(old)} and on {len(new)} clips. "
                f"Only the {len(shared)} in both are compared."
            )
        if len(shared):
            old, new = old.loc[shared].reset_index(), new.loc[shared].reset_index()
            metrics[system] = _changes(old, new.assign(sentence=old["sentence"]), resampling)
    return Comparison(differences(a.params, b.params), metrics, warnings)


def _changes(old: pd.DataFrame, new: pd.DataFrame, settings: ScoringSettings) -> dict[str, Change]:
    """Both sides get the same resamples, so the interval is paired."""
    changes, design = {}, Design([old, new], settings)
    for metric in [metric for metric in metrics_in(old) if metric in metrics_in(new)]:
        before, after = (design.resample_metric(side, metric) for side in (old, new))
        changes[metric] = Change(
            before.value, after.value, compute_difference(after, before).interval
        )
    return changes
