"""A style for each speaker and emotion, so that a voice needs no reference clip."""

from collections import defaultdict
from collections.abc import Iterable, Sequence

import torch
from torch import Tensor

from affetto.corpus.manifest import NEUTRAL, Utterance


def mean_styles(
    styles: Iterable[tuple[Utterance, Tensor]], speakers: Sequence[str]
) -> dict[str, Tensor]:
    """A speaker who never recorded an emotion moves from neutral as the others do on average."""
    groups = defaultdict[str, defaultdict[str, list[Tensor]]](lambda: defaultdict(list))
    for clip, style in styles:
        groups[clip.emotion][clip.speaker].append(style)
    means = {e: {s: _mean(own) for s, own in groups[e].items()} for e in sorted(groups)}
    neutral, filled = means[NEUTRAL], {}
    for emotion, own in means.items():
        shift = _mean([style - neutral[speaker] for speaker, style in own.items()])
        filled[emotion] = torch.stack([own.get(name, neutral[name] + shift) for name in speakers])
    return filled


def _mean(styles: list[Tensor]) -> Tensor:
    return torch.stack(styles).mean(0)
