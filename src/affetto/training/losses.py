"""Matcha-TTS's three losses, which every task here shares."""

import math
from collections.abc import Sequence
from functools import partial

import numpy as np
import torch
from torch import Tensor
from torch.nn.utils.rnn import pad_sequence

from affetto.adapters.control import Control
from affetto.adapters.matcha.system import Alignment, System, frame_batch, token_of_frame
from affetto.backbones.matcha.flow import drawn_times, flow_loss
from affetto.backbones.matcha.model import Encoding
from affetto.backbones.replay import replays
from affetto.backbones.replay_gradients import ReplayedLoss
from affetto.training.examples import Example

REPLAYED_MULTIPLE = 32  # frames, so that batches come in few shapes


class MatchaLosses:
    def __init__(
        self, system: System, segment_frames: int | None = None, shield_prior: bool = False
    ) -> None:
        """With `shield_prior`, the flow loss does not reach the encoder."""
        self.system, self.segment_frames, self.shield_prior = system, segment_frames, shield_prior
        self._replayed = ReplayedLoss(partial(_flow, system), system)

    def __call__(
        self, batch: Sequence[Example], encoding: Encoding, control: Control | None = None
    ) -> dict[str, Tensor]:
        system, backbone, device = self.system, self.system.backbone, self.system.backbone.device
        durations = pad_sequence(
            [torch.from_numpy(e.durations.astype(np.float32)) for e in batch], True, 1
        )
        # A TextGrid may leave a token no frame, but speaking gives each one at least.
        targets = durations.to(device).clamp_min(1).log().unsqueeze(2)
        misses = system.log_durations(encoding, control).float() - targets

        tokens = [token_of_frame(example.durations) for example in batch]
        mels = [torch.from_numpy(backbone.normalised(example.log_mel)) for example in batch]
        states = system.phone_states(encoding, [example.durations for example in batch], control)
        prior_error = (torch.cat(mels).to(device) - torch.cat(states)).square().mean()

        if self.segment_frames:
            crops = [_crop(len(row), self.segment_frames) for row in mels]
            tokens = [row[crop] for row, crop in zip(tokens, crops, strict=True)]
            mels, states = (
                [row[c] for row, c in zip(rows, crops, strict=True)] for rows in (mels, states)
            )
        if self.shield_prior:
            states = [row.detach() for row in states]
        replaying = replays(device) and torch.is_grad_enabled()
        multiple = REPLAYED_MULTIPLE if replaying else 4
        flow = self._replayed.of if replaying else self._replayed
        prior, mel = (frame_batch(rows, device, multiple) for rows in (states, mels))
        alignment, t = Alignment.of(tokens, device, multiple), drawn_times(len(batch)).to(device)
        return {
            "duration": (misses * encoding.mask).square().sum() / encoding.mask.sum(),
            "prior": 0.5 * (prior_error + math.log(2 * math.pi)),
            "flow": flow(prior, encoding.speaker, alignment, control, mel, t),
        }


def _flow(
    system: System,
    prior: Tensor,
    speaker: Tensor,
    alignment: Alignment,
    control: Control | None,
    mel: Tensor,
    t: Tensor,
) -> Tensor:
    return flow_loss(system.field(prior, speaker, alignment, control), mel, t, alignment.padding)


def _crop(frames: int, segment: int) -> slice:
    if frames <= segment:
        return slice(None)
    # Starts overhang both ends and are pulled in, or an utterance's edges would seldom be seen.
    start = int(torch.randint(-segment // 2, frames - segment // 2, ()).clamp(0, frames - segment))
    return slice(start, start + segment)
