"""Neutral adaptation: new rows of the speaker table and the decoder learn a corpus's voices."""

from collections.abc import Sequence

import torch
from torch import Tensor, nn

from affetto.adapters.matcha.system import System
from affetto.backbones.matcha.model import Matcha
from affetto.training.examples import Batches, Example
from affetto.training.losses import MatchaLosses
from affetto.training.settings import Adaptation
from affetto.training.task import GradientTask


class Adaptable(nn.Module):
    """The new rows are a parameter apart, so no gradient or weight decay can touch the old ones."""

    def __init__(self, model: Matcha, donors: Sequence[int]) -> None:
        super().__init__()
        self.new_rows = nn.Parameter(model.speakers[list(donors)].detach())
        self.decoder = model.decoder.requires_grad_()


class AdaptTask(GradientTask[Example]):
    def __init__(
        self,
        model: Matcha,
        donors: Sequence[int],
        examples: Sequence[Example],
        validation: Sequence[Example],
        replay: Sequence[Example],
        settings: Adaptation,
        precision: str,
    ) -> None:
        """Each new speaker starts as a copy of the row that `donors` gives."""
        self.model = model.eval().requires_grad_(False)
        self.adaptable, self.fit_tempo = Adaptable(model, donors), settings.fit_tempo
        rates = {"new_rows": settings.speaker_learning_rate}
        super().__init__(self.adaptable, examples, validation, settings, precision, rates)
        self._losses = MatchaLosses(System(model), settings.segment_frames)
        self.replay = None
        if replay:
            replayed = max(1, round(settings.replay_share * settings.batch_size))
            fresh = max(1, settings.batch_size - replayed)
            self.replay = Batches(replay, replayed, settings.seed, settings.segment_frames)
            self.batches = Batches(examples, fresh, settings.seed, settings.segment_frames)

    def batch(self, step: int) -> list[Example]:
        return self.batches[step] + (self.replay[step] if self.replay else [])

    def losses(self, batch: Sequence[Example], step: int | None) -> dict[str, Tensor]:
        speakers = torch.cat([self.model.speakers, self.adaptable.new_rows])[
            [e.speaker for e in batch]
        ]
        encoding = self.model.encode(
            [example.tokens for example in batch], speakers, self.fit_tempo
        )
        return self._losses(batch, encoding)
