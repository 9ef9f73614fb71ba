from pydantic import Field, NonNegativeFloat, PositiveInt

from affetto.backbones.styletts2.settings import Shape
from affetto.schema import Settings

BANDS = 80
RESOLUTIONS = (1024, 120, 600), (2048, 240, 1200), (512, 50, 240)  # FFT, hop and window


class FullShape(Shape):
    """The defaults are the published LibriTTS model's. A width is a first layer's channels."""

    channels: int = Field(
        default=512, gt=0, multiple_of=16
    )  # halved four times on the way to sound
    style_width: PositiveInt = 64
    diffusion_layers: PositiveInt = 3
    diffusion_heads: PositiveInt = 8
    aligner_channels: int = Field(default=256, gt=0, multiple_of=8)
    aligner_layers: PositiveInt = 6
    pitch_width: PositiveInt = 64
    discriminator_width: PositiveInt = 32
    slm_channels: PositiveInt = 13 * 768  # all of WavLM's hidden states, side by side


class StyleSampling(Settings):
    """How a style is drawn for a text, and mixed with the reference's."""

    levels: int = Field(default=5, ge=2)  # of noise
    guidance: NonNegativeFloat = 1.0  # towards the text
    acoustic: float = Field(default=0.3, ge=0, le=1)  # the drawn style's share of each half
    prosodic: float = Field(default=0.7, ge=0, le=1)
