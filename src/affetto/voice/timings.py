"""Words' times, as JSON or as subtitles."""

import html
from collections.abc import Iterator, Sequence
from pathlib import Path

from affetto.errors import unknown
from affetto.files import atomic, write_json
from affetto.voice.joining import Timed

SUFFIXES = ".json", ".srt", ".vtt"
WIDEST, LONGEST_GAP = 42, 0.6  # characters of a subtitle; seconds within one


def require_timings_suffix(path: Path) -> None:
    if path.suffix.lower() not in SUFFIXES:
        raise unknown("ending for timings", path.suffix, SUFFIXES)


def write_timings(path: Path, words: Sequence[Timed]) -> None:
    require_timings_suffix(path)
    if path.suffix.lower() == ".json":
        return write_json(path, [word._asdict() for word in words])
    web, blocks = path.suffix.lower() == ".vtt", []
    for number, line in enumerate(_subtitles(words), 1):
        text = " ".join(word.word for word in line)
        # SubRip has no escapes, and players take its brackets for styling.
        text = (
            html.escape(text, quote=False) if web else text.translate(str.maketrans("<>{}", "‹›()"))
        )
        start, end = (
            _clock(seconds, "." if web else ",") for seconds in (line[0].start, line[-1].end)
        )
        blocks.append(f"{number}\n{start} --> {end}\n{text}\n\n")
    with atomic(path) as draft:
        draft.write_text("WEBVTT\n\n" * web + "".join(blocks), encoding="utf-8")
    return None


def _subtitles(words: Sequence[Timed]) -> Iterator[list[Timed]]:
    line: list[Timed] = []
    for word in words:
        full = sum(len(own.word) + 1 for own in line) + len(word.word) > WIDEST
        if line and (
            full
            or line[-1].word.rstrip("\"'”’)").endswith(tuple(".!?…"))
            or word.start - line[-1].end > LONGEST_GAP
        ):
            yield line
            line = []
        line.append(word)
    yield from filter(None, [line])


def _clock(seconds: float, point: str) -> str:
    minutes, milliseconds = divmod(round(1000 * seconds), 60_000)
    return f"{minutes // 60:02}:{minutes % 60:02}:{milliseconds // 1000:02}{point}{milliseconds % 1000:03}"
