"""Speaking with Matcha-TTS, in batches."""

from collections.abc import Iterator, Sequence
from itertools import islice
from pathlib import Path
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor
from torch.nn.utils.rnn import pad_sequence

from affetto.adapters.control import Control
from affetto.adapters.matcha.system import System
from affetto.backbones.matcha.model import Encoding, Matcha
from affetto.text.symbols import to_tokens
from affetto.vocoders.vocoder import load_vocoder
from affetto.voice.settings import Sampling
from affetto.voice.speaker import Cue, Speaker, Spoken, starts_of

FRAMES_ON_CPU, FRAMES_ON_GPU = 2048, 16_384  # in a batch
PHRASES_PLANNED_TOGETHER, PHRASES_STREAMED_TOGETHER = 256, 8


class Phrase(NamedTuple):
    """A piece of a request, ready for the decoder."""

    encoding: Encoding
    control: Control | None
    durations: np.ndarray
    noise: Tensor


class MatchaSpeaker(Speaker):
    system: System
    glide = 6  # since every other token is a blank

    def load(self, folder: Path) -> None:
        backbone = Matcha.load(folder / "backbone.safetensors")
        self.system = System(
            backbone, self.card, max(map(len, self.directions.values()), default=0)
        )
        self.vocoder = load_vocoder(folder / "vocoder.safetensors").to(self.device)
        backbone.config.mel.require_same(self.vocoder.mel, "The vocoder")
        self.sample_rate = backbone.config.mel.sample_rate
        self._sampling = self.card.sampling or Sampling()

    def tokens(self, phonemes: str) -> np.ndarray:
        return to_tokens(phonemes)

    def token_at(self, phonemes: str, symbol: int) -> int:
        return 2 * symbol + 1

    def speak(self, cues: Iterator[Cue], streaming: bool = False) -> Iterator[Spoken]:
        size = 1 if streaming else PHRASES_PLANNED_TOGETHER
        while group := [self.planned(cue) for cue in islice(cues, size)]:
            for phrase, mel in zip(group, self.mels(group), strict=True):
                audio = self.vocoder(mel, self.all_mixed).cpu().numpy()
                yield Spoken(audio, starts_of(phrase.durations, self.vocoder.mel.hop))
            size = min(2 * size, PHRASES_STREAMED_TOGETHER) if streaming else size

    def planned(self, cue: Cue) -> Phrase:
        backbone, control = self.system.backbone, self.dial(cue)
        speaker = backbone.speakers[[self.card.speakers[cue.manner.speaker]]]
        # Encoded alone: a batch's rounding could tip a duration over a whole frame.
        encoding = backbone.encode([to_tokens(cue.phonemes)], speaker)
        durations = self.system.durations(encoding, control, self.rates(cue))
        noise = torch.randn(int(durations.sum()), backbone.config.mel.bands, generator=cue.random)
        return Phrase(encoding, control, durations, noise * self._sampling.temperature)

    def mels(self, planned: Sequence[Phrase]) -> list[Tensor]:
        made: dict[int, Tensor] = {}
        for batch in _batches(
            planned, FRAMES_ON_CPU if self.device.type == "cpu" else FRAMES_ON_GPU
        ):
            encodings, controls, durations, noise = zip(
                *(planned[index] for index in batch), strict=True
            )
            control = None
            if controls[0]:
                rows = zip(*controls, strict=True)
                control = Control(*(pad_sequence([own[0] for own in row], True) for row in rows))
            mels = self.system.generate(
                Encoding.join(encodings),
                durations,
                control,
                noise,
                self._sampling.steps,
                self._sampling.solver,
                self.mixed,
            )
            made |= zip(batch, mels, strict=True)
        return [made[index] for index in range(len(planned))]


def _batches(planned: Sequence[Phrase], frames: int) -> Iterator[list[int]]:
    """Indices of phrases of like length. Those with no dial, one setting, or one for each token go apart."""
    kinds = [min(p.control.strength.shape[1], 2) if p.control else 0 for p in planned]
    for kind in sorted(set(kinds)):
        order = [index for index, own in enumerate(kinds) if own == kind]
        order.sort(key=lambda index: -len(planned[index].noise))
        while order:
            size = max(1, frames // len(planned[order[0]].noise))
            yield order[:size]
            order = order[size:]
