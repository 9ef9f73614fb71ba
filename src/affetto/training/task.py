"""A task owns what is trained: its losses, its optimisers and its phases."""

from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Mapping, Sequence

import numpy as np
import torch
from torch import Tensor, nn

from affetto.errors import AffettoError
from affetto.hardware import resolve_precision
from affetto.training.examples import Batches, Signal
from affetto.training.settings import Training


class Task(ABC):
    """All that the loop knows of a task. The loop seeds torch before each call."""

    settings: Training
    precision: str
    trained: nn.Module
    optimisers: list[torch.optim.Optimizer]

    @abstractmethod
    def step(self, number: int) -> dict[str, float]:
        """Take one step, counted from 0, and return its losses."""

    @abstractmethod
    def validate(self) -> dict[str, float]:
        """Losses on held-out clips."""


class GradientTask[Item: Signal](Task):
    """One optimiser on the sum of the losses."""

    validation_draws = 64  # a small validation set is repeated, since the flow loss is noisy

    def __init__(
        self,
        trained: nn.Module,
        examples: Sequence[Item],
        validation: Sequence[Item],
        settings: Training,
        precision: str,
        own_rates: Mapping[str, float],
    ) -> None:
        """`own_rates` gives a rate of their own to parameters with that part in their name."""
        if not examples or not validation:
            raise AffettoError(
                f"{type(self).__name__} has {len(examples)} training and {len(validation)} validation "
                "clips, and needs both. Check corpus.emotions and the split's sizes."
            )
        self.trained, self.settings, self.validation = trained, settings, validation
        self.batches = Batches(
            examples, settings.batch_size, settings.seed, settings.segment_frames
        )
        self.device = next(trained.parameters()).device
        self.precision = resolve_precision(precision, self.device)
        groups: dict[float, list[nn.Parameter]] = {}
        for name, parameter in trained.named_parameters():
            own = [rate for part, rate in own_rates.items() if part in name.split(".")]
            groups.setdefault(own[0] if own else settings.learning_rate, []).append(parameter)
        self.peak_rates = list(groups)
        self.optimisers = [
            torch.optim.AdamW(
                [{"params": group} for group in groups.values()],
                weight_decay=settings.weight_decay,
                fused=True,
            )
        ]

    @abstractmethod
    def losses(self, batch: Sequence[Item], step: int | None) -> dict[str, Tensor]:
        """`step` is None in validation."""

    def batch(self, step: int) -> list[Item]:
        return self.batches[step]

    def step(self, number: int) -> dict[str, float]:
        (optimiser,) = self.optimisers
        for group, peak in zip(optimiser.param_groups, self.peak_rates, strict=True):
            group["lr"] = peak * self._rate_factor(number)
        self.trained.train()
        batch = self.batch(number)
        if spoilt := [example for example in batch if not np.isfinite(example.signal).all()]:
            raise not_finite("An input", spoilt, f"step {number + 1}")  # a crop could hide it
        losses = self._mixed_losses(batch, number)
        total = torch.stack(list(losses.values())).sum()
        optimiser.zero_grad()
        total.backward()
        norm = nn.utils.get_total_norm(
            [p.grad for p in self.trained.parameters() if p.grad is not None]
        )
        if not (total + norm).isfinite():
            raise not_finite("The loss", batch, f"step {number + 1}")
        if self.settings.clip_norm:
            nn.utils.clip_grads_with_norm_(self.trained.parameters(), self.settings.clip_norm, norm)
        optimiser.step()
        return {name: loss.item() for name, loss in losses.items()}

    @torch.no_grad()
    def validate(self) -> dict[str, float]:
        self.trained.eval()
        clips = sorted(self.validation, key=lambda example: len(example.signal))
        clips *= -(-self.validation_draws // len(clips))
        means: Counter[str] = Counter()
        for start in range(0, len(clips), self.settings.batch_size):
            batch = clips[start : start + self.settings.batch_size]
            for name, loss in self._mixed_losses(batch, None).items():
                if not loss.isfinite():
                    raise not_finite("The loss", batch, "validation")
                means.update({name: loss.item() * len(batch) / len(clips)})
        return dict(means)

    def _mixed_losses(self, batch: Sequence[Item], step: int | None) -> dict[str, Tensor]:
        with torch.autocast(self.device.type, torch.bfloat16, enabled=self.precision == "bfloat16"):
            return self.losses(batch, step)

    def _rate_factor(self, step: int) -> float:
        settings = self.settings
        decay = (settings.steps - step) / max(settings.decay_share * settings.steps, 1)
        return min(1.0, (step + 1) / max(settings.warmup_steps, 1), decay)


def not_finite(what: str, clips: Sequence[Signal], when: str) -> AffettoError:
    return AffettoError(
        f"{what} is not finite at {when}, on the clips {', '.join(e.id for e in clips)}. "
        "Check their features, or lower the learning rate. The last good checkpoint is kept."
    )
