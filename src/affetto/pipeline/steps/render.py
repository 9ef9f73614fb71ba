"""The demo's corpus: a Piper voice reads each sentence, and every emotion is imposed on it."""

from itertools import product
from pathlib import Path

import numpy as np

from affetto.corpus.manifest import Utterance, write_manifest
from affetto.corpus.piper import Piper
from affetto.corpus.settings import RenderSettings
from affetto.corpus.simulate import MANNERS, impose
from affetto.errors import AffettoError
from affetto.pipeline.work import Work
from affetto.progress import progress


def run(work: Work, settings: RenderSettings, sentences: Path) -> None:
    texts = sentences.read_text(encoding="utf-8").splitlines()
    if settings.sentences > len(texts):
        raise AffettoError(f"The demo has {len(texts)} sentences. Lower render.sentences.")
    piper, random = Piper(settings, work.threads), np.random.default_rng(settings.seed)
    clips = []
    for number, text in enumerate(progress(texts[: settings.sentences], "Rendering"), 1):
        neutral = piper(text)
        for emotion, take in product(MANNERS, range(settings.takes)):
            name = f"piper_{number:03}_{emotion}" + f"_{take + 1}" * bool(take)
            impose(neutral, emotion, random).save(work.out / f"{name}.wav")
            clips.append(Utterance(name, "piper", emotion, text, f"{number:03}", f"{name}.wav"))
    write_manifest(work.out, clips)
