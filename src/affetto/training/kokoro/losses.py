"""How far Kokoro's prosody and sound are from a recording's, given its durations."""

import torch
import torch.nn.functional as F
from torch import Tensor

from affetto.adapters.kokoro.adapter import Prosody
from affetto.adapters.kokoro.system import Line, System
from affetto.backbones.styletts2.kokoro import Score
from affetto.backbones.styletts2.settings import FRAME
from affetto.training.kokoro.takes import Take, log_mel

SLIDE = 3  # instants
QUIET = -4.0  # log energy; below it lies a recording's noise
PATCH, SLICES = 4, 512  # instants of the mel seen together, and directions to see them from


def prosody_losses(system: System, line: Line, prosody: Prosody, take: Take) -> dict[str, Tensor]:
    pitch, energy = (contour.flatten() for contour in system.contours(line, prosody))
    real_pitch, real_energy = (contour.flatten() for contour in _contours(take, pitch.device))
    durations = system.stretch(line, prosody.expected).flatten()
    real = torch.from_numpy(take.durations.astype("float32")).to(pitch.device)

    voiced = real_pitch > 0
    ours, theirs = (hertz.clamp_min(0).add(10).log() for hertz in (pitch, real_pitch))
    # Where an accent falls is hard to predict, so instant by instant the safest tune is a flat one.
    # Comparing distributions as well keeps its range, and the steepness of its glides.
    tunes = _tune(ours, _steady(prosody, voiced)), _tune(theirs, voiced)
    spread, glides = (tunes[0] - tunes[1]).nan_to_num().abs().mean(1)
    return {
        "duration": (durations - real).abs().mean() / 4,
        "tempo": (durations[1:-1].sum() / real[1:-1].sum()).log().abs(),
        "pitch": ((ours - theirs).abs() * voiced).sum() / voiced.sum().clamp_min(1),
        "range": 3 * spread,
        "glide": 8 * glides,
        "voicing": (prosody.pitch.flatten() * ~voiced).abs().mean() / 400,
        "energy": (energy.clamp_min(QUIET) - real_energy.clamp_min(QUIET)).abs().mean() / 8,
    }


def _steady(prosody: Prosody, voiced: Tensor) -> Tensor:
    """Where it is `voiced`, less Kokoro's slides into and out of voicing, which nobody hears."""
    pitch, energy = prosody.pitch.detach().flatten(), prosody.energy.flatten()
    unvoiced = (pitch < 0.7 * pitch.where(voiced, torch.nan).nanmedian()) | (energy < 0)
    return voiced & (F.max_pool1d(unvoiced.float()[None], 2 * SLIDE + 1, 1, SLIDE)[0] == 0)


def _tune(log_pitch: Tensor, voiced: Tensor) -> Tensor:
    """Quantiles of the voiced values, and of their changes."""
    values = log_pitch.where(voiced, torch.nan)
    levels = torch.linspace(0.05, 0.95, 19, device=values.device)
    return torch.stack([v.nanquantile(levels) for v in (values, values[2:] - values[:-2])])


def mel_loss(system: System, line: Line, take: Take, segment: int | None, mixed: bool) -> Tensor:
    """The decoder is given the recording's own contours, so that only its timbre is judged."""
    device, frames = system.backbone.device, int(take.durations.sum())
    score = system.score(line, torch.from_numpy(take.durations).long(), *_contours(take, device))
    start = int(torch.randint(max(frames - (segment or frames), 0) + 1, ()))
    end = start + (segment or frames)
    pitch, energy = (contour[:, 2 * start : 2 * end] for contour in (score.pitch, score.energy))
    cropped = Score(score.states[:, start:end], pitch, energy, score.style)
    audio = system.backbone.render(cropped, mixed=mixed)
    real = torch.from_numpy(take.audio[start * FRAME : end * FRAME]).to(device)
    ours, theirs = log_mel(audio), log_mel(real)
    # No alignment is exact, so instant by instant the safest sound is a smeared one.
    slices = F.normalize(torch.randn(PATCH * ours.shape[1], SLICES), dim=0).to(device)
    textures = _texture(ours, slices) - _texture(theirs, slices)
    return 0.2 * (ours - theirs).abs().mean() + 4.5 * textures.abs().mean()


def _texture(mel: Tensor, slices: Tensor) -> Tensor:
    """Sorted over time: each band, its change in time and towards the next band, and random mixes
    of short patches. The distance between two is a sliced Wasserstein distance."""
    patches = mel.unfold(0, PATCH, 1)
    now, after = patches[..., 0], patches[..., 1]
    views = now, 2 * (after - now), now.diff(dim=1), patches.flatten(1) @ slices
    return torch.cat(views, dim=1).sort(0).values


def _contours(take: Take, device: torch.device) -> tuple[Tensor, ...]:
    return torch.from_numpy(take.signal[None, :, :2].astype("float32")).to(device).chunk(2, dim=2)
