"""Have a voice speak the test split at each strength, and the free sentences."""

from collections.abc import Sequence
from pathlib import Path
from zlib import crc32

from affetto.corpus.manifest import NEUTRAL, read_manifest
from affetto.corpus.recordings import Recordings
from affetto.corpus.splits import references
from affetto.files import write_json
from affetto.pipeline.work import Work
from affetto.progress import progress
from affetto.scoring.clips import PRECISION, Spoken, write_spoken
from affetto.scoring.script import free_script, held_out_script
from affetto.scoring.settings import SynthesisSettings
from affetto.shards import Shard
from affetto.voice.voice import Voice

CLIPS_AT_ONCE = 48


def run(
    work: Work,
    voice: Path,
    split: Path,
    features: Path | None,
    sentences: Path,
    settings: SynthesisSettings,
    shard: Shard,
) -> None:
    speaker, corpus = Voice(voice), read_manifest(split)
    has_dial = len(speaker.emotions) > 1
    strengths = sorted({1.0, *settings.strengths})
    free = sentences.read_text(encoding="utf-8").splitlines()[: settings.free_sentences]
    script = held_out_script(corpus, settings.neutral)
    sets = [[clip._replace(strength=a) for clip in script] for a in strengths]
    sets.append(free_script(corpus, free))
    batches: Sequence[list[Spoken]] = [
        clips[i : i + CLIPS_AT_ONCE] for clips in sets for i in range(0, len(clips), CLIPS_AT_ONCE)
    ]
    batches = shard.part(batches)  # whole ones, so that the number of shards changes no sample
    paired, recordings = {}, None
    if features and speaker.backend.takes_references:
        paired, recordings = references(corpus), Recordings(features)
    for batch in progress(batches, "Speaking batches"):
        spoken = speaker.say_many(
            [clip.text for clip in batch],
            [clip.speaker for clip in batch],
            [clip.emotion if has_dial and clip.id not in paired else NEUTRAL for clip in batch],
            [clip.strength for clip in batch],
            # The same noise for every system, emotion and strength, so that only they differ.
            seed=[crc32(f"{settings.seed} {clip.speaker} {clip.text}".encode()) for clip in batch],
            reference=[
                recordings[paired[c.id]] if recordings and c.id in paired else None for c in batch
            ],
        )
        for clip, speech in zip(batch, spoken, strict=True):
            speech.save(work.out / clip.file)
    write_spoken(work.out, (clip for batch in batches for clip in batch))
    write_json(work.out / PRECISION, "bfloat16" if speaker.backend.mixed else "float32")
