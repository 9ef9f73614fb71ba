"""Training Matcha-TTS from nothing, with MAS at every step unless durations are given."""

from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor

from affetto.adapters.matcha.system import System, frame_batch
from affetto.align.mas import search
from affetto.backbones.matcha.model import Encoding, Matcha
from affetto.text.symbols import IDS
from affetto.training.examples import Batches, Example
from affetto.training.losses import MatchaLosses
from affetto.training.settings import Training
from affetto.training.task import GradientTask

# An untrained encoder lets MAS give most tokens a single frame, and it never recovers. A penalty on
# distance from the diagonal holds the path up until the encoder can.
DIAGONAL_PENALTY, PENALTY_HALF_LIFE, PENALTY_STEPS = 1e4, 100, 1200

STAND_INS = {".": "!?…", ",": ";:—", "k": "x", "l": "ɬ", "t": "ʔ", "ɹ": "r", "j": "ʲ", "h": "ç"}
FEWEST_SIGHTINGS = 20


class PretrainTask(GradientTask[Example]):
    def __init__(
        self,
        model: Matcha,
        examples: Sequence[Example],
        validation: Sequence[Example],
        settings: Training,
        precision: str,
    ) -> None:
        super().__init__(model, examples, validation, settings, precision, {})
        self.model = model
        # An untrained decoder's gradient would drown the prior loss, and MAS would collapse.
        self._losses = MatchaLosses(System(model), settings.segment_frames, shield_prior=True)
        # By whole length, even if cropped: the encoder sees all of each clip.
        self.batches = Batches(examples, settings.batch_size, settings.seed, None)

    def losses(self, batch: Sequence[Example], step: int | None) -> dict[str, Tensor]:
        speakers = self.model.speakers[[example.speaker for example in batch]]
        encoding = self.model.encode([example.tokens for example in batch], speakers)
        guided = step is not None and step < PENALTY_STEPS
        penalty = DIAGONAL_PENALTY * 0.5 ** ((step or 0) / PENALTY_HALF_LIFE) if guided else 0
        aligned = batch if batch[0].durations.size else self._aligned(batch, encoding, penalty)
        return self._losses(aligned, encoding)

    @torch.no_grad()
    def _aligned(
        self, batch: Sequence[Example], encoding: Encoding, penalty: float
    ) -> list[Example]:
        frames, tokens = np.array([(len(e.log_mel), len(e.tokens)) for e in batch]).T.copy()
        mel = frame_batch(
            [torch.from_numpy(self.model.normalised(e.log_mel)) for e in batch], self.device
        )
        with torch.autocast(self.device.type, enabled=False):
            scores = mel @ encoding.prior.mT - 0.5 * encoding.prior.square().sum(2).unsqueeze(1)
        if penalty:
            time, text = (
                (torch.arange(width) / torch.from_numpy(lengths)[:, None]).to(self.device)
                for width, lengths in zip(scores.shape[1:], (frames, tokens), strict=True)
            )
            scores -= penalty * (time.unsqueeze(2) - text.unsqueeze(1)).square()
        durations = search(scores.cpu().numpy(), frames, tokens)
        return [
            e._replace(durations=row[: len(e.tokens)])
            for e, row in zip(batch, durations, strict=True)
        ]


@torch.no_grad()
def fill_rare_symbols(model: Matcha, examples: Sequence[Example]) -> None:
    """Give a symbol that the corpus hardly has, such as `?`, the embedding of its nearest kin."""
    table = model.encoder.embedding.weight
    sightings = np.bincount(np.concatenate([e.tokens for e in examples]), minlength=len(table))
    for common, relatives in STAND_INS.items():
        for symbol in relatives:
            if sightings[IDS[symbol]] < FEWEST_SIGHTINGS:
                table[IDS[symbol]] = table[IDS[common]]
