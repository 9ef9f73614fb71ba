"""Optimal-transport conditional flow matching: its loss and its solvers."""

from collections.abc import Callable

import torch
from torch import Tensor

from affetto.backbones.matcha.padding import Padding

SIGMA_MIN = 1e-4
Field = Callable[[Tensor, Tensor], Tensor]  # (noisy mel, time) to velocity


def drawn_times(size: int) -> Tensor:
    """Each is uniform, but spreading them evenly over the batch steadies the gradient."""
    return (torch.randperm(size) + torch.rand(size)) / size


def flow_loss(field: Field, mel: Tensor, t: Tensor, padding: Padding) -> Tensor:
    noise = torch.randn_like(mel)
    velocity = mel - (1 - SIGMA_MIN) * noise
    return padding.mean((field(noise + t[:, None, None] * velocity, t).float() - velocity).square())


def solve(field: Field, noise: Tensor, steps: int, solver: str) -> Tensor:
    """Each step calls the field once. Adams-Bashforth also carries on the velocity's last change."""
    x, before = noise, None
    for step in range(steps):
        move = field(x, x.new_full((1,), step / steps)).to(x.dtype) / steps
        x = x + (move if before is None else 1.5 * move - 0.5 * before)
        before = move if solver == "adams" else None
    return x
