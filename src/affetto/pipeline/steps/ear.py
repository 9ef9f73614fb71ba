"""What lets a voice hear the emotion of a reference clip."""

from pathlib import Path

import numpy as np

from affetto.corpus.manifest import read_manifest
from affetto.emotion.reader import Reader
from affetto.emotion.settings import EmbedderSettings
from affetto.packs import Pack
from affetto.pipeline.work import Work
from affetto.voice.calibration import EAR, Ear


def run(work: Work, split: Path, embeddings: Path, embedder: EmbedderSettings) -> None:
    clips, own = read_manifest(split, "train"), Pack(embeddings / "embeddings")
    heard = np.array([own[clip.id] for clip in clips], float)
    reader = Reader.fit(heard, [clip.emotion for clip in clips], [clip.speaker for clip in clips])
    Ear(embedder=embedder, reader=reader).write(work.out / EAR)
