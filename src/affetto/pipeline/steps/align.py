"""Each token's duration, by MAS against the backbone's prior."""

from collections import defaultdict
from functools import cache, lru_cache
from pathlib import Path

import numpy as np
import torch

from affetto.align.mas import collapsed_share
from affetto.align.refit import align_clip, fit_prior, refitted
from affetto.align.settings import MasSettings
from affetto.backbones.matcha.model import Matcha
from affetto.corpus.manifest import LeftOut, Utterance, read_manifest, write_left_out
from affetto.errors import AffettoError
from affetto.files import write_json
from affetto.packs import Pack, write_pack
from affetto.pipeline.work import Work
from affetto.progress import progress
from affetto.shards import Shard
from affetto.text.symbols import to_tokens
from affetto.training.audition import nearest_row, normalised_mel

CLIPS_FITTED = 256  # of each speaker and emotion; the same ones in every shard


def run(
    work: Work,
    backbone: Path,
    split: Path,
    features: Path,
    settings: MasSettings,
    own_speakers: bool,
    shard: Shard,
) -> None:
    """With `own_speakers`, as for replay, those that the backbone does not know are left out."""
    model, mels = Matcha.load(backbone / "backbone.safetensors"), Pack(features / "mels")
    speakers = defaultdict(list)
    for clip in read_manifest(split, "train", "validation"):
        speakers[clip.speaker].append(clip)
    strangers = sorted(speakers.keys() - set(model.config.speakers)) if own_speakers else []
    if len(strangers) == len(speakers):
        raise AffettoError(
            "The backbone knows none of the replay corpus's speakers. Set matcha.adapt.replay "
            "to the corpus that it was trained on, or to null."
        )
    donor = cache(lambda speaker: nearest_row(model, speakers[speaker], mels))

    @lru_cache(4096)
    @torch.inference_mode()
    def prior(phonemes: str, speaker: str) -> np.ndarray:
        return (
            model.encode([to_tokens(phonemes)], model.speakers[[donor(speaker)]]).prior[0].numpy()
        )

    def aligned(clip: Utterance, mapping: np.ndarray) -> np.ndarray:
        fitted = refitted(prior(clip.phonemes, clip.speaker), mapping)
        return align_clip(fitted, normalised_mel(model, mels, clip))

    @cache
    def mapping(speaker: str, emotion: str) -> np.ndarray:
        clips = [clip for clip in speakers[speaker] if clip.emotion == emotion][:CLIPS_FITTED]
        priors = [prior(clip.phonemes, speaker) for clip in clips]
        fit = fit_prior(priors, [normalised_mel(model, mels, c) for c in clips], settings.rounds)
        share = collapsed[f"{speaker} {emotion}"] = collapsed_share(aligned(c, fit) for c in clips)
        if share > settings.max_collapsed:
            raise AffettoError(
                f"Alignment collapsed for {speaker}, {emotion}: {share:.0%} of symbols got the fewest "
                f"frames possible (align.mas.max_collapsed is {settings.max_collapsed}). Check that "
                "the transcripts match the audio, and that the backbone is trained well enough."
            )
        return fit

    collapsed: dict[str, float] = {}
    wanted = [clip for name in sorted(speakers.keys() - strangers) for clip in speakers[name]]
    clips = shard.part(sorted(wanted, key=lambda clip: (clip.speaker, clip.emotion)))
    durations = (
        (clip.id, aligned(clip, mapping(clip.speaker, clip.emotion)))
        for clip in progress(clips, "Aligning")
    )
    write_pack(work.out / "durations", durations, "int32")
    donors = {clip.speaker: donor(clip.speaker) for clip in clips}
    write_json(work.out / "alignment.json", {"donors": donors, "collapsed": collapsed})
    reason = "not replayed, since the backbone does not know this speaker"
    write_left_out(work.out, [LeftOut(s, reason, s, fault=False) for s in shard.part(strangers)])
