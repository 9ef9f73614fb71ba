"""SLM-adversarial training: speaking freely, with its own durations, before WavLM's discriminator."""

from collections.abc import Sequence

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor, nn

from affetto.training.styletts2.losses import soft_alignment, squared
from affetto.training.styletts2.networks import Networks, cropped, crops
from affetto.training.styletts2.reconstruction import condition, sampled

LARGEST_NORM = 5  # of the predictor's gradient; past it, all are scaled so that it is 1
DAMPING = 0.01  # of the gradients of durations and diffusion, which are far the largest


def free_speech(
    nets: Networks, texts: Sequence[Tensor], references: Tensor, styles: Tensor | None, most: int
) -> Tensor:
    """At most `most` frames of each, in `styles` or else in sampled ones. It skips the bridge."""
    contexts = [nets.model.bert(tokens[None])[0] for tokens in texts]
    if styles is None:
        styles = sampled(nets, condition(contexts, references))
    states, frames = [], []
    for tokens, context, style in zip(texts, contexts, styles, strict=True):
        styled, lasting = nets.predicted(context[None], style[None])
        with torch.no_grad():
            phones = nets.model.text_encoder(tokens[None])[0].float()
        with torch.autocast(style.device.type, enabled=False):
            path = soft_alignment(lasting).T
            states.append(path @ phones)
            frames.append(path @ styled)
    spans = crops([len(row) for row in states], most)
    return nets.speak(cropped(states, spans), cropped(frames, spans), styles)[0]


def verdict(nets: Networks, audio: Tensor) -> Tensor:
    return nets.teachers.slm_discriminator(torch.cat(nets.hear(audio), dim=2))[-1]


def slm_discriminator_loss(nets: Networks, real: Tensor, remade: Tensor, ours: Tensor) -> Tensor:
    """Half the time the decoder's copy of a recording stands for it, and the verdict is asked to
    hear neither the decoder nor the length."""
    if np.random.rand() < 0.5:
        return squared(verdict(nets, real), 1) + squared(verdict(nets, ours), 0)
    size = min(remade.shape[1], ours.shape[1])
    of_real, of_remade, of_ours = (verdict(nets, audio) for audio in (real, remade, ours))
    longer, whole = (remade, of_remade) if remade.shape[1] > size else (ours, of_ours)
    part = verdict(nets, longer[:, :size])
    invariance = F.l1_loss(of_real, of_remade) + F.l1_loss(part, whole[:, : part.shape[1]])
    return squared(of_remade, 1) + squared(of_ours, 0) + invariance


def pupils(nets: Networks) -> nn.Module:
    """What learns from it. The decoder does not, or it would learn to fool WavLM."""
    model = nets.model
    return nn.ModuleList([model.bert, model.bert_head, model.predictor, model.diffusion])


def temper_gradients(nets: Networks) -> None:
    predictor = nets.model.predictor
    norm = nn.utils.get_total_norm(_gradients(predictor))
    for gradient in _gradients(pupils(nets)):
        gradient /= norm.where(norm > LARGEST_NORM, 1)
    for gradient in _gradients(predictor.duration, predictor.token_lstm, nets.model.diffusion):
        gradient *= DAMPING


def _gradients(*modules: nn.Module) -> list[Tensor]:
    return [p.grad for module in modules for p in module.parameters() if p.grad is not None]
