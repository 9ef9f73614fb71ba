"""Which row of the backbone's speaker table a corpus's speaker starts from."""

from collections.abc import Mapping, Sequence

import numpy as np
import torch

from affetto.align.refit import misfit
from affetto.backbones.matcha.model import Matcha
from affetto.corpus.manifest import NEUTRAL, Utterance
from affetto.errors import AffettoError
from affetto.text.symbols import to_tokens

CLIPS = 8


def normalised_mel(model: Matcha, mels: Mapping[str, np.ndarray], clip: Utterance) -> np.ndarray:
    if not np.isfinite(mels[clip.id]).all():
        raise AffettoError(
            f"The mel of {clip.id} is not finite. Delete results/data/features and run again."
        )
    return model.normalised(mels[clip.id])


@torch.inference_mode()
def nearest_row(model: Matcha, own: Sequence[Utterance], mels: Mapping[str, np.ndarray]) -> int:
    """The speaker's own, or the one whose prior best fits their neutral clips."""
    if own[0].speaker in model.config.speakers:
        return model.config.speakers.index(own[0].speaker)
    misfits = np.zeros(len(model.speakers))
    for clip in sorted(own, key=lambda clip: clip.emotion != NEUTRAL)[:CLIPS]:
        priors = model.encode([to_tokens(clip.phonemes)] * len(misfits), model.speakers).prior
        mel = normalised_mel(model, mels, clip)
        misfits += [misfit(prior, mel) for prior in priors.cpu().numpy()]
    return int(misfits.argmin())
