"""The CDE paper's design on plain torch modules and torchcde: the baseline, and an oracle."""

import torch
import torch.nn.functional as F
import torchcde
from torch import nn


class Block(nn.Module):
    def __init__(self, inputs, outputs, dropout):
        super().__init__()
        self.conv, self.norm = nn.Conv1d(inputs, outputs, 3, padding=1), nn.GroupNorm(8, outputs)
        self.dropout = nn.Dropout(dropout)

    def forward(self, x, mask):
        return mask * self.dropout(F.mish(self.norm(self.conv(mask * x))))


class UNet(nn.Module):
    def __init__(self, inputs, outputs, width, dropout):
        super().__init__()
        self.first, self.down = Block(inputs, width, dropout), nn.Conv1d(width, width, 3, 2, 1)
        self.middle = nn.ModuleList(Block(width, width, dropout) for _ in range(2))
        self.up, self.last = (
            nn.ConvTranspose1d(width, width, 4, 2, 1),
            Block(2 * width, width, dropout),
        )
        self.head = nn.Linear(width, outputs)

    def forward(self, x, mask):
        skip = self.first(x, mask)
        x = self.down(skip)
        for block in self.middle:
            x = block(x, mask[..., ::2])
        if (x := self.up(x)).shape != skip.shape:
            x = F.interpolate(x, skip.shape[2])
        x = self.last(torch.cat([skip, x], dim=1), mask)
        return mask * F.conv1d(x, self.head.weight[..., None], self.head.bias)


class Field(nn.Module):
    """Eq. 9's matrix."""

    def __init__(self, channels, settings):
        super().__init__()
        controls = [channels] + [settings.hidden] * (settings.layers - 1)
        self.layers = nn.ModuleList(UNet(1, c, settings.width, settings.dropout) for c in controls)

    def forward(self, _, state):
        matrices = []
        for layer, own in zip(self.layers, state[:, None].chunk(len(self.layers), 2), strict=True):
            matrix = layer(own, torch.ones_like(own)).mT
            matrices.append(matrix @ matrices[-1] if matrices else matrix)
        return torch.cat(matrices, dim=1)


class PeerCde(nn.Module):
    """As `published`, it uses the adjoint, and a step on a knot reads the segment before."""

    def __init__(self, channels, settings, published=True):
        super().__init__()
        self.settings, self.published, hidden = settings, published, settings.hidden
        self.initial = nn.LSTM(channels + 1, hidden, batch_first=True)
        self.lifts = nn.ModuleList(
            nn.Sequential(nn.Linear(hidden, hidden), nn.SiLU(), nn.Linear(hidden, hidden))
            for _ in range(settings.layers - 1)
        )
        self.field = Field(channels + 1, settings)
        self.readout = UNet(hidden, channels, settings.width, settings.dropout)
        self.gate = nn.Parameter(torch.tensor(0.953))

    def hidden_states(self, states, durations):
        rows = []
        for row, frames in zip(states, durations, strict=True):
            frames = row.new_tensor(frames).clamp_min(1e-3)
            starts = (frames.cumsum(0) - frames) / frames.sum()
            rows.append(torch.column_stack([row[: len(frames)], starts]))
        backwards = nn.utils.rnn.pack_sequence([row.flip(0) for row in rows], enforce_sorted=False)
        start = [self.initial(backwards)[1][0][0]]
        for lift in self.lifts:
            start.append(lift(start[-1]))
        longest = max(map(len, rows))
        path = torch.stack([row[torch.arange(longest).clamp_max(len(row) - 1)] for row in rows])
        control = torchcde.LinearInterpolation(path)
        adjoint = {"adjoint_params": (*self.field.parameters(), path)} if self.published else {}
        solved = torchcde.cdeint(
            control,
            self.field,
            torch.cat(start, dim=1),
            control.grid_points,
            adjoint=self.published,
            method=self.settings.solver,
            options={"step_size": self.settings.step, "perturb": not self.published},
            **adjoint,
        )
        return solved[..., -self.settings.hidden :]

    def forward(self, states, durations):
        """The residual for each phone."""
        hidden = self.hidden_states(states, durations)
        lengths = hidden.new_tensor([len(row) for row in durations])[:, None, None]
        mask = torch.arange(hidden.shape[1], device=hidden.device) < lengths
        return self.gate * self.readout(hidden.mT, mask.to(hidden.dtype)).mT
