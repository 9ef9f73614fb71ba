"""Copies of a clip from which a judge cannot learn the recording channel."""

from collections.abc import Iterator

import numpy as np
import torch

from affetto.audio.mel import log_mel
from affetto.audio.waveform import Speech, at_level, tilted
from affetto.vocoders.vocoder import Vocoder

LEVELS_DBFS, NOISE_BELOW_DB, EQUALISER_DB = (-38, -16), (20, 60), 4
EQUALISER_HZ = np.geomspace(100, 8000, 6)


def augmented(
    speech: Speech, vocoder: Vocoder, copies: int, random: np.random.Generator
) -> Iterator[Speech]:
    """Copies with random equalisation, level and noise; every other one has been vocoded."""
    mel = torch.from_numpy(log_mel(speech.audio, vocoder.mel)).to(vocoder.window.device)
    with torch.inference_mode():
        vocoded = vocoder(mel).cpu().numpy()
    for copy in range(copies):
        source = speech._replace(audio=vocoded) if copy % 2 else speech
        audio = tilted(
            source, EQUALISER_HZ, random.uniform(-EQUALISER_DB, EQUALISER_DB, len(EQUALISER_HZ))
        )
        level = random.uniform(*LEVELS_DBFS)
        noise = at_level(
            random.standard_normal(len(audio), np.float32), level - random.uniform(*NOISE_BELOW_DB)
        )
        yield speech._replace(audio=at_level(audio, level) + noise)
