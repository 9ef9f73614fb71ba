"""Kokoro with its speakers' styles and its adapters: the pass that training and speaking share."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor, nn

from affetto.adapters.control import Control
from affetto.adapters.kokoro.adapter import Adapter, Cast, Prosody
from affetto.adapters.settings import NONE, Additions
from affetto.backbones.styletts2.kokoro import Kokoro, Score, Text
from affetto.backbones.styletts2.predictor import LONGEST
from affetto.registry import ADAPTERS


class Line(NamedTuple):
    """One utterance to speak. Where `control` is None, the backbone acts alone."""

    text: Text
    speaker: int
    control: Control | None


class System(nn.Module):
    def __init__(
        self,
        backbone: Kokoro,
        styles: Tensor,
        additions: Additions = NONE,
        cast: Cast | None = None,
    ) -> None:
        """`styles` has a row for each speaker."""
        super().__init__()
        self.backbone = backbone
        self.styles = nn.ParameterList([row.clone() for row in styles]).requires_grad_(False)
        self._adapters: list[Adapter] = [
            ADAPTERS["kokoro"].load(name)(backbone.shape, additions, cast)
            for name in additions.adapters
        ]
        self.adapters = nn.ModuleDict(dict(zip(additions.adapters, self._adapters, strict=True)))

    def prosody(
        self,
        line: Line,
        durations: np.ndarray | None = None,
        rate: Tensor | float = 1,
        lead_in: int = LONGEST,
    ) -> Prosody:
        """For a recording's `durations`; or else for the system's own, at `rate` times the speed
        and with at most `lead_in` frames for the opening blank."""
        predictor, style = (
            self.backbone.predictor,
            self.styles[line.speaker].chunk(2)[1][None, None],
        )
        style = style + self._sum(line.control, lambda a, c: a.prosodic_style(line.speaker, c))
        tokens = predictor.styled(line.text.context, style)
        expected = predictor.durations(tokens, style)
        if durations is None:
            frames = (
                (self.stretch(line, expected).flatten() / rate).round().clamp_min(1).cpu().long()
            )
            frames = torch.cat([frames[:1].clamp_max(lead_in), frames[1:]])
        else:
            frames = torch.as_tensor(durations).long()
        contours = predictor.contours(_spread(tokens, frames), _spread(style, frames))
        return Prosody(expected, frames, *contours)

    def stretch(self, line: Line, durations: Tensor) -> Tensor:
        residual = self._sum(line.control, lambda a, c: a.log_durations(line.text, line.speaker, c))
        return durations * (torch.zeros_like(durations) + residual).exp()

    def contours(self, line: Line, prosody: Prosody) -> tuple[Tensor, Tensor]:
        _, durations, pitch, energy = prosody
        residual = pitch.new_zeros(1, 1, 2) + self._sum(
            _by_frame(line.control, durations),
            lambda a, c: a.contours(line.text, prosody, line.speaker, c),
        )
        return pitch * residual[..., :1].exp(), energy + residual[..., 1:]

    def score(self, line: Line, durations: Tensor, pitch: Tensor, energy: Tensor) -> Score:
        frames, style = _by_frame(line.control, durations), self.styles[line.speaker].chunk(2)[0]
        bridged = self._sum(frames, lambda a, c: a.phone_states(line.text, durations, c))
        style = style[None, None] + self._sum(
            frames, lambda a, c: a.acoustic_style(line.speaker, c)
        )
        return Score(_spread(line.text.states, durations) + bridged, pitch, energy, style)

    def speak(
        self, line: Line, prosody: Prosody, random: torch.Generator, mixed: bool = False
    ) -> Tensor:
        """With `mixed`, the sound is made in bfloat16; the prosody never is."""
        score = self.score(line, prosody.durations, *self.contours(line, prosody))
        return self.backbone.render(score, random, mixed)

    def _sum(
        self, control: Control | None, residual: Callable[[Adapter, Control], Tensor | int]
    ) -> Tensor | int:
        return sum(residual(adapter, control) for adapter in self._adapters) if control else 0


def _spread(values: Tensor, durations: Tensor) -> Tensor:
    """From tokens to frames. Values for a whole utterance stay as they are."""
    if values.shape[1] == 1:
        return values
    return values[:, torch.repeat_interleave(durations)]


def _by_frame(control: Control | None, durations: Tensor) -> Control | None:
    return Control(*(_spread(values, durations) for values in control)) if control else None
