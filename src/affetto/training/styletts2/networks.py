"""Every network that takes part in fine-tuning."""

from collections.abc import Sequence
from functools import partial

import numpy as np
import torch
from torch import Tensor, nn
from torch.utils.checkpoint import checkpoint

from affetto.adapters.bridge.bridge import Bridge
from affetto.backbones.styletts2.blocks import SnakeBlock, StyledBlock
from affetto.backbones.styletts2.full.discriminators import Discriminator
from affetto.backbones.styletts2.full.model import StyleTts2, Teachers
from affetto.backbones.styletts2.kokoro import Score
from affetto.training.styletts2.slm import hidden_states


class Networks(nn.Module):
    def __init__(
        self, model: StyleTts2, teachers: Teachers, bridge: Bridge | None, slm: nn.Module
    ) -> None:
        super().__init__()
        self.model, self.teachers, self.bridge = model, teachers, bridge
        teachers.pitch_extractor.requires_grad_(False)
        # Not a submodule: it is never trained, so no checkpoint need hold it.
        self.hear = partial(hidden_states, slm.eval().requires_grad_(False))

    def train(self, mode: bool = True) -> Networks:
        super().train(mode)
        self.teachers.pitch_extractor.eval()
        return self

    def recompute_activations(self) -> None:
        for part in self.modules():
            if isinstance(part, SnakeBlock | StyledBlock | Discriminator):
                part.forward = partial(checkpoint, part.forward, use_reentrant=False)  # type: ignore[method-assign]
        self.hear = partial(checkpoint, self.hear, use_reentrant=False)

    def speak(self, states: Tensor, styled: Tensor, style: Tensor) -> tuple[Tensor, Score]:
        """From the decoder's and the predictor's states for each frame."""
        acoustic, prosodic = style.chunk(2, dim=2)
        with torch.autocast(style.device.type, enabled=False):  # bfloat16 has steps of 2 Hz
            score = Score(states, *self.model.predictor.contours(styled, prosodic), acoustic)
        return self.render(score), score

    def render(self, score: Score) -> Tensor:
        return self.model.generator(self.model.decoder(*score), score.pitch, score.style, None)

    def predicted(self, context: Tensor, style: Tensor) -> tuple[Tensor, Tensor]:
        """For one clip: the predictor's state for each token, and its logits of lasting."""
        predictor, prosodic = self.model.predictor, style.chunk(2, dim=2)[1]
        with torch.autocast(style.device.type, enabled=False):
            styled = predictor.styled(self.model.bert_head(context.float()), prosodic)
            return styled[0], predictor.lasting(styled, prosodic)[0]


def crops(lengths: Sequence[int], most: int) -> list[slice]:
    """At random places, all of one length."""
    size = min(*lengths, most)
    starts = [np.random.randint(length - size + 1) for length in lengths]
    return [slice(start, start + size) for start in starts]


def cropped(rows: Sequence[Tensor], spans: Sequence[slice]) -> Tensor:
    return torch.stack([row[span] for row, span in zip(rows, spans, strict=True)])
