"""A backbone with its adapters: the one forward pass that training and speaking share."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor, nn
from torch.nn.utils.rnn import pad_sequence

from affetto.adapters.control import Control
from affetto.adapters.matcha.adapter import Adapter
from affetto.adapters.settings import NONE, Additions
from affetto.backbones.matcha.flow import Field, solve
from affetto.backbones.matcha.model import Encoding, Matcha
from affetto.backbones.matcha.padding import Padding, padded_length
from affetto.backbones.replay import Replayed, replays
from affetto.registry import ADAPTERS


def frame_batch(rows: Sequence[Tensor], device: torch.device, multiple: int = 4) -> Tensor:
    """Sequences of frames, padded to the length that the decoder needs."""
    batch = pad_sequence(list(rows), batch_first=True).to(device)
    return F.pad(batch, (0, 0, 0, padded_length(batch.shape[1], multiple) - batch.shape[1]))


class Alignment(NamedTuple):
    tokens: Tensor  # (batch, frames, 1): the token that each frame belongs to
    padding: Padding

    @classmethod
    def of(cls, tokens: Sequence[np.ndarray], device: torch.device, multiple: int = 4) -> Alignment:
        index = frame_batch([torch.from_numpy(row)[:, None] for row in tokens], device, multiple)
        return cls(index, Padding.of([len(row) for row in tokens], device, multiple))

    def spread(self, values: Tensor) -> Tensor:
        """From tokens to frames. Values for a whole utterance stay as they are."""
        if values.shape[1] == 1:
            return values
        return values.gather(1, self.tokens.expand(-1, -1, values.shape[2]))


def token_of_frame(durations: np.ndarray) -> np.ndarray:
    return np.repeat(np.arange(len(durations)), durations)


class System(nn.Module):
    """Wherever `control` is None, the backbone acts alone."""

    def __init__(
        self, backbone: Matcha, additions: Additions = NONE, emotion_channels: int = 0
    ) -> None:
        super().__init__()
        self.backbone = backbone
        self._adapters: list[Adapter] = [
            ADAPTERS["matcha"].load(name)(backbone, additions, emotion_channels)
            for name in additions.adapters
        ]
        self.adapters = nn.ModuleDict(dict(zip(additions.adapters, self._adapters, strict=True)))

    def log_durations(self, encoding: Encoding, control: Control | None) -> Tensor:
        residuals = [a.log_durations(encoding, control) for a in self._adapters] if control else []
        return sum(_given(residuals), encoding.log_durations)

    def phone_states(
        self, encoding: Encoding, durations: Sequence[np.ndarray], control: Control | None
    ) -> list[Tensor]:
        """What the decoder is given for each utterance: (frames, bands)."""
        alignment = Alignment.of([token_of_frame(row) for row in durations], self.backbone.device)
        states = alignment.spread(encoding.prior).expand(-1, alignment.tokens.shape[1], -1)
        if control:
            frames = Control(*map(alignment.spread, control))
            residuals = [a.phone_states(encoding, durations, frames) for a in self._adapters]
            states = sum(_given(residuals), states)
        return [row[: own.sum()] for row, own in zip(states, durations, strict=True)]

    def field(
        self, prior: Tensor, speaker: Tensor, alignment: Alignment, control: Control | None
    ) -> Field:
        """`prior` is a batch of phone states."""
        frames = Control(*map(alignment.spread, control)) if control else None
        shifts = [adapter.speaker(frames) for adapter in self._adapters] if frames else []
        speaker = sum(_given(shifts), speaker[:, None]).expand(-1, prior.shape[1], -1)
        decoder, padding = self.backbone.decoder, alignment.padding

        def velocity(noisy: Tensor, t: Tensor) -> Tensor:
            x, time = torch.cat([noisy, prior, speaker], dim=2), decoder.embed_time(t)
            tracks = (
                [a.decoder_features(x, time, padding, frames) for a in self._adapters]
                if frames
                else []
            )
            return decoder(x, time, padding, _given(tracks))

        return velocity

    def durations(
        self, encoding: Encoding, control: Control | None, rate: np.ndarray | float
    ) -> np.ndarray:
        """Whole frames for each token of one utterance (Eq. 8), at `rate` times the speed."""
        return self.frames(encoding, control, torch.as_tensor(rate)).numpy()

    def frames(self, encoding: Encoding, control: Control | None, rate: Tensor) -> Tensor:
        whole = self.log_durations(encoding, control).flatten().exp().ceil().cpu()
        ends = (whole.double() / rate).cumsum(0).float().ceil().long()
        return ends.diff(prepend=ends.new_zeros(1))

    def generate(
        self,
        encoding: Encoding,
        durations: Sequence[np.ndarray],
        control: Control | None,
        noise: Sequence[Tensor],
        steps: int,
        solver: str = "euler",
        mixed: bool = False,
    ) -> list[Tensor]:
        """Log-mels, each (frames, bands) like its noise. With `mixed`, the decoder works in bfloat16."""
        device = self.backbone.device
        alignment = Alignment.of([token_of_frame(row) for row in durations], device)
        states = []
        # One at a time: a CDE can magnify a batch's rounding a thousandfold.
        for row, own in enumerate(durations):
            rows, tokens = slice(row, row + 1), slice(len(own))
            *by_token, speaker = encoding
            prior, log_durations, mask = (values[rows, tokens] for values in by_token)
            alone = Encoding(prior, log_durations, mask, speaker[rows])
            dial = Control(*(values[rows, tokens] for values in control)) if control else None
            states += self.phone_states(alone, [own], dial)
        field = self.field(frame_batch(states, device), encoding.speaker, alignment, control)
        field = Replayed(field) if replays(device) else field
        with torch.autocast(device.type, torch.bfloat16, enabled=mixed):
            mels = solve(field, frame_batch(noise, device), steps, solver)
        return [
            self.backbone.denormalised(mel[: len(row)])
            for mel, row in zip(mels, noise, strict=True)
        ]


def _given[Residual](residuals: Sequence[Residual | None]) -> list[Residual]:
    return [residual for residual in residuals if residual is not None]
