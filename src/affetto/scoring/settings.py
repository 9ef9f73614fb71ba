from typing import Annotated, Literal, Self

from pydantic import (
    AfterValidator,
    Field,
    NonNegativeFloat,
    NonNegativeInt,
    PositiveFloat,
    PositiveInt,
    model_validator,
)

from affetto.corpus.settings import WHISPER_BASE
from affetto.emotion.settings import EmbedderSettings
from affetto.errors import AffettoError
from affetto.registry import JUDGES, METRICS, SPEAKER_ENCODERS
from affetto.schema import Settings
from affetto.training.settings import Training

RECORDINGS = "recordings"  # the system name under which the corpus's own test clips are scored
RESEMBLYZER = "resemblyzer==0.1.4"
ECAPA_FILE, VOCOS_FILES = "embedding_model.ckpt", ("config.yaml", "pytorch_model.bin")
F5 = "f5_tts"  # its system name
MetricName = Annotated[str, AfterValidator(METRICS.known)]


class SynthesisSettings(Settings):
    strengths: list[Annotated[float, Field(ge=0, le=3)]] = [0.0, 0.5, 1.0, 1.5]  # and always 1
    neutral: bool = False  # whether the test split's neutral clips are spoken too
    free_sentences: int = Field(default=50, ge=0, le=50)
    seed: NonNegativeInt = 0


class JudgeSettings(Settings):
    name: Annotated[str, AfterValidator(JUDGES.known)] = "linear"
    model: str = WHISPER_BASE
    split: Literal["judge", "train", "validation"] = "judge"  # that it learns from
    neutral: bool = True  # whether it learns, and may answer, neutral
    copies: NonNegativeInt = 4  # augmented, of each clip; 0 for the clip as recorded
    layer: NonNegativeInt = 0  # the linear judge's; 0 is the convolutional front end
    c: PositiveFloat = 0.1  # the logistic regressions' inverse regularisation
    training: Training | None = None
    seed: NonNegativeInt = 0

    @model_validator(mode="after")
    def _train_what_is_tuned(self) -> Self:
        if (self.name == "wavlm") != bool(self.training):
            raise AffettoError("The wavlm judge needs a training section; the linear one has none.")
        return self


class SpeakerSettings(Settings):
    name: Annotated[str, AfterValidator(SPEAKER_ENCODERS.known)] = "resemblyzer"
    model: str = RESEMBLYZER
    references: PositiveInt = 20  # neutral training clips of each speaker

    @model_validator(mode="after")
    def _model_of_its_kind(self) -> Self:
        if (self.name == "resemblyzer") != (self.model == RESEMBLYZER):
            raise AffettoError(f"Set model to {RESEMBLYZER} for resemblyzer, and for no other.")
        return self


class ScoringSettings(Settings):
    metrics: list[MetricName] = Field(
        default=["emotion", "emotion_cosine", "speaker_similarity", "wer"], min_length=1
    )
    sweep_metrics: list[MetricName] = ["emotion", "speaker_similarity"]  # scored where α is not 1
    recogniser: str = WHISPER_BASE
    thinning: PositiveInt | None = None  # of its padding; null is 4 for whisper-base, and else 1
    speaker: SpeakerSettings = SpeakerSettings()
    cosine: Literal["relative", "absolute"] = "relative"  # to the neutral anchor, or not
    baseline: str | None = None  # that the others are compared with; null for the first base system
    validation_draws: NonNegativeInt = 0  # of noise, for each validation clip's losses; 0 for none
    bootstrap: int = Field(default=2000, ge=100, le=100_000)
    seed: NonNegativeInt = 0


class MapSettings(Settings):
    system: str = "matcha_dtrf"
    speaker: SpeakerSettings = SpeakerSettings()
    emotion: EmbedderSettings | None = None  # an emotion2vec+ model; null for the judge
    vad: dict[str, tuple[float, float, float]] = {
        "neutral": (0, 0, 0),
        "angry": (-0.51, 0.59, 0.25),
        "disgusted": (-0.60, 0.35, 0.11),
        "fearful": (-0.64, 0.60, -0.43),
        "happy": (0.81, 0.51, 0.46),
        "sad": (-0.63, -0.27, -0.33),
        "surprise": (0.40, 0.67, -0.13),
        "surprised": (0.40, 0.67, -0.13),
    }
    vad_source: str = "Russell and Mehrabian (1977), Evidence for a three-factor theory of emotions"

    @model_validator(mode="after")
    def _model_that_classifies(self) -> Self:
        if self.emotion and self.emotion.name != "emotion2vec":
            raise AffettoError("Name an emotion2vec+ model in emotion, or make it null.")
        return self


class F5Settings(Settings):
    architecture: str = Field(default="F5TTS_v1_Base", pattern=r"^\w+$")
    model: str = "SWivid/F5-TTS"
    file: str = "F5TTS_v1_Base/model_1250000.safetensors"
    vocoder: str = "charactr/vocos-mel-24khz"
    steps: PositiveInt = 32
    seed: NonNegativeInt = 0


class CalibrationSettings(Settings):
    strengths: list[Annotated[float, Field(gt=0, le=3)]] = Field(
        default=[0.5, 1.0, 1.25, 1.5], min_length=1
    )
    clips: PositiveInt = 4  # spoken at each strength
    word_errors: NonNegativeFloat = 0.15  # the most that WER may rise
    likeness: float = 0.7  # the least cosine to the same speaker's neutral speech
