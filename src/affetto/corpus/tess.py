"""The Toronto Emotional Speech Set: `OAF_back_angry.wav` says "Say the word back."."""

import re
from collections.abc import Iterator
from pathlib import Path

from affetto.corpus.folders import audio_files, stem
from affetto.corpus.manifest import LeftOut, Utterance

NAME = re.compile(r"([oy]a)f?_([a-z]+)_(angry|disgust|fear|happy|neutral|ps|sad)")  # one is OA_bite


def read(folder: Path) -> Iterator[Utterance | LeftOut]:
    for file in audio_files(folder):
        if not (name := NAME.fullmatch(stem(file))):
            yield LeftOut(file, "not named like TESS's OAF_back_angry")
            continue
        speaker, word = f"{name[1].upper()}F", name[2]
        emotion = "surprise" if name[3] == "ps" else name[3]
        text = f"Say the word {word}."
        yield Utterance(f"{speaker}_{word}_{name[3]}", speaker, emotion, text, word, file)
