from typing import Annotated, Literal, Self

from pydantic import (
    AfterValidator,
    Field,
    NonNegativeInt,
    PositiveFloat,
    PositiveInt,
    model_validator,
)

from affetto.audio.settings import CONTAINERS, LIBSNDFILE_SUFFIXES, UNSUPPORTED_SUFFIXES
from affetto.errors import AffettoError
from affetto.registry import READERS
from affetto.schema import Settings

AUDIO_SUFFIXES = (*LIBSNDFILE_SUFFIXES, *CONTAINERS, *UNSUPPORTED_SUFFIXES)
WHISPER_BASE = "openai/whisper-base@e37978b90ca9030d5170a5c07aadb050351a65bb"
CorpusName = Annotated[str, AfterValidator(READERS.known)]


class Sample(Settings):
    speakers: PositiveInt
    sentences: PositiveInt  # of each speaker


class CorpusSettings(Settings):
    name: CorpusName = "demo"
    speakers: list[str] | None = None  # null takes them all
    emotions: list[str] | None = None
    sample: Sample | None = None
    max_left_out: float = Field(default=0.05, ge=0, le=1)  # losing a larger share stops the run
    transcriber: str = WHISPER_BASE  # for one's own recordings that have no text


class RenderSettings(Settings):
    model: str = "rhasspy/piper-voices@787e2bde51f316fdd6727dbe37b765f37c766413"
    voice: str = "en/en_US/ljspeech/medium/en_US-ljspeech-medium.onnx"
    sentences: PositiveInt = 80
    takes: PositiveInt = 1
    seed: NonNegativeInt = 0

    @property
    def files(self) -> list[str]:
        return [self.voice, f"{self.voice}.json"]


class SplitSettings(Settings):
    """Numbers of sentences, each with all its takes; of utterances; or the most clips of each
    emotion. The rest are for training."""

    by: Literal["sentence", "utterance", "emotion", "speaker"] = "sentence"
    test: PositiveInt = 12
    validation: PositiveInt = 3
    judge: NonNegativeInt = 15
    reference: NonNegativeInt = 0  # sentences that show StyleTTS 2 how to speak the test split
    minutes: PositiveFloat | None = None  # the most of each speaker to train on
    lists: dict[
        Literal["test", "validation", "judge"], str
    ] = {}  # of clips, in place of drawing them
    speakers: dict[Literal["test", "validation", "judge"], list[str]] = {}  # in place of numbers
    seed: NonNegativeInt = 0

    @model_validator(mode="after")
    def _speakers_whole(self) -> Self:
        if (self.by == "speaker") != ({"test", "validation"} <= self.speakers.keys()) or (
            self.speakers and self.by != "speaker"
        ):
            raise AffettoError(
                "Set by to speaker and name speakers for test and validation, or do neither."
            )
        return self

    @model_validator(mode="after")
    def _references_by_sentence(self) -> Self:
        if self.reference and self.by != "sentence":
            raise AffettoError("Reference clips need a split by sentence. Set reference to 0.")
        return self

    @model_validator(mode="after")
    def _lists_whole(self) -> Self:
        wanted = {"test", "validation", "judge"} - (set() if self.judge else {"judge"})
        if self.lists and (self.by != "utterance" or self.lists.keys() != wanted):
            raise AffettoError(
                f"With lists, set by to utterance, and give one each for {', '.join(sorted(wanted))}."
            )
        return self
