"""Durations for Matcha-TTS's tokens, from the attention of StyleTTS 2's recogniser."""

from pathlib import Path

import numpy as np
import torch

from affetto.align.intervals import timing_of
from affetto.align.textgrids import Timing
from affetto.audio.settings import MelSettings
from affetto.backbones.styletts2.full.published import load_aligner
from affetto.backbones.styletts2.full.settings import FullShape
from affetto.backbones.styletts2.settings import FRAME, SAMPLE_RATE
from affetto.corpus.manifest import Utterance, read_manifest
from affetto.corpus.recordings import Recordings
from affetto.pipeline.timings import write_durations
from affetto.pipeline.work import Work
from affetto.shards import Shard
from affetto.text.styletts2 import spelt
from affetto.training.styletts2.reconstruction import monotonic_durations, on_device
from affetto.training.styletts2.takes import SILENCE, Take


@torch.inference_mode()
def run(
    work: Work,
    weights: Path,
    split: Path,
    features: Path,
    mel: MelSettings,
    max_left_out: float,
    shard: Shard,
) -> None:
    aligner, recordings = load_aligner(weights, FullShape()), Recordings(features)

    def timing(clip: Utterance) -> Timing:
        speech = recordings[clip.id]
        own = on_device(Take.of(clip, speech), torch.device("cpu"))
        ((_, attention),) = aligner([own.mel], [own.tokens])
        ends = np.cumsum(monotonic_durations(attention))[
            :-1
        ]  # of the first blank, then each symbol
        edges = (ends * FRAME - SILENCE) / SAMPLE_RATE
        return timing_of(spelt(clip.phonemes), edges, speech.seconds)

    clips = shard.part(read_manifest(split, "train", "validation"))
    write_durations(work.out, clips, timing, features, mel, max_left_out)
