"""The whole acoustic model, and its file."""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple, Self

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.utils.rnn import pad_sequence

from affetto.backbones.matcha.decoder import Decoder
from affetto.backbones.matcha.encoder import DurationPredictor, TextEncoder
from affetto.backbones.matcha.settings import MatchaConfig
from affetto.weights import assign, read_weights, write_weights


class Encoding(NamedTuple):
    prior: Tensor  # (batch, tokens, bands): μ_x, the phone states
    log_durations: Tensor  # (batch, tokens, 1)
    mask: Tensor  # (batch, tokens, 1), boolean
    speaker: Tensor  # (batch, channels)

    @classmethod
    def join(cls, singles: Sequence[Encoding]) -> Encoding:
        """A batch from encodings of one utterance each."""
        fields = zip(*singles, strict=True)
        return cls(
            *(pad_sequence([value[0] for value in field], batch_first=True) for field in fields)
        )


class Matcha(nn.Module):
    def __init__(self, config: MatchaConfig) -> None:
        super().__init__()
        self.config = config
        shape = config.architecture
        self.speakers = nn.Parameter(torch.randn(len(config.speakers), shape.speaker_channels))
        self.encoder = TextEncoder(shape, config.mel.bands)
        self.durations = DurationPredictor(shape)
        self.decoder = Decoder(shape, config.mel.bands)

    @classmethod
    def load(cls, path: Path) -> Self:
        tensors, config = read_weights(path)
        model = cls(MatchaConfig.model_validate(config))
        assign(model, tensors, path)
        return model.eval()

    def save(self, path: Path) -> None:
        write_weights(path, self.state_dict(), self.config.model_dump())

    @property
    def device(self) -> torch.device:
        return self.speakers.device

    def encode(
        self, tokens: Sequence[np.ndarray], speaker: Tensor, fit_tempo: bool = False
    ) -> Encoding:
        """With `fit_tempo`, a loss on durations reaches the speaker vector; as published, it does not."""
        ids = pad_sequence([torch.from_numpy(row) for row in tokens], True, -1).to(self.device)
        mask = (ids >= 0).unsqueeze(2)
        prior, hidden = self.encoder(ids.clamp_min(0), mask, speaker)
        log_durations = self.durations(hidden if fit_tempo else hidden.detach(), mask)
        return Encoding(prior.float(), log_durations.float(), mask, speaker)

    def normalised(self, log_mel: np.ndarray) -> np.ndarray:
        return (log_mel.astype("float32") - self.config.mel_mean) / self.config.mel_std

    def denormalised(self, mel: Tensor) -> Tensor:
        return mel * self.config.mel_std + self.config.mel_mean

    def add_speakers(self, names: Sequence[str], vectors: Tensor) -> None:
        self.config = self.config.model_copy(update={"speakers": [*self.config.speakers, *names]})
        self.speakers = nn.Parameter(torch.cat([self.speakers, vectors]).detach())
