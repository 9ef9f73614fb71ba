"""Choosing a test's clips, and keeping levelled copies of exactly what will be heard."""

import random
import sys
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from itertools import chain, zip_longest
from pathlib import Path

import numpy as np

from affetto.audio.waveform import Speech, active_level, read_audio
from affetto.corpus.manifest import NEUTRAL
from affetto.errors import AffettoError, unknown
from affetto.files import atomic_folder, read_rows, sha256
from affetto.listening.correlation import MIN_CORRELATION_POINTS
from affetto.listening.settings import CARD, PLAIN, REFERENCE, Card, Design, Item, Stimulus
from affetto.scoring.clips import TEST, read_spoken
from affetto.scoring.settings import RECORDINGS

LEVEL = -26  # dBFS


def build(
    folder: Path,
    speech: Mapping[str, Path],
    design: Design,
    systems: Sequence[str],
    clips: int,
    blocks: int,
) -> None:
    """Each listener hears every system on `clips` clips of each emotion."""
    if design == "mushra":
        raise AffettoError(
            "mushra is for imported ratings. To serve a test like it, choose intensity."
        )
    spoken = dict(_files(speech, written) for written in systems)
    if len(spoken) < 1 + (design == "cmos"):
        raise AffettoError("Give --systems the candidate, then each system to compare it with.")
    test_list = read_rows(speech[RECORDINGS] / "test_list.jsonl")
    rows = _chosen(test_list, clips, blocks, distinct_references=design == "intensity")
    if design == "intensity" and not _has_usable_references(rows, test_list):
        print(
            "Note: the test clips have too few distinct references of their emotion "
            "(split.reference), so each clip's own recording is its reference.",
            file=sys.stderr,
        )
        _, recordings = _files(speech, RECORDINGS)
        rows = [row | {"reference": recordings[row["id"]][1]} for row in rows]
    sources = []
    for row in rows:
        if missing := [name for name, files in spoken.items() if row["id"] not in files]:
            raise AffettoError(
                f"{missing[0]} has no audio for the test clip {row['id']}. Run `affetto run` first."
            )
        given = {REFERENCE: row["reference"], PLAIN: row["neutral_reference"]}
        own = {name: files[row["id"]] for name, files in spoken.items()}
        sources.append(
            own | {role: (speech[RECORDINGS] / file, file) for role, file in given.items()}
        )
    paths = {path for own in sources for path, _ in own.values()}
    _check_audio_exists(paths, speech[RECORDINGS])
    with atomic_folder(folder) as draft:
        heard = _levelled(paths, draft / "audio")
        items = [
            Item(
                clip=row["id"],
                emotion=row["emotion"],
                stimuli={
                    name: Stimulus(system=name, file=file, source=sha256(path), audio=heard[path])
                    for name, (path, file) in own.items()
                },
            )
            for row, own in zip(rows, sources, strict=True)
        ]
        Card(design=design, systems=list(spoken), items=items, blocks=blocks).write(draft / CARD)


def _check_audio_exists(paths: set[Path], recordings_directory: Path) -> None:
    missing = sorted(path for path in paths if not path.is_file())
    if any(path.is_relative_to(recordings_directory) for path in missing):
        raise AffettoError(
            f"A listening test needs the corpus's recordings, which {recordings_directory} lacks; "
            "DVC does not share them by default. With the corpus on this machine, run "
            "`affetto run -R recordings`."
        )
    if missing:
        raise AffettoError(f"{missing[0]} is missing. Restore it with `dvc checkout`.")


def _has_usable_references(
    rows: Sequence[dict[str, str]], test_list: Sequence[dict[str, str]]
) -> bool:
    """Return whether the references of the chosen `rows` allow a correlation in each emotion.

    A reference may repeat only if it comes from a reference split, since systems were then
    conditioned on it. Without that split, a speaker has one reference for each emotion, which is
    the neutral clip if training has no other.
    """
    references = {(row["speaker"], row["emotion"], row["reference"]) for row in test_list}
    has_reference_split = len(references) > len({key[:2] for key in references})
    for emotion, clip_count in Counter(row["emotion"] for row in rows).items():
        emotion_rows = [row for row in rows if row["emotion"] == emotion]
        required = min(clip_count, MIN_CORRELATION_POINTS) if has_reference_split else clip_count
        usable = {
            row["reference"]
            for row in emotion_rows
            if emotion == NEUTRAL or row["reference"] != row["neutral_reference"]
        }
        if len(usable) < required:
            return False
    return True


def _sort_by_reference_reuse(rows: Sequence[dict[str, str]]) -> list[dict[str, str]]:
    """Order `rows` so that every reference appears once before any appears again."""
    use_counts = Counter[str]()
    ranks = {}
    for row in rows:
        ranks[row["id"]] = use_counts[row["reference"]]
        use_counts[row["reference"]] += 1
    return sorted(rows, key=lambda row: ranks[row["id"]])


def _files(speech: Mapping[str, Path], written: str) -> tuple[str, dict[str, tuple[Path, str]]]:
    name, _, strength = written.strip().lower().partition("@")
    if name not in speech:
        raise unknown("system", name, speech)
    by_strength = defaultdict[str, dict[str, tuple[Path, str]]](dict)
    for clip, path in read_spoken(speech[name]).items():
        if clip.part == TEST:
            by_strength[f"{clip.strength:g}"][clip.id] = path, clip.file
    if (strength := strength.removesuffix(".0") or "1") not in by_strength:
        raise unknown(f"strength of {name}", strength, by_strength)
    return name if strength == "1" else f"{name}@{strength}", by_strength[strength]


def _chosen(
    rows: Sequence[dict[str, str]], clips: int, blocks: int, *, distinct_references: bool
) -> list[dict[str, str]]:
    """Block by block, with the speakers taking turns."""
    groups = defaultdict[str, defaultdict[str, list[dict[str, str]]]](lambda: defaultdict(list))
    for row in random.Random(0).sample(rows, len(rows)):
        groups[row["emotion"]][row["speaker"]].append(row)
    turns = []
    for number, (emotion, own) in enumerate(sorted(groups.items())):
        speakers = np.roll(sorted(own), -number * clips * blocks)
        turns.append([*filter(None, chain(*zip_longest(*(own[name] for name in speakers))))])
        if distinct_references:
            turns[-1] = _sort_by_reference_reuse(turns[-1])
        if len(turns[-1]) < clips * blocks:
            raise AffettoError(
                f"The test split has {len(turns[-1])} {emotion} clips, and {clips * blocks} are asked "
                "for. Lower --clips or --blocks."
            )
    return [row for n in range(blocks) for own in turns for row in own[n * clips : (n + 1) * clips]]


def _levelled(paths: set[Path], folder: Path) -> dict[Path, str]:
    """At one rate and level, and with no tag, so that only the speech differs."""
    sounds = {path: read_audio(path) for path in paths}
    rate = max(sound.sample_rate for sound in sounds.values())
    audio = {path: _at_level(Speech(sound.at(rate), rate)) for path, sound in sounds.items()}
    room = min(1, 0.99 / max(np.abs(own).max(initial=0.99) for own in audio.values()))
    hashes = {}
    for path, own in audio.items():
        Speech(room * own, rate).save(draft := folder / "draft.wav", synthetic=False)
        hashes[path] = sha256(draft)
        draft.replace(folder / f"{hashes[path]}.wav")
    return hashes


def _at_level(speech: Speech) -> np.ndarray:
    if speech.silent or speech.seconds < 0.01:
        return np.zeros(speech.sample_rate, np.float32)
    return speech.audio * 10 ** ((LEVEL - active_level(speech)) / 20)
