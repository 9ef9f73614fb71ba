"""Speaking with Kokoro. One phrase already fills the cores, so there are no batches."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np
import torch

from affetto.adapters.kokoro.adapter import Cast
from affetto.adapters.kokoro.system import Line, System
from affetto.backbones.styletts2.loading import load_styled
from affetto.backbones.styletts2.settings import FRAME, SAMPLE_RATE
from affetto.text.kokoro import to_tokens
from affetto.voice.speaker import Cue, Speaker, Spoken, starts_of

LEAD_IN = 14  # frames; Kokoro fills a longer opening blank with a sound that is not in the text


class KokoroSpeaker(Speaker):
    system: System
    sample_rate = SAMPLE_RATE

    def load(self, folder: Path) -> None:
        cast = Cast(np.array([*self.directions.values()]), [True] * len(self.card.speakers))
        self.system = System(*load_styled(folder), self.card, cast)
        self.vocoder = self.system.backbone.generator

    def tokens(self, phonemes: str) -> np.ndarray:
        return to_tokens(phonemes)

    def speak(self, cues: Iterator[Cue], streaming: bool = False) -> Iterator[Spoken]:
        for cue in cues:
            text = self.system.backbone.encode(to_tokens(cue.phonemes))
            line = Line(text, self.card.speakers[cue.manner.speaker], self.dial(cue))
            rates = torch.from_numpy(self.rates(cue)).float().to(self.device)
            prosody = self.system.prosody(line, rate=rates, lead_in=LEAD_IN)
            audio = self.system.speak(line, prosody, cue.random, self.mixed).cpu().numpy()
            yield Spoken(audio, starts_of(prosody.durations.numpy(), FRAME))
