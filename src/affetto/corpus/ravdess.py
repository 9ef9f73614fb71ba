"""RAVDESS: `03-01-05-02-01-01-12.wav` gives, after the modality and the channel, the emotion,
the intensity, the sentence, the repetition and the actor."""

import re
from collections.abc import Iterator
from pathlib import Path

from affetto.corpus.folders import audio_files, stem
from affetto.corpus.manifest import LeftOut, Utterance

NAME = re.compile(r"0[13]-0([12])-0([1-8])-0[12]-0([12])-0[12]-(\d\d)")
EMOTIONS = ["neutral", "calm", "happy", "sad", "angry", "fearful", "disgust", "surprise"]
SENTENCES = {"1": "Kids are talking by the door.", "2": "Dogs are sitting by the door."}


def read(folder: Path) -> Iterator[Utterance | LeftOut]:
    for file in audio_files(folder):
        if not (name := NAME.fullmatch(stem(file))):
            yield LeftOut(file, "not named like RAVDESS's 03-01-05-02-01-01-12")
            continue
        channel, number, sentence, actor = name.groups()
        speaker, emotion = f"Actor_{actor}", EMOTIONS[int(number) - 1]
        if channel == "1":
            yield Utterance(name[0], speaker, emotion, SENTENCES[sentence], sentence, file)
        else:
            yield LeftOut(file, "sung", speaker, emotion, fault=False)
