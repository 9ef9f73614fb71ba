from typing import Annotated

from pydantic import AfterValidator, Field, PositiveInt

from affetto.registry import EMBEDDERS
from affetto.schema import Settings


class EmbedderSettings(Settings):
    name: Annotated[str, AfterValidator(EMBEDDERS.known)] = "wav2vec2"
    model: str = "facebook/wav2vec2-base-960h@22aad52d435eb6dbaf354bdad9b0da84ce7d6156"
    layers: list[PositiveInt] = Field(default=[4, 5, 6], min_length=1)  # wav2vec2's, averaged
