"""The neutral anchor and each emotion's mean, from the training split alone."""

from pathlib import Path

from affetto.corpus.manifest import read_manifest
from affetto.emotion.anchor import EmotionSpace
from affetto.packs import Pack
from affetto.pipeline.work import Work


def run(work: Work, split: Path, embeddings: Path) -> None:
    space = EmotionSpace.fit(read_manifest(split, "train"), Pack(embeddings / "embeddings"))
    space.save(work.out / "emotions.json")
