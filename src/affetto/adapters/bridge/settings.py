from typing import Literal, Self

from pydantic import Field, PositiveFloat, PositiveInt, model_validator

from affetto.errors import AffettoError
from affetto.schema import Settings


class BridgeSettings(Settings):
    """The defaults are the authors' sizes for StyleTTS 2."""

    hidden: PositiveInt = 128  # entries of the state
    width: int = Field(default=128, gt=0, multiple_of=8)  # channels of the U-Nets
    dropout: float = Field(default=0.2, ge=0, lt=1)
    gate: float = 0.0  # γ before training; the authors' is 0.953
    time: Literal["relative", "absolute"] = "relative"  # a share of the utterance, or seconds


class CdeSettings(BridgeSettings):
    layers: PositiveInt = 1
    solver: Literal["rk4", "midpoint", "euler", "dopri5", "bosh3"] = "rk4"
    step: PositiveFloat = 1.0  # h, in phones; an adaptive solver only reports states this often
    tolerance: PositiveFloat = 1e-4  # of an adaptive solver
    interpolation: Literal["linear", "cubic"] = "linear"
    sampling: Literal["phone", "frame"] = "frame"  # the paper samples by phone
    adjoint: bool = False

    @property
    def adaptive(self) -> bool:
        return self.solver in ("dopri5", "bosh3")

    @model_validator(mode="after")
    def _finishes(self) -> Self:
        if self.step < 1e-3:
            raise AffettoError("A step below 0.001 phones would take days. Raise it.")
        return self
