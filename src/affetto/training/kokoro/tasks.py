"""Fitting each speaker's style, and then adapters. Kokoro's own weights never change."""

from collections.abc import Collection, Sequence
from functools import lru_cache

import numpy as np
import torch
from torch import Tensor, nn

from affetto.adapters.control import Control
from affetto.adapters.kokoro.adapter import Prosody
from affetto.adapters.kokoro.system import Line, System
from affetto.backbones.styletts2.kokoro import Text
from affetto.training.directions import Directions
from affetto.training.examples import Batches
from affetto.training.kokoro.losses import mel_loss, prosody_losses
from affetto.training.kokoro.takes import Take
from affetto.training.settings import AdapterTraining, StyleFitting, Training
from affetto.training.task import GradientTask

KEPT = 2000  # texts: under a gigabyte


class KokoroTask(GradientTask[Take]):
    """Prosody is learnt from the whole batch. The decoder costs far more, and renders one clip."""

    validation_draws = 1

    def __init__(
        self,
        system: System,
        trained: nn.Module,
        takes: Sequence[Take],
        validation: Sequence[Take],
        settings: Training,
        precision: str,
        own_rates: dict[str, float],
    ) -> None:
        self.system = system.eval().requires_grad_(False)
        super().__init__(
            trained.requires_grad_(), takes, validation, settings, precision, own_rates
        )
        self.batches = Batches(takes, settings.batch_size, settings.seed, 1)  # nothing is padded
        self._text = lru_cache(KEPT)(self._encode)
        for lstm in (m for m in system.backbone.modules() if isinstance(m, nn.LSTM)):
            lstm.train()  # which changes nothing, but cuDNN gives no gradient otherwise

    def control(self, take: Take) -> Control | None:
        return None

    def prosody(self, line: Line, take: Take) -> Prosody:
        return self.system.prosody(line, take.durations)

    def losses(self, batch: Sequence[Take], step: int | None) -> dict[str, Tensor]:
        with torch.autocast(self.device.type, enabled=False):
            lines = [Line(self._text(tuple(t.tokens)), t.speaker, self.control(t)) for t in batch]
            each = [
                prosody_losses(self.system, line, self.prosody(line, take), take)
                for line, take in zip(lines, batch, strict=True)
            ]
            heard, segment = int(torch.randint(len(batch), ())), self.settings.segment_frames
            mixed = self.precision == "bfloat16"
            mel = mel_loss(self.system, lines[heard], batch[heard], segment, mixed)
        return {name: torch.stack([own[name] for own in each]).mean() for name in each[0]} | {
            "mel": mel
        }

    @torch.no_grad()  # an LSTM rounds otherwise where it might be differentiated
    def _encode(self, tokens: tuple[int, ...]) -> Text:
        return self.system.backbone.encode(np.array(tokens))


class StyleTask(KokoroTask):
    """The speakers take turns, each for `settings.steps` steps."""

    def __init__(
        self,
        system: System,
        takes: Sequence[Take],
        validation: Sequence[Take],
        settings: StyleFitting,
        precision: str,
    ) -> None:
        speakers = len(system.styles)
        self.turns = [
            Batches([t for t in takes if t.speaker == row], settings.batch_size, settings.seed, 1)
            for row in range(speakers)
        ]
        counts = {
            name: speakers * getattr(settings, name)
            for name in ("steps", "warmup_steps", "validate_every")
        }
        settings = settings.model_copy(update=counts)
        super().__init__(system, system.styles, takes, validation, settings, precision, {})

    def batch(self, step: int) -> list[Take]:
        turn, speaker = divmod(step, len(self.turns))
        return self.turns[speaker][turn]


class AdapterTask(KokoroTask):
    def __init__(
        self,
        system: System,
        directions: Directions,
        takes: Sequence[Take],
        validation: Sequence[Take],
        settings: AdapterTraining,
        precision: str,
        frozen: Collection[str] = (),
    ) -> None:
        """`frozen` names adapters to leave."""
        trained = nn.ModuleDict({n: a for n, a in system.adapters.items() if n not in frozen})
        rates = {"duration": settings.duration_learning_rate}
        super().__init__(system, trained, takes, validation, settings, precision, rates)
        self.directions, self._fixed = directions, "styles" not in system.adapters
        self._prosody: dict[str, Prosody] = {}

    def control(self, take: Take) -> Control:
        direction = torch.from_numpy(self.directions.drawn([take])).to(self.device)[None]
        return Control(direction, direction.new_ones(1, 1, 1))

    def prosody(self, line: Line, take: Take) -> Prosody:
        """Computed once, unless an adapter changes what the predictor is given."""
        if not self._fixed:
            return super().prosody(line, take)
        if take.id not in self._prosody:
            with torch.no_grad():
                self._prosody[take.id] = super().prosody(line, take)
        return self._prosody[take.id]
