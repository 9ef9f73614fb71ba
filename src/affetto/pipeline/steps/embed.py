"""An emotion embedding for each clip that a system learns from."""

from pathlib import Path

from affetto.corpus.manifest import read_manifest
from affetto.corpus.recordings import Recordings
from affetto.emotion.settings import EmbedderSettings
from affetto.packs import write_pack
from affetto.pipeline.work import Work
from affetto.progress import progress
from affetto.registry import EMBEDDERS
from affetto.shards import Shard


def run(work: Work, features: Path, split: Path, settings: EmbedderSettings, shard: Shard) -> None:
    embed, recordings = EMBEDDERS.load(settings.name)(settings), Recordings(features)
    clips = progress(shard.part(read_manifest(split, "train", "validation")), "Embedding")
    write_pack(
        work.out / "embeddings",
        ((clip.id, embed(recordings[clip.id])) for clip in clips),
        "float32",
    )
