"""Fine-tuning in three phases: reconstruction; with style diffusion; and with WavLM as an adversary."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from contextlib import AbstractContextManager
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from affetto.errors import AffettoError
from affetto.hardware import resolve_precision
from affetto.training.settings import Training
from affetto.training.styletts2 import adversarial, losses
from affetto.training.styletts2.networks import Networks, cropped, crops
from affetto.training.styletts2.reconstruction import (
    Clip,
    Reconstruction,
    condition,
    diffusion_losses,
    on_device,
    reconstruct,
)
from affetto.training.styletts2.schedule import Schedule
from affetto.training.styletts2.settings import VALIDATED, WEIGHTS, FineTuning
from affetto.training.styletts2.takes import Take
from affetto.training.task import Task, not_finite

REFERENCE_INSTANTS = 192
LATER_LOSSES = "diffusion", "style", "slm_adversarial", "slm_discriminator"


class FineTuningTask(Task):
    trained: Networks

    def __init__(
        self,
        nets: Networks,
        takes: Sequence[Take],
        validation: Sequence[Take],
        tuning: FineTuning,
        precision: str,
    ) -> None:
        if not takes or not validation:
            raise AffettoError("Fine-tuning needs training and validation clips. Check the split.")
        self.trained, self.takes, self.validation, self.tuning = nets, takes, validation, tuning
        self.schedule, self.device = Schedule(takes, tuning), nets.model.device
        shared = tuning.model_dump(include={"validate_every", "keep", "seed"})
        self.settings = Training(steps=self.schedule.steps, **shared)
        self.precision = resolve_precision(precision, self.device)
        self.optimisers = _optimisers(nets, tuning)
        self.by_speaker = defaultdict(list)
        for take in takes:
            self.by_speaker[take.speaker].append(take)
        if tuning.checkpointing:
            nets.recompute_activations()

    def step(self, number: int) -> dict[str, float]:
        self.trained.train()
        self._number, (epoch, self._batch) = number, self.schedule[number]
        self._record = Counter[str](dict.fromkeys(LATER_LOSSES, 0))
        self._reconstruct(diffusing=epoch >= self.tuning.diffusion_from)
        if epoch >= self.tuning.adversarial_from:
            self._speak_freely()
        return dict(self._record)

    @torch.no_grad()
    def validate(self) -> dict[str, float]:
        self.trained.eval()
        means = Counter[str]()
        for takes, share in self._passes(self.validation, self.tuning.adversarial_batch_size):
            made = self._remade(takes)
            for name in VALIDATED:
                if not (loss := made.losses[name]).isfinite():
                    raise not_finite("The loss", takes, "validation")
                means.update({name: share * WEIGHTS.get(name, 1) * loss.item()})
        return dict(means)

    def _reconstruct(self, diffusing: bool) -> None:
        """The discriminators step first. A batch of several passes is spoken again after that,
        since keeping each pass's graph would save no memory."""
        nets, (speaking, discriminating, _) = self.trained, self.optimisers
        passes, judge = list(self._passes(self._batch)), self.trained.teachers.discriminators
        for takes, share in passes:
            with torch.set_grad_enabled(len(passes) == 1):
                made = self._remade(takes)
            with self._mixed():
                loss = losses.discriminator_loss(judge(made.real), judge(made.ours.detach()))
            self._learn({"discriminator": loss}, share, discriminating)
        self._advance(discriminating)
        for takes, share in passes:
            made = made if len(passes) == 1 else self._remade(takes)
            with self._mixed():
                with torch.no_grad():
                    judged, heard = judge(made.real), nets.hear(made.real)
                own = made.losses | {
                    "adversarial": losses.generator_loss(judged, judge(made.ours)),
                    "slm": losses.feature_loss(heard, nets.hear(made.ours)),
                }
            if diffusing:
                self._estimate_spread(made.styles)
                given = condition(made.contexts, self._references(takes))
                own |= diffusion_losses(nets, made.styles, given)
            self._learn(own, share, speaking)
        self._advance(speaking)

    def _speak_freely(self) -> None:
        """On half of the batch. Half the time its speakers say other clips' texts."""
        nets, tuning, (speaking, _, discriminating) = self.trained, self.tuning, self.optimisers
        for takes, share in self._passes(self._batch[: -(-len(self._batch) // 2)]):
            others, styles = np.random.rand() < 0.5, None
            read = [_any(self.takes) for _ in takes] if others else takes
            texts = [torch.from_numpy(take.tokens).to(self.device) for take in read]
            if not others and np.random.rand() < 0.5:
                styles = self._styles([clip.mel for clip in self._clips(takes)])
            references, most = self._references(takes), tuning.adversarial_context // 2
            with self._mixed():
                ours = adversarial.free_speech(nets, texts, references, styles, most)
                loss = losses.squared(adversarial.verdict(nets, ours), 1)
            self._learn({"slm_adversarial": loss}, share, speaking, adversarial.pupils(nets))
            if (self._number + 1) % tuning.slm_discriminator_every == 0:
                with self._mixed():
                    with torch.no_grad():
                        made = self._remade(takes)
                        remade = nets.render(made.recorded)
                    loss = adversarial.slm_discriminator_loss(
                        nets, made.real, remade, ours.detach()
                    )
                self._learn({"slm_discriminator": loss}, share, discriminating)
        adversarial.temper_gradients(nets)
        self._advance(speaking)
        self._advance(discriminating)

    def _learn(
        self,
        own: Mapping[str, Tensor],
        share: float,
        optimiser: torch.optim.Optimizer,
        only: nn.Module | None = None,
    ) -> None:
        weighted = {name: share * WEIGHTS.get(name, 1) * loss for name, loss in own.items()}
        total = torch.stack(list(weighted.values())).sum()
        total.backward(inputs=list(only.parameters()) if only else _parameters(optimiser))
        if not total.isfinite():
            raise not_finite("The loss", self._batch, f"step {self._number + 1}")
        self._record.update({name: loss.item() for name, loss in weighted.items()})

    def _advance(self, optimiser: torch.optim.Optimizer) -> None:
        gradients = [p.grad for p in _parameters(optimiser) if p.grad is not None]
        if not nn.utils.get_total_norm(gradients).isfinite():
            raise not_finite("A gradient", self._batch, f"step {self._number + 1}")
        optimiser.step()
        optimiser.zero_grad()

    def _passes(
        self, takes: Sequence[Take], size: int | None = None
    ) -> Iterator[tuple[Sequence[Take], float]]:
        size = self.tuning.clips_per_pass or size or len(takes)
        for start in range(0, len(takes), size):
            yield (own := takes[start : start + size]), len(own) / len(takes)

    def _clips(self, takes: Sequence[Take]) -> list[Clip]:
        return [on_device(take, self.device) for take in takes]

    def _remade(self, takes: Sequence[Take]) -> Reconstruction:
        with self._mixed():
            return reconstruct(self.trained, self._clips(takes), self.tuning.context // 2)

    def _references(self, takes: Sequence[Take]) -> Tensor:
        """The style of a stretch of any clip by each one's speaker."""
        mels = [c.mel for c in self._clips([_any(self.by_speaker[t.speaker]) for t in takes])]
        return self._styles(list(cropped(mels, crops([len(m) for m in mels], REFERENCE_INSTANTS))))

    @torch.no_grad()
    def _styles(self, mels: Sequence[Tensor]) -> Tensor:
        with self._mixed():
            return torch.cat([self.trained.model.style(mel[None]) for mel in mels])

    def _estimate_spread(self, styles: Tensor) -> None:
        """The mean over the steps of diffusion so far."""
        steps = self._number - self.schedule.start(self.tuning.diffusion_from) + 1
        self.trained.model.diffusion.spread.lerp_(styles.std(2).mean(), 1 / steps)

    def _mixed(self) -> AbstractContextManager[object]:
        mixed = self.precision == "bfloat16"
        # A cast that was cached with no gradient would give none when it is used again.
        return torch.autocast(self.device.type, torch.bfloat16, mixed, cache_enabled=False)


def _optimisers(nets: Networks, tuning: FineTuning) -> list[torch.optim.Optimizer]:
    """Of all that speaks, with the aligner; of the waveform's discriminators; and of WavLM's."""
    model, teachers = nets.model, nets.teachers
    rest = nn.ModuleList([*(p for p in model.children() if p is not model.bert), teachers.aligner])
    bert = {"lr": tuning.bert_learning_rate, "betas": (0.9, 0.99), "weight_decay": 0.01}
    speaking: list[dict[str, Any]] = [
        {"params": rest.parameters()},
        {"params": model.bert.parameters()} | bert,
    ]
    if nets.bridge:
        speaking.append({"params": nets.bridge.parameters(), "betas": (tuning.bridge_beta1, 0.99)})
    return [
        torch.optim.AdamW(
            parameters,
            tuning.learning_rate,
            (tuning.beta1, 0.99),
            1e-9,
            tuning.weight_decay,
            fused=True,
        )
        for parameters in (
            speaking,
            teachers.discriminators.parameters(),
            teachers.slm_discriminator.parameters(),
        )
    ]


def _parameters(optimiser: torch.optim.Optimizer) -> list[nn.Parameter]:
    return [parameter for group in optimiser.param_groups for parameter in group["params"]]


def _any(takes: Sequence[Take]) -> Take:
    return takes[np.random.randint(len(takes))]
