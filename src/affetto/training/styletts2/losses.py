"""StyleTTS 2's losses, before their weights."""

from collections.abc import Iterable

import torch
import torch.nn.functional as F
from torch import Tensor

from affetto.backbones.styletts2.full.features import normal_mel
from affetto.backbones.styletts2.full.settings import RESOLUTIONS
from affetto.backbones.styletts2.settings import SAMPLE_RATE

LOSS_BANDS = 128
MOST_RELATIVE = 0.04  # where the relativistic loss is cut off
BLUR = 1.5  # frames: the width of a token's edges, where durations must have a gradient
Layers = list[list[Tensor]]  # by discriminator, then layer


def mel_loss(real: Tensor, ours: Tensor) -> Tensor:
    """Spectral convergence, at three resolutions."""

    def convergence(resolution: tuple[int, int, int]) -> Tensor:
        target, mel = (normal_mel(a, *resolution, SAMPLE_RATE, LOSS_BANDS) for a in (real, ours))
        return (target - mel).abs().sum() / target.abs().sum()

    return _total(map(convergence, RESOLUTIONS)) / len(RESOLUTIONS)


def discriminator_loss(real: Layers, ours: Layers) -> Tensor:
    pairs = [(a[-1], b[-1]) for a, b in zip(real, ours, strict=True)]
    return _total(squared(a, 1) + squared(b, 0) + _relative(a - b) for a, b in pairs)


def generator_loss(real: Layers, ours: Layers) -> Tensor:
    return _total(
        squared(b[-1], 1) + _relative(b[-1] - a[-1]) + 2 * feature_loss(a, b)
        for a, b in zip(real, ours, strict=True)
    )


def squared(verdict: Tensor, target: float) -> Tensor:
    return (verdict - target).square().mean()


def feature_loss(real: Iterable[Tensor], ours: Iterable[Tensor]) -> Tensor:
    return _total((a - b).abs().mean(dtype=torch.float32) for a, b in zip(real, ours, strict=True))


def _relative(lead: Tensor) -> Tensor:
    """How far one side's lead falls below its median. It is 0, not NaN, where all are equal."""
    short = (lead.median() - lead).relu()
    return (short.square().sum() / short.count_nonzero().clamp_min(1)).clamp_max(MOST_RELATIVE)


def duration_losses(lasting: Tensor, durations: Tensor) -> dict[str, Tensor]:
    """For one clip's (tokens, LONGEST) logits. The blanks at its ends hold only silence."""
    lasted = torch.arange(lasting.shape[1], device=lasting.device) < durations[:, None]
    return {
        "lasting": F.binary_cross_entropy_with_logits(lasting, lasted.to(lasting.dtype)),
        "duration": (lasting.sigmoid().sum(1) - durations)[1:-1].abs().mean(),
    }


def soft_alignment(lasting: Tensor) -> Tensor:
    """(tokens, frames), differentiable in the logits: each token's, blurred and put in its place."""
    durations = lasting.sigmoid().sum(1, keepdim=True)
    frames, centres = int(durations.sum().round()), durations.cumsum(0) - durations / 2
    # The authors' kernel is `frames` long and reversed, which puts a token one frame early.
    lags = torch.arange(1 - lasting.shape[1], frames, device=lasting.device)
    kernel = (-0.5 * ((lags + 1 - centres) / BLUR) ** 2).exp() * (lags >= 0)
    return (
        (kernel.unfold(1, lasting.shape[1], 1) @ lasting.flip(1)[..., None]).squeeze(2).softmax(0)
    )


def _total(losses: Iterable[Tensor]) -> Tensor:
    return torch.stack(list(losses)).sum()
