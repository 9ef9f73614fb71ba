from pydantic import Field, PositiveInt

from affetto.schema import Settings

SAMPLE_RATE = 24_000
FRAME = 600  # samples in a unit of duration
HOP = FRAME // 2  # samples between values of pitch and energy
DROPOUT = 0.2  # of the text encoder and the predictor, in fine-tuning
VOICED_HZ = 50  # a lower pitch is on its way to 0, which stands for no voicing


class Shape(Settings):
    """The defaults are Kokoro-82M's."""

    symbols: PositiveInt = 178
    bert_channels: PositiveInt = 768
    bert_inner: PositiveInt = 2048
    bert_heads: PositiveInt = 12
    bert_layers: PositiveInt = 12
    channels: PositiveInt = 512
    style: PositiveInt = 128  # of each half: the acoustic one, then the prosodic one
    decoder_channels: PositiveInt = 1024
    kernels: list[PositiveInt] = [3, 7, 11]


class Published(Settings):
    """Where Kokoro's weights are."""

    model: str = "onnx-community/Kokoro-82M-v1.0-ONNX@1939ad2a8e416c0acfeecc08a694d14ef25f2231"
    file: str = "onnx/model.onnx"
    shape: Shape = Shape()


class Pinned(Published):
    sha256: str = Field(pattern="^[0-9a-f]{64}$")  # of the file
