"""LibriTTS: `19/198/19_198_000000_000000.wav`, with its text beside it in `.normalized.txt`."""

import re
from collections.abc import Iterable, Iterator
from pathlib import Path

from affetto.corpus.folders import audio_files, read_text, select_by_suffix, stem
from affetto.corpus.manifest import NEUTRAL, LeftOut, Utterance, sentence_key
from affetto.files import visible_files

NAME = re.compile(r"(\d+)_\d+_\d{6}_\d{6}")


def select_text_files(files: Iterable[str]) -> list[str]:
    return select_by_suffix(files, (".normalized.txt",))


def read(folder: Path) -> Iterator[Utterance | LeftOut]:
    texts = {stem(stem(file)): file for file in select_text_files(visible_files(folder))}
    files = audio_files(folder)
    for file in files:
        if not (name := NAME.fullmatch(stem(file))):
            yield LeftOut(file, "not named like LibriTTS's 19_198_000000_000000")
        elif name[0] in texts and (text := read_text(folder / texts[name[0]]).strip()):
            yield Utterance(name[0], name[1], NEUTRAL, text, sentence_key(text), file)
        else:
            yield LeftOut(file, f"no text in {name[0]}.normalized.txt", name[1])
    for clip in sorted(texts.keys() - set(map(stem, files))):
        yield LeftOut(texts[clip], "no audio", clip.partition("_")[0])
