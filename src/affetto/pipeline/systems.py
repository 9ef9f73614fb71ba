"""An entry of `systems`: one system, or a grid of them."""

import re
from collections.abc import Mapping
from itertools import product
from typing import Annotated, Any, Literal, Self

from pydantic import AfterValidator, Field, model_validator

from affetto.adapters.settings import Additions
from affetto.errors import AffettoError, unknown
from affetto.scoring.settings import RECORDINGS
from affetto.training.settings import KOKORO_TRAINING, AdapterTraining
from affetto.training.styletts2.settings import FineTuning
from affetto.voice.settings import Sampling

MOST_ROWS = 1000
Value = bool | int | float | str | None
Section = Literal["tuning", "training", "cde", "lstm", "sampling"]


def usable_as_folder(name: str) -> str:
    if name == RECORDINGS or not re.fullmatch(r"[a-z0-9][a-z0-9_-]{0,127}", name):
        raise AffettoError(f"Name a system with a-z, 0-9, _ and - only, and not '{RECORDINGS}'.")
    return name


SystemName = Annotated[str, AfterValidator(usable_as_folder)]


class SystemSettings(Additions):
    builds_on: str | None = None  # an earlier system, whose trained adapters it takes, frozen
    training: AdapterTraining | None = None
    tuning: dict[str, Value] = {}  # where it differs from `styletts2.tuning`
    sampling: Sampling | None = None  # in place of the experiment's
    sweep: bool = True  # whether it speaks at strengths other than 1
    repeats: str | None = None  # a system whose figures are pooled with this one's, as a seed
    grid: dict[Section, dict[str, Annotated[list[Value], Field(min_length=1)]]] = {}
    without: list[str] = []  # rows of the grid

    @model_validator(mode="before")
    @classmethod
    def _backbones_defaults(cls, given: Any) -> Any:
        kokoro = isinstance(given, dict) and given.get("backbone") == "kokoro"
        if kokoro and isinstance(given.get("training"), dict):
            return given | {"training": KOKORO_TRAINING | given["training"]}
        return given

    @model_validator(mode="after")
    def _train_what_is_added(self) -> Self:
        if self.backbone == "styletts2":
            FineTuning.model_validate(self.tuning)
            if self.training or self.builds_on:
                raise AffettoError(
                    "StyleTTS 2 is trained whole, as tuning says. Make training and builds_on null."
                )
        elif self.tuning:
            raise AffettoError("Only StyleTTS 2 is fine-tuned. Make tuning {}.")
        elif bool(self.adapters) != bool(self.training):
            raise AffettoError(
                "A system with adapters needs a training section; one without has none."
            )
        if self.sampling and self.backbone != "matcha":
            raise AffettoError("Only Matcha-TTS has sampling settings. Make sampling null.")
        if self.training and self.training.backbone_learning_rate and self.backbone != "matcha":
            raise AffettoError("Only Matcha-TTS is updated. Make backbone_learning_rate null.")
        self.rows()
        return self

    def tuned(self, shared: FineTuning) -> FineTuning:
        return FineTuning.model_validate(dict(shared) | self.tuning)

    def rows(self) -> dict[str, SystemSettings]:
        """By the ending of each one's name, such as `step0p5_layers2`; or itself, with none."""
        axes = {(s, key): values for s, keys in self.grid.items() for key, values in keys.items()}
        if not axes and not self.without:
            return {"": self}
        rows: dict[str, SystemSettings] = {}
        for chosen in product(*axes.values()):
            values, words = self.model_dump(exclude={"grid", "without"}), []
            for (section, key), value in zip(axes, chosen, strict=True):
                values[section] = (values[section] or {}) | {key: value}
                words.append(key + _word(value))
            if (ending := "_".join(words)) in rows or len(rows) == MOST_ROWS:
                raise AffettoError(f"List each value once, in a grid of at most {MOST_ROWS} rows.")
            rows[ending] = SystemSettings.model_validate(values)
        for ending in set(self.without) - rows.keys():
            raise unknown("row", ending, rows)
        if rows.keys() == set(self.without):
            raise AffettoError("The grid is without all its rows. Remove the system.")
        return {ending: row for ending, row in rows.items() if ending not in self.without}


def named_rows(name: str, system: SystemSettings) -> dict[str, SystemSettings]:
    return {f"{name}_{ending}" if ending else name: row for ending, row in system.rows().items()}


def reseeded(
    systems: Mapping[str, SystemSettings], shift: int, tuning: FineTuning
) -> dict[str, SystemSettings]:
    """A repeat of each system that trains, or builds on one that does, with its seed raised."""
    again: dict[str, SystemSettings] = {}
    for name, system in systems.items():
        changes: dict[str, Any] = {}
        own = system.tuned(tuning)
        if system.backbone == "styletts2" and own.epochs:
            changes["tuning"] = system.tuning | {"seed": own.seed + shift}
        if system.training:
            changes["training"] = system.training.model_copy(
                update={"seed": system.training.seed + shift}
            )
        if (earlier := f"{system.builds_on}_seed{shift}") in again:
            changes["builds_on"] = earlier
        if changes:
            again[f"{name}_seed{shift}"] = system.model_copy(
                update=changes | {"repeats": system.repeats or name}
            )
    return again


def _word(value: Value) -> str:
    return str(value).lower().removesuffix(".0").replace(".", "p")
