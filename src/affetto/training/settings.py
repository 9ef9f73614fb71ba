from typing import Literal

from pydantic import Field, NonNegativeFloat, NonNegativeInt, PositiveFloat, PositiveInt

from affetto.backbones.matcha.settings import Architecture
from affetto.corpus.settings import CorpusName
from affetto.schema import Settings


class Training(Settings):
    steps: NonNegativeInt = 300
    batch_size: PositiveInt = 8
    segment_frames: PositiveInt | None = 128  # the decoder sees a random crop; null for whole clips
    learning_rate: PositiveFloat = 1e-3
    warmup_steps: NonNegativeInt = 20
    decay_share: float = Field(default=0.5, ge=0, le=1)  # the rate falls to 0 over these last steps
    weight_decay: NonNegativeFloat = 0.0
    clip_norm: PositiveFloat | None = 1.0
    validate_every: PositiveInt = 100
    keep: Literal["best", "last"] = "best"  # by validation loss
    seed: NonNegativeInt = 0


class Pretraining(Training):
    architecture: Architecture = Architecture()


class Adaptation(Training):
    speaker_learning_rate: PositiveFloat = 1e-2
    fit_tempo: bool = True  # the duration loss trains the new speaker rows too
    replay: CorpusName | None = None  # a corpus of the backbone's own speakers
    replay_speakers: list[str] | None = None  # null takes them all
    replay_share: float = Field(default=0.5, gt=0, lt=1)


class AdapterTraining(Training):
    # On a small corpus the duration adapter overfits long before the acoustic one has learnt.
    duration_learning_rate: PositiveFloat = 1e-4
    # wav2vec 2.0's emotions lie about 0.4 from its anchor: too faint an input for a short run.
    embedding_gain: PositiveFloat = 15.0
    # How often a clip is paired with its emotion's mean embedding, which is what speaking uses.
    mean_embedding_share: float = Field(default=0.8, ge=0, le=1)
    anchored: bool = True  # false gives absolute embeddings: the paper's third ablation
    backbone_learning_rate: PositiveFloat | None = None  # null keeps it frozen


class StyleFitting(Training):
    """Steps are counted for each speaker, in each round."""

    steps: NonNegativeInt = 40
    batch_size: PositiveInt = 2
    segment_frames: PositiveInt | None = 80
    learning_rate: PositiveFloat = 0.025
    warmup_steps: NonNegativeInt = 0
    clip_norm: PositiveFloat | None = None
    keep: Literal["best", "last"] = "last"


# Kokoro's tracks are few numbers, and learn in few steps. A frame is 25 ms there.
KOKORO_TRAINING = {
    "steps": 200,
    "segment_frames": 80,
    "learning_rate": 0.02,
    "duration_learning_rate": 0.02,
    "warmup_steps": 0,
    "decay_share": 0.7,
    "clip_norm": None,
    "validate_every": 1000,
    "keep": "last",
    "mean_embedding_share": 1.0,
}
