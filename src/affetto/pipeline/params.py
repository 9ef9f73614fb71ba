"""`params.yaml`: every value that can change a result."""

from typing import Annotated, Self

from pydantic import AfterValidator, Field, NonNegativeInt, PositiveInt, model_validator

from affetto.adapters.settings import NONE, Additions
from affetto.align.settings import AlignSettings
from affetto.audio.settings import MelSettings
from affetto.backbones.styletts2.full.settings import FullShape, StyleSampling
from affetto.backbones.styletts2.settings import Published
from affetto.corpus.settings import CorpusSettings, RenderSettings, SplitSettings
from affetto.emotion.settings import EmbedderSettings
from affetto.errors import AffettoError, unknown
from affetto.pipeline.systems import SystemName, SystemSettings, named_rows, reseeded
from affetto.report.settings import TableName
from affetto.schema import Precision, Settings
from affetto.scoring.settings import (
    F5,
    CalibrationSettings,
    F5Settings,
    JudgeSettings,
    MapSettings,
    ScoringSettings,
    SynthesisSettings,
)
from affetto.training.settings import Adaptation, Pretraining, StyleFitting
from affetto.training.styletts2.settings import FineTuning
from affetto.vocoders.settings import VocoderSettings
from affetto.voice.settings import Sampling

FORMAT = 1


def _readable(version: int) -> int:
    if version > FORMAT:
        raise AffettoError(f"This file is of format {version}. Upgrade Affetto to read it.")
    return version


class MatchaSettings(Settings):
    weights: str | None = (
        "starter"  # or published ones, or a file's path; null to train from nothing
    )
    pretrain: Pretraining | None = None
    adapt: Adaptation = Adaptation()

    @model_validator(mode="after")
    def _one_origin(self) -> Self:
        if (self.weights is None) == (self.pretrain is None):
            raise AffettoError("Set one of weights and pretrain, and make the other null.")
        return self


class KokoroSettings(Published):
    start: str | None = "starter"  # or the path of a voice's styles or a voice file; null for zero
    clips: PositiveInt | None = 40  # of each speaker and emotion that it learns from; null for all
    rounds: PositiveInt = 1  # of aligning, then fitting
    adapt: StyleFitting = StyleFitting()


class StyleTts2Settings(Settings):
    weights: str | None = "styletts2_libritts"  # or a checkpoint's path; null for random ones
    aligner: str | None = None  # each utility model, in place of the checkpoint's own
    pitch_extractor: str | None = None
    bert: str | None = None
    shape: FullShape = FullShape()
    slm: str = "microsoft/wavlm-base-plus@4c66d4806a428f2e922ccfa1a962776e232d487b"
    tuning: FineTuning = FineTuning()
    diffusion: StyleSampling = StyleSampling()


class ShareSettings(Settings):
    """What git and DVC may take from this machine."""

    corpus_audio: bool = False
    listening_tests: bool = False  # with listeners' ids and comments, and the audio that they heard


