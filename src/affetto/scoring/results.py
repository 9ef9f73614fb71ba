"""An experiment's figures: each system's, and how they differ."""

from collections import defaultdict
from collections.abc import Collection, Mapping
from itertools import combinations
from pathlib import Path
from typing import Any, NamedTuple

import pandas as pd

from affetto.files import read_json, write_json
from affetto.scoring.bootstrap import compute_difference
from affetto.scoring.clips import FREE, TEST
from affetto.scoring.settings import RECORDINGS, ScoringSettings
from affetto.scoring.summary import Design, Interval, holm, metrics_in, summarise

Table = dict[str, dict[str, Interval]]
Clips = Mapping[str, pd.DataFrame]  # by system
DISTORTIONS, LEVEL = ("mcd", "log_f0_rmse"), 0.05


class Results(NamedTuple):
    """By system, but for the last two."""

    metrics: Table
    free_sentences: Table
    sweep: dict[str, Table]  # then by strength
    by_emotion: dict[str, Table]  # then by emotion and strength, as in "sad 1.2"
    gap_closed: dict[str, Interval | None]
    gap_by_strength: dict[str, dict[str, Interval | None]]
    validation: Table
    differences: Table  # from the baseline, with Holm's p: in the test split and in validation
    deviations: dict[str, dict[str, float]]  # the spread of clips, as the CDE paper gives
    seeds: Table  # each seed's own
    pairs: dict[str, dict[str, float]]  # by metric, then two systems' names: the plain p
    factors: dict[str, Any]  # their `levels`, and those that are `random`

    @classmethod
    def of(
        cls,
        scores: Clips,
        losses: Clips,
        bases: Mapping[str, str],
        repeats: Mapping[str, str],
        settings: ScoringSettings,
    ) -> Results:
        """For a system, `bases` names the one with its backbone and no adapters, and `repeats` the
        one whose training it repeats with another seed."""
        results = cls(*(dict[str, Any]() for _ in cls._fields))
        for name in [name for name in scores if name in (*repeats, *repeats.values())]:
            results.seeds[name] = summarise(tested(scores[name]), settings)
        scores, losses = pooled(scores, repeats), pooled(losses, repeats)
        tests = {name: tested(table) for name, table in scores.items()}
        design = Design(tests.values(), settings)
        results.factors.update(levels=design.levels, random=design.random)
        for name, table in scores.items():
            results._describe(name, table, design, settings)
            base = bases.get(name, name)
            if base != name and "emotion_uar" in tests[base]:
                gaps = results.gap_by_strength[name] = {
                    str(a): design.gap_closed(rows, tests[base], tests[RECORDINGS])
                    for a, rows in table[table["part"] == TEST].groupby("strength")
                    if rows["emotion_uar"].notna().any()
                }
                results.gap_closed[name] = gaps["1.0"]
        results.validation.update({n: summarise(rows, settings) for n, rows in losses.items()})
        systems = [name for name in tests if name != RECORDINGS]
        baselines = {name: settings.baseline or bases.get(name, name) for name in systems}
        results._compare(tests, baselines, design)
        if losses:
            results._compare(losses, baselines, Design(losses.values(), settings))
        for metric in metrics_in(tests[RECORDINGS]):
            drawn = {name: design.resample_metric(tests[name], metric) for name in systems}
            results.pairs[metric] = {
                f"{a} {b}": compute_difference(drawn[a], drawn[b]).p
                for a, b in combinations(drawn, 2)
            }
        return results

    def cells(self, system: str) -> dict[str, dict[str, Any]]:
        spreads = {metric: {"spread": own} for metric, own in self.deviations[system].items()}
        return {
            metric: own | spreads.get(metric, {}) for metric, own in self.metrics[system].items()
        }

    def winner(self, metric: str, systems: Collection[str]) -> str | None:
        """The best of these, if it differs from each other one after Holm's correction."""
        pairs = {tuple(names.split()): p for names, p in self.pairs.get(metric, {}).items()}
        pairs = holm(
            {pair: p for pair, p in pairs.items() if all(name in systems for name in pair)}
        )
        if not pairs:
            return None
        values = {name: self.metrics[name][metric]["value"] for pair in pairs for name in pair}
        best = sorted(values, key=values.__getitem__)[0 if lower_is_better(metric) else -1]
        return best if all(p < LEVEL for pair, p in pairs.items() if best in pair) else None

    @classmethod
    def read(cls, folder: Path) -> Results:
        return cls(*(read_json(folder / f"{name}.json") for name in cls._fields))

    def write(self, folder: Path) -> None:
        for name, value in self._asdict().items():
            write_json(folder / f"{name}.json", value)

    def _describe(
        self, name: str, table: pd.DataFrame, design: Design, settings: ScoringSettings
    ) -> None:
        own, test = tested(table), table[table["part"] == TEST]
        self.metrics[name] = design.summary(own)
        self.deviations[name] = {m: float(own[m].std(ddof=0)) for m in DISTORTIONS if m in own}
        self.by_emotion[name] = {
            f"{emotion} {a:g}": design.summary(rows)
            for (emotion, a), rows in test.groupby(["emotion", "strength"])
        }
        if len(free := table[table["part"] == FREE]):
            self.free_sentences[name] = summarise(free, settings)
        if test["strength"].nunique() > 1:
            self.sweep[name] = {
                str(a): design.summary(rows) for a, rows in test.groupby("strength")
            }

    def _compare(self, clips: Clips, baselines: Mapping[str, str], design: Design) -> None:
        """Each metric is a family of tests. Only one backbone's losses can be compared."""
        found = defaultdict[str, dict[str, Any]](dict)
        for name, baseline in baselines.items():
            if name != baseline and name in clips and baseline in clips:
                ours, theirs = clips[name], clips[baseline]
                for metric in (
                    metrics_in(ours) if {*metrics_in(ours)} == {*metrics_in(theirs)} else ()
                ):
                    found[metric][name] = design.difference(ours, theirs, metric)
        for metric, estimates in found.items():
            adjusted = holm({name: estimate.p for name, estimate in estimates.items()})
            for name, estimate in estimates.items():
                self.differences.setdefault(name, {})[metric] = estimate.interval | {
                    "p": adjusted[name]
                }


def tested(table: pd.DataFrame) -> pd.DataFrame:
    return table[(table["part"] == TEST) & (table["strength"] == 1)]


def pooled(clips: Clips, repeats: Mapping[str, str]) -> dict[str, pd.DataFrame]:
    """A system that does not train is the same under every seed."""
    if not repeats:
        return dict(clips)
    seeds = defaultdict[str, list[pd.DataFrame]](list)
    for name, table in clips.items():
        seeds[repeats.get(name, name)].append(table)
    count = max(map(len, seeds.values()), default=0)
    return {
        name: pd.concat(
            [t.assign(seed=n) for n, t in enumerate(own * count if len(own) == 1 else own)],
            ignore_index=True,
        )
        for name, own in seeds.items()
    }


def lower_is_better(metric: str) -> bool:
    return metric in (*DISTORTIONS, "wer") or metric.endswith("_loss")
