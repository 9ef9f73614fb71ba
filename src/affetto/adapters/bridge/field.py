"""The vector field of a stack of CDEs (Eq. 9). Both solvers use this one definition."""

import numpy as np
import torch
from torch import Tensor, nn

from affetto.adapters.bridge.settings import CdeSettings
from affetto.adapters.bridge.unet import Mask, UNet

Dropout = list[list[Mask]]  # by layer, then block


class VectorField(nn.Module):
    """Each layer's U-Net slides along its state, and gives a row of its matrix at each entry.

    The matrix is never formed: the head is linear, so it is applied to the control instead.
    """

    def __init__(self, channels: int, settings: CdeSettings) -> None:
        super().__init__()
        self.hidden = settings.hidden
        controls = [channels] + [settings.hidden] * (settings.layers - 1)
        self.layers = nn.ModuleList(UNet(1, c, settings.width, settings.dropout) for c in controls)

    def dropout(self, batch: int) -> Dropout:
        """Drawn once for a solve. Drawn at each evaluation, it would leave no equation to solve."""
        return [layer.masks(np.full(batch, self.hidden)) for layer in self._unets]

    def drive(self, change: Tensor, layer: int = 0) -> Tensor:
        """A change in a layer's control, through its head: (..., width + 1), the bias last."""
        head = self._unets[layer].head
        return torch.cat([change @ head.weight, (change @ head.bias).unsqueeze(-1)], dim=-1)

    def forward(self, state: Tensor, drive: Tensor, dropout: Dropout) -> Tensor:
        """F(Z) dX for (batch, layers × hidden) states, where `drive` is of dX."""
        changes: list[Tensor] = []
        for layer, own in enumerate(state.split(self.hidden, dim=1)):
            if changes:
                drive = self.drive(changes[-1], layer)
            features = self._unets[layer].features(own.T.unsqueeze(2), dropout[layer])
            changes.append(((features * drive[:, :-1]).sum(2) + drive[:, -1]).T)
        return torch.cat(changes, dim=1)

    @property
    def _unets(self) -> list[UNet]:
        return list(self.layers)  # type: ignore[arg-type]


def of_rows(dropout: Dropout, rows: slice) -> Dropout:
    return [
        [Mask(*(t if t is None else t[:, rows] for t in mask)) for mask in masks]
        for masks in dropout
    ]
