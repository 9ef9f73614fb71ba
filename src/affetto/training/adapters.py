"""Training adapters on a frozen backbone; or with it, for the Full-Update baseline."""

from collections.abc import Collection, Sequence
from functools import lru_cache

import numpy as np
import torch
from torch import Tensor, nn

from affetto.adapters.control import Control
from affetto.adapters.matcha.system import System
from affetto.adapters.settings import BRIDGES
from affetto.backbones.matcha.model import Encoding
from affetto.training.directions import Directions
from affetto.training.examples import Batches, Example
from affetto.training.losses import MatchaLosses
from affetto.training.settings import AdapterTraining
from affetto.training.task import GradientTask

ENCODINGS_KEPT = 20_000  # under a gigabyte, and all of ESD


class AdapterTask(GradientTask[Example]):
    def __init__(
        self,
        system: System,
        directions: Directions,
        examples: Sequence[Example],
        validation: Sequence[Example],
        settings: AdapterTraining,
        precision: str,
        frozen: Collection[str] = (),
    ) -> None:
        """`frozen` names adapters to leave."""
        system.eval().requires_grad_(False)
        trained = nn.ModuleDict({n: a for n, a in system.adapters.items() if n not in frozen})
        rates = {"duration": settings.duration_learning_rate}
        if settings.backbone_learning_rate:
            trained["backbone"], rates["backbone"] = (
                system.backbone,
                settings.backbone_learning_rate,
            )
        super().__init__(trained.requires_grad_(), examples, validation, settings, precision, rates)
        self.system, self.directions = system, directions
        self._losses = MatchaLosses(system, settings.segment_frames)
        self._encoding = lru_cache(ENCODINGS_KEPT)(self._encode)
        if (
            trained.keys() & BRIDGES
        ):  # which go through whole clips, even if the decoder sees a crop
            self.batches = Batches(examples, settings.batch_size, settings.seed, None)

    def direction(self, batch: Sequence[Example]) -> Tensor:
        return torch.from_numpy(self.directions.drawn(batch)).to(self.device)

    def losses(self, batch: Sequence[Example], step: int | None) -> dict[str, Tensor]:
        direction, backbone = self.direction(batch).unsqueeze(1), self.system.backbone
        control = Control(direction, direction.new_ones(len(batch), 1, 1))
        if backbone.speakers.requires_grad:
            speakers = backbone.speakers[[example.speaker for example in batch]]
            encoding = backbone.encode([example.tokens for example in batch], speakers)
        else:
            encoding = Encoding.join(
                [self._encoding(e.speaker, tuple(e.tokens.tolist())) for e in batch]
            )
        return self._losses(batch, encoding, control)

    def _encode(self, speaker: int, tokens: tuple[int, ...]) -> Encoding:
        """Computed once, since the encoder is frozen; and alone, so that no batch affects it."""
        backbone = self.system.backbone
        with torch.autocast(self.device.type, enabled=False):
            return backbone.encode([np.array(tokens)], backbone.speakers[[speaker]])
