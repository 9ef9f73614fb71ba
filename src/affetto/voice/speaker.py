"""What a backbone does for a voice."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import torch
from numpy.lib.stride_tricks import sliding_window_view

from affetto.adapters.control import Control
from affetto.hardware import has_bfloat16
from affetto.voice.manner import Manner
from affetto.voice.settings import VoiceCard
from affetto.weights import assign, read_weights


class Cue(NamedTuple):
    """A phrase to speak."""

    phonemes: str
    manners: dict[int, Manner]  # by the symbol at which each begins; they have one speaker
    random: torch.Generator

    @property
    def manner(self) -> Manner:
        return self.manners[0]


class Spoken(NamedTuple):
    audio: np.ndarray
    starts: np.ndarray  # of each token, in samples; then the last one's end


def starts_of(durations: np.ndarray, frame: int) -> np.ndarray:
    return frame * np.append(0, durations.cumsum())


class Speaker(ABC):
    system: Any
    vocoder: Any  # the last module, which makes the samples
    sample_rate: int
    takes_references = False
    glide = 3  # tokens on each side of a change of emotion, over which it is spread

    def __init__(
        self,
        folder: Path,
        card: VoiceCard,
        directions: Mapping[str, np.ndarray],
        device: torch.device,
    ) -> None:
        self.card, self.directions, self.device = card, directions, device
        self.emotions = list(directions)  # those that a strength acts on
        # `auto` lowers only what has been checked with trained weights: on a CPU, the decoder.
        self.all_mixed = card.precision == "bfloat16"
        self.mixed = self.all_mixed or (
            card.precision == "auto" and device.type == "cpu" and has_bfloat16()
        )
        self.load(folder)
        if card.adapters:
            weights = folder / "adapters.safetensors"
            assign(self.system.adapters, read_weights(weights)[0], weights)
        self.system.eval().requires_grad_(False).to(device)

    @abstractmethod
    def load(self, folder: Path) -> None:
        """Set `system`, with untrained adapters, `vocoder` and `sample_rate`."""

    @abstractmethod
    def tokens(self, phonemes: str) -> np.ndarray: ...

    @abstractmethod
    def speak(self, cues: Iterator[Cue], streaming: bool = False) -> Iterator[Spoken]:
        """In order. With `streaming`, the first comes as soon as it can."""

    def token_at(self, phonemes: str, symbol: int) -> int:
        return len(self.tokens(phonemes[:symbol])) - 1

    def control(self, emotion: str, strength: float, batch: int = 1) -> Control | None:
        """For whole utterances. None where the backbone speaks alone."""
        if emotion not in self.directions or not strength:
            return None
        direction = torch.from_numpy(self.directions[emotion]).to(self.device).expand(batch, 1, -1)
        return Control(direction, direction.new_full((batch, 1, 1), strength))

    def dial(self, cue: Cue) -> Control | None:
        """For each token, if the emotion changes within the phrase."""
        manners = list(cue.manners.values())
        if not any(manner.strength for manner in manners):
            return None
        zero = np.zeros_like(next(iter(self.directions.values())))
        directions = np.array(
            [sum((s * self.directions[e] for e, s in m.blend), zero) for m in manners]
        )
        strengths = np.array([[manner.strength] for manner in manners])
        if len({(manner.blend, manner.strength) for manner in manners}) == 1:
            directions, strengths = directions[:1], strengths[:1]
        else:
            window, edges = np.hanning(2 * self.glide + 2)[1:-1], (self.glide, self.glide - 1)
            near = sliding_window_view(np.pad(self._owners(cue), edges, "edge"), len(window))
            weights = window[:, None] / window.sum() * strengths[near]  # (tokens, window, 1)
            strengths = weights.sum(1)
            directions = (weights * directions[near]).sum(1) / strengths.clip(1e-9)
        return Control(
            *(
                torch.tensor(v[None], dtype=torch.float32).to(self.device)
                for v in (directions, strengths)
            )
        )

    def rates(self, cue: Cue) -> np.ndarray:
        """For each token."""
        return np.array([manner.rate for manner in cue.manners.values()])[self._owners(cue)]

    def _owners(self, cue: Cue) -> np.ndarray:
        changes = [self.token_at(cue.phonemes, symbol) for symbol in cue.manners if symbol]
        return np.searchsorted(changes, np.arange(len(self.tokens(cue.phonemes))), "right")