class Params(Settings):
    format: Annotated[int, AfterValidator(_readable)] = FORMAT
    experiment: str = "custom"
    precision: Precision = "auto"
    speaking_precision: Precision = "auto"
    shard_size: PositiveInt = 4000  # audio files
    corpus: CorpusSettings = CorpusSettings()
    render: RenderSettings = RenderSettings()
    mel: MelSettings = MelSettings()
    split: SplitSettings = SplitSettings()
    align: AlignSettings = AlignSettings()
    embedder: EmbedderSettings = EmbedderSettings()
    matcha: MatchaSettings = MatchaSettings()
    kokoro: KokoroSettings = KokoroSettings()
    styletts2: StyleTts2Settings = StyleTts2Settings()
    systems: dict[SystemName, SystemSettings] = Field(min_length=1)
    seeds: int = Field(default=1, ge=1, le=100)  # how often each system is trained
    outside: dict[SystemName, str] = {}  # other systems' folders of audio
    f5: F5Settings | None = None
    vocoder: VocoderSettings = VocoderSettings()
    sampling: Sampling = Sampling()
    calibration: CalibrationSettings | None = None
    synthesis: SynthesisSettings = SynthesisSettings()
    judge: JudgeSettings = JudgeSettings()
    scoring: ScoringSettings = ScoringSettings()
    maps: MapSettings | None = None
    timed_clips: NonNegativeInt = 0  # that each voice speaks alone, against the clock
    tables: list[TableName] = []  # of a paper, to lay the results out as
    departures: list[str] = []  # from the paper that the experiment follows, for the report
    share: ShareSettings = ShareSettings()

    @model_validator(mode="after")
    def _judge_has_clips(self) -> Self:
        if (
            "emotion" in self.scoring.metrics
            and self.judge.split == "judge"
            and not self.split.judge
            and self.split.by != "emotion"
        ):
            raise AffettoError("The emotion metric needs a judge. Raise split.judge above 0.")
        return self

    @model_validator(mode="after")
    def _name_systems_that_exist(self) -> Self:
        if self.expanded() is not self:  # which is checked in its place
            return self
        names = list(self.systems)
        for number, (name, system) in enumerate(self.systems.items()):
            if system.builds_on is not None and system.builds_on not in names[:number]:
                raise AffettoError(
                    f"{name} builds on '{system.builds_on}'. Name a system above it."
                )
            if system.builds_on and self.systems[system.builds_on].backbone != system.backbone:
                raise AffettoError(f"{name} builds on a system with another backbone.")
            if twice := set(system.adapters) & set(self.additions(system.builds_on).adapters):
                raise AffettoError(f"{name} has {min(twice)} by builds_on. List only new adapters.")
            self.additions(name)
        first = [name for name in names if name not in self.repeats]
        for name in set(self.repeats.values()) - set(first):
            raise unknown("system to repeat", name, first)
        if len({*names, *self.outsiders}) < len(names) + len(self.outsiders):
            raise AffettoError("An outside system has the name of another. Rename it.")
        named = {
            "scoring.baseline": self.scoring.baseline,
            "maps.system": self.maps and self.maps.system,
        }
        for key, chosen in named.items():
            if chosen not in (None, *first, *self.outsiders):
                raise unknown(key, str(chosen), [*first, *self.outsiders])
        if self.maps and not self.maps.emotion and "emotion" not in self.scoring.metrics:
            raise AffettoError("The maps need a judge. Add emotion to scoring.metrics.")
        return self

    def expanded(self) -> Params:
        """With each grid's rows, and each further seed, as systems of their own."""
        rows = [row for entry in self.systems.items() for row in named_rows(*entry).items()]
        once = dict(rows)
        rows += [
            r
            for n in range(1, self.seeds)
            for r in reseeded(once, n, self.styletts2.tuning).items()
        ]
        if len(dict(rows)) < len(rows):
            raise AffettoError("A system has the name of a grid's row, or of a seed's. Rename it.")
        if dict(rows) == self.systems:
            return self
        return Params.model_validate(dict(self) | {"systems": dict(rows), "seeds": 1})

    @property
    def outsiders(self) -> list[str]:
        return [*self.outside, *[F5] * bool(self.f5)]

    @property
    def repeats(self) -> dict[str, str]:
        return {name: system.repeats for name, system in self.systems.items() if system.repeats}

    def tuning(self, name: str) -> FineTuning:
        return self.systems[name].tuned(self.styletts2.tuning)

    def additions(self, name: str | None) -> Additions:
        """All of a system's adapters, with those that it builds on."""
        if name is None:
            return NONE
        return self.systems[name].over(self.additions(self.systems[name].builds_on))

    @property
    def bases(self) -> dict[str, str]:
        """For each system, the first with its backbone and no adapters, if there is one."""
        plain = [name for name in reversed(self.systems) if not self.additions(name).adapters]
        first = {self.systems[name].backbone: name for name in plain}
        return {n: first[s.backbone] for n, s in self.systems.items() if s.backbone in first}
