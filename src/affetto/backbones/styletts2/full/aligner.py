"""The text aligner: a recogniser whose attention says when each token is spoken."""

from collections.abc import Sequence

import scipy.fft
import torch
import torch.nn.functional as F
from torch import Tensor, nn
from torch.nn.utils.rnn import pad_sequence

from affetto.backbones.layers import Conv, group_norm
from affetto.backbones.styletts2.full.settings import BANDS, FullShape
from affetto.backbones.styletts2.settings import DROPOUT

CEPSTRA, LOCATION_FILTERS, LOCATION_KERNEL = 40, 32, 63
START, UNKNOWN, HIDDEN_SHARE = 1, 3, 0.1  # token ids, and how many tokens training hides


class Residual(nn.Module):
    def __init__(self, channels: int, dilation: int) -> None:
        super().__init__()
        self.first, self.second = (Conv(channels, channels, 3, dilation=d) for d in (dilation, 1))
        self.norm, self.dropout = nn.GroupNorm(8, channels), nn.Dropout(DROPOUT)

    def forward(self, x: Tensor) -> Tensor:
        hidden = self.dropout(group_norm(self.first(x).relu(), self.norm, None))
        return x + self.dropout(self.second(hidden).relu())


class Listener(nn.Module):
    """A state for each frame. Its norms span a whole clip, so it takes no padding."""

    cosines: Tensor

    def __init__(self, channels: int, layers: int) -> None:
        super().__init__()
        cosines = scipy.fft.dct(torch.eye(BANDS, device="cpu").numpy(), norm="ortho")
        self.register_buffer("cosines", torch.tensor(cosines[:, :CEPSTRA]))
        self.first, self.head = Conv(CEPSTRA, channels, 7, 2), Conv(channels, channels // 2, 1)
        self.blocks = nn.ModuleList(
            nn.Sequential(*(Residual(channels, d) for d in (1, 3, 9))) for _ in range(layers)
        )
        self.norms = nn.ModuleList(nn.GroupNorm(1, channels) for _ in range(layers))

    def forward(self, mel: Tensor) -> Tensor:
        x = self.first(mel @ self.cosines)
        for block, norm in zip(self.blocks, self.norms, strict=True):
            x = group_norm(block(x), norm, None)  # type: ignore[arg-type]
        return self.head(x)


class Aligner(nn.Module):
    def __init__(self, shape: FullShape) -> None:
        super().__init__()
        channels, embedding = shape.aligner_channels // 2, 2 * shape.aligner_channels
        self.listener = Listener(shape.aligner_channels, shape.aligner_layers)
        self.embedding = nn.Embedding(shape.symbols, embedding)
        self.cell = nn.LSTMCell(embedding + channels, channels)
        self.query, self.key = (nn.Linear(channels, channels, bias=False) for _ in range(2))
        self.location = Conv(2, LOCATION_FILTERS, LOCATION_KERNEL, bias=False)
        self.location_head = nn.Linear(LOCATION_FILTERS, channels, bias=False)
        self.score = nn.Linear(channels, 1, bias=False)
        self.mix, self.head = nn.Linear(2 * channels, channels), nn.Linear(channels, shape.symbols)

    def forward(
        self, mels: Sequence[Tensor], tokens: Sequence[Tensor]
    ) -> list[tuple[Tensor, Tensor]]:
        """For each clip: its guess at each token, and a (tokens, frames) soft alignment."""
        heard = [self.listener(mel[None])[0] for mel in mels]
        given = pad_sequence(list(tokens), batch_first=True)
        if self.training:
            given = given.where((torch.rand(given.shape) >= HIDDEN_SHARE).to(given.device), UNKNOWN)
        states, attention = self._read(heard, self.embedding(F.pad(given, (1, 0), value=START)))
        logits = self.head(F.dropout(self.mix(states).tanh(), 0.5, self.training))
        # A step guesses the token after the one that it is given, and attends to the one given.
        return [
            (logits[row, : len(own)], attention[row, 1 : len(own) + 1, : len(heard[row])])
            for row, own in enumerate(tokens)
        ]

    def _read(self, heard: list[Tensor], given: Tensor) -> tuple[Tensor, Tensor]:
        """Location-sensitive attention, which sees where it last looked and all that it has."""
        memory = pad_sequence(heard, batch_first=True)
        padding = pad_sequence([row.new_zeros(len(row), 1) for row in heard], True, -torch.inf)
        keys, context = self.key(memory), torch.zeros_like(memory[:, 0])
        weights = so_far = torch.zeros_like(padding, dtype=torch.float32)
        state, states, attention = None, [], []
        for token in given.unbind(1):
            state = self.cell(torch.cat([token, context], dim=1), state)
            where = self.location_head(self.location(torch.cat([weights, so_far], dim=2)))
            scores = self.score((self.query(state[0]).unsqueeze(1) + where + keys).tanh())
            weights = (scores + padding).float().softmax(1)
            so_far, context = so_far + weights, (weights.mT @ memory).squeeze(1)
            states.append(torch.cat([state[0], context], dim=1))
            attention.append(weights.squeeze(2))
        return torch.stack(states, dim=1), torch.stack(attention, dim=1)
