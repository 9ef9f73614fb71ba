"""Praat TextGrids with a `phones` tier, and which clip each belongs to."""

import re
import zipfile
from collections import defaultdict
from pathlib import Path
from typing import NamedTuple

from praatio.utilities.errors import PraatioException
from praatio.utilities.textgrid_io import parseTextgridStr

from affetto.corpus.folders import read_text, stem
from affetto.corpus.manifest import Utterance
from affetto.errors import AffettoError
from affetto.files import visible_files

SILENCES = {"", "sil", "sp", "pau", "<eps>", "<sil>"}


class Interval(NamedTuple):
    start: float  # seconds
    end: float
    label: str


class Timing(NamedTuple):
    """Without the silences."""

    seconds: float
    words: list[Interval]
    phones: list[Interval]


def parse_textgrid(text: str) -> Timing:
    try:
        grid = parseTextgridStr(text)
        tiers = {
            # With several speakers in a file, MFA writes "name - phones".
            tier["name"].rpartition(" - ")[2].strip().lower().removesuffix("s"): [
                Interval(float(start), float(end), label.strip())
                for start, end, label in tier["entries"]
                if label.strip().lower() not in SILENCES
            ]
            for tier in grid["tiers"]
            if tier["class"] == "IntervalTier"
        }
    except (PraatioException, ValueError, LookupError, AttributeError, TypeError) as error:
        raise AffettoError("its TextGrid is not in one of Praat's text formats") from error
    if not tiers.get("phone"):
        raise AffettoError("its TextGrid has no tier called phones")
    return Timing(float(grid["xmax"]), tiers.get("word", []), tiers["phone"])


class TextGrids:
    """In a folder at any depth, or in its `textgrids.zip`; named by a clip's id or its audio file."""

    def __init__(self, folder: Path) -> None:
        zipped = folder / "textgrids.zip"
        self._root: Path | zipfile.Path = zipfile.Path(zipped) if zipped.exists() else folder
        listed = zipfile.ZipFile(zipped).namelist() if zipped.exists() else visible_files(folder)
        self._files = defaultdict(list)
        for file in sorted(file for file in listed if file.lower().endswith(".textgrid")):
            self._files[stem(file)].append(file)

    def __len__(self) -> int:
        return sum(map(len, self._files.values()))

    def timing(self, clip: Utterance) -> Timing:
        files = self._files.get(clip.id.lower()) or self._files.get(stem(clip.file), [])
        if len(files) > 1:  # speakers may share file names
            files = _select_by_directory(files, clip)
        if len(files) != 1:
            raise AffettoError(f"{len(files)} TextGrids have its name" if files else "no TextGrid")
        return parse_textgrid(read_text(self._root / files[0]))


def _select_by_directory(files: list[str], clip: Utterance) -> list[str]:
    """Return those of `files` in the clip's own subdirectory, or else in one named for its speaker."""
    audio_path = "/" + clip.file.lower().rpartition(".")[0]
    mirrored = [f for f in files if f"/{f.lower()}".endswith(f"{audio_path}.textgrid")]
    if len(mirrored) == 1:
        return mirrored
    speaker = re.compile(rf"(?<![^\W_]){re.escape(clip.speaker)}(?![^\W_])", re.IGNORECASE)
    return [file for file in files if speaker.search(file.rpartition("/")[0])] or files
