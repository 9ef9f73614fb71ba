from typing import Literal

from pydantic import Field, NonNegativeFloat, NonNegativeInt, PositiveFloat, PositiveInt

from affetto.schema import Settings

FEWEST_FRAMES = 33  # that the style encoders can take
VALIDATED = "mel", "duration", "pitch"
WEIGHTS = {"mel": 5.0, "lasting": 20.0, "pitch": 0.1, "monotonic": 10.0}  # the others' are 1


class FineTuning(Settings):
    """The defaults are the CDE paper's. Epochs are counted from 1."""

    epochs: NonNegativeInt = 5
    diffusion_from: PositiveInt = 2
    adversarial_from: PositiveInt = 4
    steps_per_epoch: PositiveInt | None = None  # null for every clip once
    batch_size: PositiveInt = 6
    adversarial_batch_size: PositiveInt = 4
    clips_per_pass: PositiveInt | None = None  # fewer than a batch accumulates gradients
    checkpointing: bool = False
    context: int = Field(default=175, ge=2 * FEWEST_FRAMES)  # mel frames that the decoder sees
    adversarial_context: int = Field(default=500, ge=2 * FEWEST_FRAMES)
    slm_discriminator_every: PositiveInt = 10
    learning_rate: PositiveFloat = 1e-4
    bert_learning_rate: PositiveFloat = 1e-5
    beta1: float = Field(default=0.0, ge=0, lt=1)
    bridge_beta1: float = Field(default=0.9, ge=0, lt=1)
    weight_decay: NonNegativeFloat = 1e-4
    validate_every: PositiveInt = 500
    keep: Literal["best", "last"] = "last"
    seed: NonNegativeInt = 0
