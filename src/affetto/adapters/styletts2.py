"""A fine-tuned StyleTTS 2 with its bridge, speaking as its authors' demo does."""

import numpy as np
import torch
from torch import Tensor, nn

from affetto.adapters.bridge.bridge import Bridge
from affetto.adapters.settings import Additions
from affetto.backbones.styletts2.full.diffusion import Condition
from affetto.backbones.styletts2.full.model import StyleTts2
from affetto.backbones.styletts2.full.settings import StyleSampling
from affetto.backbones.styletts2.kokoro import Score
from affetto.backbones.styletts2.settings import FRAME, SAMPLE_RATE
from affetto.registry import ADAPTERS

CLICK = 50  # samples at the end, where the published generator makes a pulse


class System(nn.Module):
    def __init__(self, backbone: StyleTts2, additions: Additions) -> None:
        super().__init__()
        self.backbone, given = backbone, (backbone.shape.channels, FRAME / SAMPLE_RATE, additions)
        self._bridges = [ADAPTERS["styletts2"].load(name)(*given) for name in additions.adapters]
        self.adapters = nn.ModuleDict(dict(zip(additions.adapters, self._bridges, strict=True)))

    @property
    def bridge(self) -> Bridge | None:
        return next(iter(self._bridges), None)

    def score(
        self,
        tokens: np.ndarray,
        reference: Tensor,
        sampling: StyleSampling,
        rate: Tensor | float,
        random: torch.Generator,
    ) -> tuple[Score, np.ndarray]:
        """With the durations. `reference` is a style. The closing blank is not spoken."""
        model, predictor = self.backbone, self.backbone.predictor
        row, reference = torch.from_numpy(tokens[:-1])[None].to(model.device), reference[None, None]
        context, phones = model.bert(row), model.text_encoder(row)
        given = Condition(context, reference, torch.ones_like(row, dtype=torch.bool)[..., None])
        sampled = model.diffusion.sample(given, sampling.levels, sampling.guidance, random)
        acoustic = reference.lerp(sampled, sampling.acoustic).chunk(2, dim=2)[0]
        prosodic = reference.lerp(sampled, sampling.prosodic).chunk(2, dim=2)[1]

        styled = predictor.styled(model.bert_head(context), prosodic)
        frames = predictor.durations(styled, prosodic).flatten() / rate
        durations = frames.round().clamp_min(1).cpu().numpy().astype(int)
        owners = torch.from_numpy(np.repeat(np.arange(len(durations)), durations))
        states = phones[:, owners] + (self.bridge(phones, [durations]) if self.bridge else 0)
        contours = predictor.contours(_delayed(styled[:, owners]), prosodic)
        return Score(_delayed(states), *contours, acoustic), durations

    def render(self, score: Score, random: torch.Generator, mixed: bool = False) -> Tensor:
        return self.backbone.render(score, random, mixed)[:-CLICK]


def _delayed(frames: Tensor) -> Tensor:
    return torch.cat([frames[:, :1], frames[:, :-1]], dim=1)
