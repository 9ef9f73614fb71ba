"""Speaking a recording's own text again, with its timing and in its style."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor
from torch.nn.utils.rnn import pad_sequence

from affetto.align.mas import search
from affetto.backbones.styletts2.full.diffusion import Condition
from affetto.backbones.styletts2.full.features import energy, input_mel
from affetto.backbones.styletts2.kokoro import Score
from affetto.backbones.styletts2.settings import FRAME
from affetto.training.styletts2.losses import duration_losses, mel_loss
from affetto.training.styletts2.networks import Networks, cropped, crops
from affetto.training.styletts2.takes import Take


class Clip(NamedTuple):
    tokens: Tensor
    audio: Tensor  # (frames, FRAME)
    mel: Tensor  # (2 × frames, bands)


def on_device(take: Take, device: torch.device) -> Clip:
    tokens, audio = (torch.from_numpy(values).to(device) for values in (take.tokens, take.audio))
    return Clip(tokens, audio.view(-1, FRAME), input_mel(audio))


class Reconstruction(NamedTuple):
    real: Tensor  # (batch, samples)
    ours: Tensor
    recorded: Score  # with the recording's own contours
    styles: Tensor  # of the whole clips
    contexts: list[Tensor]  # PL-BERT's states
    losses: dict[str, Tensor]


def reconstruct(nets: Networks, clips: Sequence[Clip], most_frames: int) -> Reconstruction:
    """The text's side takes whole clips, one by one, so that nothing depends on padding."""
    model, tokens = nets.model, [clip.tokens for clip in clips]
    guesses, soft = zip(*nets.teachers.aligner([c.mel for c in clips], tokens), strict=True)
    durations = [monotonic_durations(attention) for attention in soft]
    hard = [
        torch.eye(len(own))[:, np.repeat(np.arange(len(own)), own)].to(soft[0]) for own in durations
    ]
    styles = torch.cat([model.style(clip.mel[None]) for clip in clips])
    contexts = [model.bert(own[None])[0] for own in tokens]
    styled, lasting = zip(
        *map(nets.predicted, (c[None] for c in contexts), styles[:, None], strict=True), strict=True
    )

    phones = [model.text_encoder(own[None])[0].float() for own in tokens]
    paths = soft if nets.training and np.random.rand() < 0.5 else hard
    states = [path.T @ own for path, own in zip(paths, phones, strict=True)]
    if nets.bridge:
        residuals = nets.bridge(pad_sequence(phones, batch_first=True), durations)
        states = [own + row[: len(own)] for own, row in zip(states, residuals, strict=True)]

    spans = crops([len(clip.audio) for clip in clips], most_frames)
    real = cropped([clip.audio for clip in clips], spans).flatten(1)
    mel = cropped([clip.mel for clip in clips], [slice(2 * s.start, 2 * s.stop) for s in spans])
    frames = [own[path.argmax(0)] for path, own in zip(hard, styled, strict=True)]
    ours, score = nets.speak(cropped(states, spans), cropped(frames, spans), model.style(mel))
    recorded = score._replace(pitch=nets.teachers.pitch_extractor(mel), energy=energy(mel))

    each = [duration_losses(own, path.sum(1)) for own, path in zip(lasting, hard, strict=True)]
    losses = {name: torch.stack([own[name] for own in each]).mean() for name in each[0]} | {
        "mel": mel_loss(real, ours),
        "pitch": F.smooth_l1_loss(score.pitch, recorded.pitch),
        "energy": F.smooth_l1_loss(score.energy, recorded.energy),
        "recognition": torch.stack(list(map(F.cross_entropy, guesses, tokens, strict=True))).mean(),
        "monotonic": torch.stack(list(map(F.l1_loss, soft, hard, strict=True))).mean(),
    }
    return Reconstruction(real, ours, recorded, styles.detach(), contexts, losses)


def monotonic_durations(attention: Tensor) -> np.ndarray:
    tokens, frames = attention.shape
    return search(attention.detach().T[None].cpu().numpy(), np.array([frames]), np.array([tokens]))[
        0
    ]


def condition(contexts: Sequence[Tensor], references: Tensor) -> Condition:
    counted = [row.new_ones(len(row), 1, dtype=torch.bool) for row in contexts]
    text, marks = (pad_sequence(list(rows), batch_first=True) for rows in (contexts, counted))
    return Condition(text.float(), references, marks)


def sampled(nets: Networks, given: Condition) -> Tensor:
    """In few steps, since the gradient passes through them all."""
    return nets.model.diffusion.sample(given, levels=np.random.randint(3, 5))


def diffusion_losses(nets: Networks, styles: Tensor, given: Condition) -> dict[str, Tensor]:
    return {
        "diffusion": nets.model.diffusion.loss(styles, given),
        "style": F.l1_loss(sampled(nets, given), styles),
    }
