"""Which clips are for training, validation, the judge and the test."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from hashlib import sha256
from itertools import accumulate, cycle
from pathlib import Path
from typing import Any

from affetto.corpus.folders import read_text, stem
from affetto.corpus.manifest import NEUTRAL, LeftOut, Utterance, sentence_key
from affetto.corpus.settings import SplitSettings
from affetto.errors import AffettoError, unknown

HELD_OUT = "test", "validation", "judge", "reference"
SHARES = {"validation": 0.1, "test": 0.1, "judge": 0.25}  # of an emotion's clips, at most
JUDGE_CLIPS = 8  # of each emotion; with fewer, a judge's verdict would mean little


def split_clips(clips: Sequence[Utterance], sizes: SplitSettings) -> list[Utterance]:
    """By sentence, no test sentence is trained on in any take or wording."""
    sentences = _sentences(clips)
    clips = [clip._replace(sentence=own) for clip, own in zip(clips, sentences, strict=True)]
    if sizes.by == "speaker":
        return _by_speaker(clips, sizes.speakers)
    if sizes.by == "emotion":
        return _by_emotion(clips, sizes)
    if sizes.by == "sentence":
        units, counted = sentences, set(sentences)
    else:  # the sizes count emotional clips, and neutral ones follow in proportion
        units = [clip.id for clip in clips]
        counted = {clip.id for clip in clips if clip.emotion != NEUTRAL} or set(units)
    held_out = [part for part in HELD_OUT for _ in range(getattr(sizes, part))]
    if len(held_out) >= len(counted):
        raise AffettoError(
            f"The split holds out {len(held_out)} {sizes.by}s, but the corpus has only "
            f"{len(counted)}. Lower split.test, split.validation or split.judge."
        )
    split, taken = {}, 0
    for unit in _shuffled(units, sizes.seed):
        split[unit] = held_out[taken] if taken < len(held_out) else "train"
        taken += unit in counted
    return [clip._replace(split=split[unit]) for clip, unit in zip(clips, units, strict=True)]


def within_minutes(clips: Sequence[Utterance], minutes: float, seed: int) -> list[Utterance]:
    """Each speaker trains on whole sentences until the next would pass the limit."""
    seconds = defaultdict[str, Counter[str]](Counter)
    for clip in clips:
        seconds[clip.speaker].update({clip.sentence: clip.seconds * (clip.split == "train")})
    over = {
        (speaker, sentence)
        for speaker, own in seconds.items()
        for order in [_shuffled(own, seed)]
        for sentence, total in zip(order, accumulate(own[s] for s in order), strict=True)
        if total > 60 * minutes
    }
    return [
        c._replace(split="unused") if c.split == "train" and (c.speaker, c.sentence) in over else c
        for c in clips
    ]


def references(clips: Sequence[Utterance]) -> dict[str, str]:
    """For each test clip, a reference clip of its speaker and emotion; they take turns."""
    offered, paired = defaultdict(list), {}
    for clip in sorted(clip for clip in clips if clip.split == "reference"):
        offered[clip.speaker, clip.emotion].append(clip.id)
    turns = {group: cycle(ids) for group, ids in offered.items()}
    for clip in sorted(clip for clip in clips if turns and clip.split == "test"):
        if (clip.speaker, clip.emotion) not in turns:
            raise AffettoError(
                f"No reference sentence has {clip.speaker} speaking as {clip.emotion}, which "
                f"{clip.id} needs. Raise split.reference."
            )
        paired[clip.id] = next(turns[clip.speaker, clip.emotion])
    return paired


def _shuffled(names: Iterable[str], seed: int) -> list[str]:
    """Ordering by hash keeps nearly every sentence in its split when the corpus grows."""
    return sorted(set(names), key=lambda name: sha256(f"{seed} {name}".encode()).digest())


def _by_speaker(clips: Sequence[Utterance], named: Mapping[Any, list[str]]) -> list[Utterance]:
    """Test speakers give the systems their neutral clips."""
    present, parts = sorted({clip.speaker for clip in clips}), dict[str, str]()
    for part, speaker in ((part, s) for part, speakers in named.items() for s in speakers):
        if speaker not in present:
            raise unknown("split.speakers entry", speaker, present)
        if parts.setdefault(speaker, part) != part:
            raise AffettoError(f"{speaker} is in both the {parts[speaker]} and the {part} split.")

    def part_of(clip: Utterance) -> str:
        part = parts.get(clip.speaker, "train")
        return "train" if clip.emotion == NEUTRAL and part == "test" else part

    return [clip._replace(split=part_of(clip)) for clip in clips]


def _by_emotion(clips: Sequence[Utterance], sizes: SplitSettings) -> list[Utterance]:
    """For a corpus of any size. Whole sentences are held out while an emotion lacks its share, and
    while each speaker keeps half their clips of it."""
    totals, groups = (
        Counter(c.emotion for c in clips),
        Counter((c.speaker, c.emotion) for c in clips),
    )
    spare = Counter({group: count // 2 for group, count in groups.items()})
    takes, split = defaultdict[str, Counter[tuple[str, str]]](Counter), dict[str, str]()
    for clip in clips:
        takes[clip.sentence][clip.speaker, clip.emotion] += 1
    for part, share in SHARES.items():
        wanted = Counter(
            {e: min(getattr(sizes, part), max(1, int(share * n))) for e, n in totals.items()}
        )
        if part == "test" and len(totals) > 1:
            del wanted[NEUTRAL]  # which is never tested
        if part == "judge" and min(wanted.values()) < min(sizes.judge, JUDGE_CLIPS):
            break
        for sentence in _shuffled(takes.keys() - split.keys(), sizes.seed):
            own = takes[sentence]
            if own <= spare and any(wanted[emotion] > 0 for _, emotion in own):
                split[sentence] = part
                spare -= own
                wanted.subtract(emotion for _, emotion in own.elements())
    held_out = {(split[c.sentence], c.emotion == NEUTRAL) for c in clips if c.sentence in split}
    only_neutral = len(totals) == 1
    if not {("test", only_neutral), ("validation", only_neutral), ("validation", True)} <= held_out:
        raise AffettoError(
            "There are too few different sentences to hold any out for testing. Record four or more "
            "in each emotion."
        )
    return [clip._replace(split=split.get(clip.sentence, "train")) for clip in clips]


def split_by_lists(
    clips: Sequence[Utterance], left_out: Sequence[LeftOut], lists: Mapping[str, Path]
) -> list[Utterance]:
    """A list has a clip on each line: its id or its file, alone or before a `|` or a tab."""
    known = {clip.id.lower() for clip in clips} | {stem(loss.file) for loss in left_out}
    split: dict[str, str] = {}
    for part, path in lists.items():
        cells = [re.split(r"[|\t]", line)[0].strip() for line in read_text(path).splitlines()]
        for cell in filter(None, cells):
            name = cell.lower() if cell.lower() in known else stem(cell.replace("\\", "/"))
            if name not in known:
                raise AffettoError(
                    f"The {part} list names '{cell}', which is no clip of the corpus."
                )
            if split.setdefault(name, part) != part:
                raise AffettoError(f"'{cell}' is in both the {split[name]} and the {part} list.")
    return [clip._replace(split=split.get(clip.id.lower(), "train")) for clip in clips]


def _sentences(clips: Sequence[Utterance]) -> list[str]:
    """Each clip's sentence, with those that a corpus numbers twice joined by their wording."""
    parents: dict[str, str] = {}

    def root(name: str) -> str:
        while name in parents:
            name = parents[name]
        return name

    first_with: dict[str, str] = {}
    for clip in clips:
        twin = first_with.setdefault(sentence_key(clip.text) or clip.id, clip.sentence)
        low, high = sorted((root(twin), root(clip.sentence)))
        if low != high:
            parents[high] = low
    return [root(clip.sentence) for clip in clips]
