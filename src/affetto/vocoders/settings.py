from typing import Annotated, Self

from pydantic import AfterValidator, NonNegativeFloat, PositiveInt, model_validator

from affetto.errors import AffettoError
from affetto.registry import VOCODERS
from affetto.schema import Settings


class VocoderSettings(Settings):
    name: Annotated[str, AfterValidator(VOCODERS.known)] = "griffin_lim"
    iterations: PositiveInt = 32  # Griffin-Lim's
    weights: str | None = None  # HiFi-GAN's generator checkpoint
    denoise: NonNegativeFloat = 0.00025  # HiFi-GAN's

    @model_validator(mode="after")
    def _weights_where_needed(self) -> Self:
        if (self.name == "hifigan") != (self.weights is not None):
            raise AffettoError(
                "Set weights to a generator checkpoint for hifigan, and to null otherwise."
            )
        return self
