"""VCTK: `wav48_silence_trimmed/p225/p225_001_mic1.flac`, with its text in `txt/p225/p225_001.txt`."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from pathlib import Path

from affetto.corpus.folders import audio_files, read_text, select_by_suffix, stem
from affetto.corpus.manifest import NEUTRAL, LeftOut, Utterance, sentence_key
from affetto.files import visible_files

NAME = re.compile(r"((p\d{3}|s5)_\d{3})(?:_mic([12]))?")  # release 0.80 has one microphone


def select_text_files(files: Iterable[str]) -> list[str]:
    return [file for file in select_by_suffix(files, (".txt",)) if NAME.fullmatch(stem(file))]


def read(folder: Path) -> Iterator[Utterance | LeftOut]:
    texts = {stem(file): file for file in select_text_files(visible_files(folder))}
    takes: dict[str, dict[str, list[str]]] = defaultdict(lambda: defaultdict(list))
    for file in audio_files(folder):
        if name := NAME.fullmatch(stem(file)):
            takes[name[1]][name[3] or "1"].append(file)
        else:
            yield LeftOut(file, "not named like VCTK's p225_001_mic1")
    for clip in sorted(takes.keys() | texts.keys()):
        speaker = clip.partition("_")[0]
        if clip not in takes:
            yield LeftOut(texts[clip], "no audio", speaker)
            continue
        text = read_text(folder / texts[clip]).strip() if clip in texts else ""
        for file in takes[clip][min(takes[clip])]:  # the second microphone has the same take
            if text:
                yield Utterance(clip, speaker, NEUTRAL, text, sentence_key(text), file)
            else:
                yield LeftOut(file, f"no text in {clip}.txt", speaker)
