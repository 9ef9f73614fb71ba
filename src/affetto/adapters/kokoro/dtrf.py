"""DTRF for Kokoro: residual tracks on durations, pitch, energy and the decoder's style.

The first three see the backbone's prosody and never the words, so a corpus of one phrase will do.
"""

import torch
from torch import Tensor

from affetto.adapters.control import Control
from affetto.adapters.kokoro.adapter import Adapter, Cast, Prosody
from affetto.adapters.kokoro.cues import CUES, contour_cues
from affetto.adapters.kokoro.track import STYLE_PACE, Track
from affetto.adapters.kokoro.tune import sung, weighted
from affetto.adapters.settings import Additions
from affetto.backbones.styletts2.kokoro import Text
from affetto.backbones.styletts2.settings import Shape
from affetto.text.kokoro import GAPS, VOWELS

HIGHEST_HZ = 650  # above it, Kokoro renders noise


class Dtrf(Adapter):
    def __init__(self, shape: Shape, additions: Additions, cast: Cast) -> None:
        super().__init__()
        self.duration = Track(cast, 4)
        self.pitch, self.energy = Track(cast, CUES, sharpened=CUES - 1), Track(cast, CUES)
        self.decoder = Track(cast, shape.style, STYLE_PACE, sharpened=shape.style)

    def acoustic_style(self, speaker: int, frames: Control) -> Tensor:
        return self.decoder(speaker, frames)

    def log_durations(self, text: Text, speaker: int, tokens: Control) -> Tensor:
        ids = text.tokens
        vowel, gap = (torch.isin(ids, ids.new_tensor(kind)) for kind in (VOWELS, GAPS))
        last_word = torch.arange(ids.shape[1], 0, -1, device=ids.device)[None] <= 8
        cues = (
            torch.stack([torch.ones_like(gap), vowel, gap, last_word], dim=2) * (ids > 0)[..., None]
        )
        return (cues * self.duration(speaker, tokens)).sum(2, keepdim=True)

    def contours(self, text: Text, prosody: Prosody, speaker: int, frames: Control) -> Tensor:
        _, durations, pitch, energy = prosody
        cues = contour_cues(text.tokens[0], durations, pitch.detach(), energy.detach())
        tune = sung(cues, self.pitch(speaker, frames))
        stress = weighted(cues, self.energy(speaker, frames))
        tune = tune.minimum((HIGHEST_HZ / pitch.detach().clamp(1, HIGHEST_HZ)).log())
        sounding = (energy.detach() - energy.detach().max() + 9).div(3).clamp(0, 1)
        return torch.cat([tune, 2 * sounding * stress], dim=2)  # silence stays silent
