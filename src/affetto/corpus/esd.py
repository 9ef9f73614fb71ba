"""The Emotional Speech Dataset: `0011/Angry/0011_000351.wav`, with texts in `0011/0011.txt`.

An older layout has `train`, `evaluation` and `test` folders under each emotion.
"""

import re
from collections.abc import Iterable, Iterator
from pathlib import Path

from affetto.corpus.folders import audio_files, read_text, select_by_suffix, stem
from affetto.corpus.manifest import LeftOut, Utterance
from affetto.files import visible_files

NAME = re.compile(r"(\d{4})_(\d{6})")
EMOTIONS = ["neutral", "angry", "happy", "sad", "surprise"]  # in the order of their numbers
SENTENCES, LAST_MANDARIN_SPEAKER = 350, "0010"
# In this order: an English file with one Chinese comma is valid Windows-1252 too.
ENCODINGS = ("utf-8", "gb2312", "windows-1252")

LINE = re.compile(r'\s*"?(\d{4}_\d{6})(?i:\.wav)?"?([,;]?)(.*)')
_LABELS = "|".join(
    [*map(str.title, EMOTIONS), *map(str.upper, EMOTIONS), "中立|生气|快乐|伤心|惊喜"]
)
# Some lines have spaces for tabs. A last word is a label unless it may be the sentence's own.
LABEL = re.compile(rf'(?:\t\s*|(?<=[^\w\s])\s*)"?(?i:{_LABELS})"?$|\s+(?:{_LABELS})$')
LATER_COLUMNS = re.compile(rf'(\S\s*\t\s*"?(?i:{_LABELS}))(?:\.?"?\s*\t.*|\.\s*$)')


def select_text_files(files: Iterable[str]) -> list[str]:
    return [file for file in select_by_suffix(files, (".txt",)) if stem(file).isdigit()]


def read(folder: Path) -> Iterator[Utterance | LeftOut]:
    listings = select_text_files(visible_files(folder))
    texts = {
        line[1]: (_text(line[3], line[2]), listing)
        for listing in listings
        for line in map(LINE.match, read_text(folder / listing, ENCODINGS).splitlines())
        if line
    }
    files = audio_files(folder)
    for file in files:
        if not (name := NAME.fullmatch(stem(file))):
            yield LeftOut(file, "not named like ESD's 0011_000351")
            continue
        speaker, (emotion, sentence) = name[1], _take(name[0])
        folders = [part.strip().lower() for part in file.split("/")[-3:-1]]
        emotion = next((part for part in reversed(folders) if part in EMOTIONS), emotion)
        text, _ = texts.get(name[0], ("", ""))
        language = "zh" if speaker <= LAST_MANDARIN_SPEAKER else "en"
        if text:
            sentence = f"{language}{sentence}"
            yield Utterance(name[0], speaker, emotion, text, sentence, file, language=language)
        else:
            yield LeftOut(file, f"no text in {speaker}.txt", speaker, emotion, language == "en")
    for clip in sorted(texts.keys() - set(map(stem, files))):
        reason, english = f"no audio for {clip}", clip[:4] > LAST_MANDARIN_SPEAKER
        yield LeftOut(texts[clip][1], reason, clip[:4], _take(clip)[0], english)


def _take(clip: str) -> tuple[str, str]:
    """The emotion and the sentence that a clip's number stands for. Wordings vary between takes."""
    block, sentence = divmod(int(clip[5:]) - 1, SENTENCES)
    return EMOTIONS[block % len(EMOTIONS)], f"{sentence + 1:03}"


def _text(rest: str, separator: str) -> str:
    """`separator` is empty, but for a file that a spreadsheet saved."""
    rest = LATER_COLUMNS.sub(r"\1", rest)
    text = LABEL.sub("", rest.rstrip().rstrip(separator)).strip().removesuffix(separator)
    if re.fullmatch(r'"(?:[^"]|"")*"', text):
        text = text[1:-1].replace('""', '"')
    return re.sub(r" *\t\s*", " ", text.strip())
