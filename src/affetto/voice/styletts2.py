"""Speaking with StyleTTS 2, in the style of a reference clip or in an emotion's mean style."""

from collections.abc import Iterator
from functools import cache
from pathlib import Path

import numpy as np
import torch

from affetto.adapters.styletts2 import System
from affetto.backbones.styletts2.full.reference import style_of
from affetto.backbones.styletts2.full.settings import StyleSampling
from affetto.backbones.styletts2.full.storage import frozen, load_model, read_mean_styles
from affetto.backbones.styletts2.settings import FRAME, SAMPLE_RATE
from affetto.corpus.manifest import NEUTRAL
from affetto.errors import AffettoError
from affetto.text.styletts2 import to_tokens
from affetto.voice.speaker import Cue, Speaker, Spoken, starts_of


class StyleTts2Speaker(Speaker):
    system: System
    sample_rate = SAMPLE_RATE
    takes_references = True

    def load(self, folder: Path) -> None:
        self.system = System(frozen(load_model(folder)), self.card)
        self.mixed = self.all_mixed  # since its published weights are unchecked
        self.vocoder = self.system.backbone.generator
        self._means = {
            name: rows.to(self.device) for name, rows in read_mean_styles(folder).items()
        }
        self.emotions = [name for name in self._means if name != NEUTRAL]
        self._sampling = self.card.diffusion or StyleSampling()

    def tokens(self, phonemes: str) -> np.ndarray:
        return to_tokens(phonemes)

    def speak(self, cues: Iterator[Cue], streaming: bool = False) -> Iterator[Spoken]:
        system = self.system
        heard = cache(lambda reference: style_of(system.backbone, reference.speech))
        for cue in cues:
            if len({manner._replace(rate=1) for manner in cue.manners.values()}) > 1:
                raise AffettoError(
                    "StyleTTS 2 has one emotion for a sentence. Mark whole sentences."
                )
            speaker, blend, strength, _, reference = cue.manner
            means = {name: rows[self.card.speakers[speaker]] for name, rows in self._means.items()}
            mixed = torch.stack([share * means[e] for e, share in blend or [(NEUTRAL, 1)]]).sum(0)
            aim = heard(reference) if reference else mixed
            rates = torch.from_numpy(self.rates(cue)[:-1]).float().to(self.device)
            given = to_tokens(cue.phonemes), means[NEUTRAL].lerp(aim, strength), self._sampling
            score, durations = system.score(*given, rates, cue.random)
            audio = system.render(score, cue.random, self.mixed).cpu().numpy()
            yield Spoken(audio, starts_of(durations, FRAME))
