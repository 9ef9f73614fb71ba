"""Which corpus a folder is, and which of its clips can be used."""

from collections import Counter
from collections.abc import Sequence
from filecmp import cmp
from importlib import import_module
from pathlib import Path

from affetto.corpus.folders import audio_files, select_audio_files, stem
from affetto.corpus.manifest import NEUTRAL, LeftOut, Utterance
from affetto.corpus.own import find_columns
from affetto.errors import AffettoError
from affetto.files import escape_file_name, visible_files
from affetto.registry import READERS

BROKEN_LINK = "a broken link; restore its target or remove it"
INVALID_NAME = "its name is not valid UTF-8; rename it"


def corpora_in(folder: Path) -> list[str]:
    """Those whose way of naming files one in a hundred or more of the folder's audio follows."""
    modules = {name: import_module(READERS.module(name)) for name in READERS.entries}
    patterns = {name: module.NAME for name, module in modules.items() if hasattr(module, "NAME")}
    stems = [stem(file) for file in audio_files(folder)]
    counts = Counter(name for s in stems for name, rule in patterns.items() if rule.fullmatch(s))
    return sorted(name for name, count in counts.items() if count >= len(stems) / 100)


def select_corpus_files(corpus_name: str, files: Sequence[str]) -> list[str]:
    """Return those of `files` that the reader of `corpus_name` reads or lists.

    A reader that opens text files defines `select_text_files`, and finds them through it.
    """
    reader = import_module(READERS.module(corpus_name))
    text_files = reader.select_text_files(files) if hasattr(reader, "select_text_files") else []
    return select_audio_files(files) + text_files


def recognise(folder: Path) -> str:
    if not folder.is_dir():
        raise AffettoError(
            f"{folder} is not a folder. Name the one that holds the unpacked corpus."
        )
    found = corpora_in(folder)
    filed = any(path.name.lower() == NEUTRAL and path.is_dir() for path in folder.iterdir())
    columns = find_columns(folder)
    if "emotion" in columns or ("speaker" in columns and found == ["ljspeech"]):
        return "own"
    if (columns and not found) or (filed and "esd" not in found):  # ESD has emotion folders too
        return "own"
    if len(found) > 1:
        raise AffettoError(f"{folder} holds {' and '.join(found)}. Name the folder of one corpus.")
    if found:
        return found[0]
    if (folder / "metadata.csv").exists():  # a layout that many other corpora borrow
        return "ljspeech"
    if any(file.count("/") == 1 for file in audio_files(folder)):
        return "own"
    known = ", ".join(name for name in READERS.entries if name not in ("demo", "own"))
    raise AffettoError(
        f"{folder} has no audio named as in a known corpus: {known}. For your own recordings, add a "
        "metadata.csv with the columns file, text and emotion, or make a folder for each emotion."
    )


def list_clips(folder: Path, name: str) -> tuple[list[Utterance], list[LeftOut]]:
    """In order of id. A second, identical copy of a clip is passed over."""
    clips: dict[str, Utterance] = {}
    left_out = []
    for entry in READERS.load(name)(folder):
        if isinstance(entry, LeftOut):
            left_out.append(entry)
        elif escape_file_name(entry.file) != entry.file:
            left_out.append(entry.left_out(INVALID_NAME))
        elif (twin := clips.setdefault(entry.id, entry)) is not entry and not cmp(
            folder / twin.file, folder / entry.file, shallow=False
        ):
            left_out.append(entry.left_out(f"another file, {twin.file}, is the same clip"))
    left_out = [_escape_entry(loss) for loss in left_out]
    left_out += _list_broken_links(folder, name)
    if not clips:
        others = [other for other in corpora_in(folder) if name not in (other, "own")]
        cause = f" It looks like {' and '.join(others)}." if others else ""
        cause = cause or "".join(f" {loss.file}: {loss.reason}." for loss in left_out[:1])
        raise AffettoError(
            f"{folder} holds no clips of the corpus '{name}'.{cause} Name the folder that does."
        )
    return [clips[clip] for clip in sorted(clips)], left_out


def _escape_entry(entry: LeftOut) -> LeftOut:
    """Return `entry` with strings that can be written as UTF-8, whatever bytes the names have."""
    file, reason, speaker, emotion = map(escape_file_name, entry[:4])
    if file != entry.file:
        reason = INVALID_NAME
    return LeftOut(file, reason, speaker, emotion, entry.fault)


def _list_broken_links(directory: Path, corpus_name: str) -> list[LeftOut]:
    """List each link with no target that would be audio, a transcript or a subdirectory."""
    broken_links: list[str] = []
    files = list(visible_files(directory, broken_links=broken_links))
    if not broken_links:
        return []
    inputs = set(select_corpus_files(corpus_name, files + broken_links))
    return [
        LeftOut(escape_file_name(link), BROKEN_LINK)
        for link in sorted(broken_links)
        if link in inputs or not Path(link).suffix
    ]
