"""The part of a corpus that an experiment asks for."""

from collections import Counter, defaultdict
from collections.abc import Sequence

from affetto.corpus.manifest import LeftOut, Utterance
from affetto.corpus.settings import CorpusSettings, Sample
from affetto.errors import unknown


def select(
    clips: Sequence[Utterance], left_out: Sequence[LeftOut], settings: CorpusSettings
) -> tuple[list[Utterance], list[LeftOut]]:
    """The chosen clips, and the losses among those that would have been chosen."""
    for field, written in (("speaker", settings.speakers), ("emotion", settings.emotions)):
        if written is not None:
            present = {_folded(name): name for name in sorted({getattr(c, field) for c in clips})}
            for name in [name for name in written if _folded(name) not in present]:
                raise unknown(f"corpus.{field}s entry", name, present.values())
            wanted = {present[_folded(name)] for name in written}
            clips = [clip for clip in clips if getattr(clip, field) in wanted]
            left_out = [loss for loss in left_out if getattr(loss, field) in {"", *wanted}]
    foreign = Counter(clip.speaker for clip in clips if clip.language != "en")
    passed_over = [
        LeftOut(speaker, f"{count} clips that are not in English", speaker, fault=False)
        for speaker, count in foreign.items()
    ]
    return [clip for clip in clips if clip.language == "en"], [*left_out, *passed_over]


def _folded(name: str) -> str:
    """YAML reads ESD's 0011 as the number 11."""
    return name.strip().casefold().lstrip("0")


def sampled(clips: Sequence[Utterance], sample: Sample) -> list[Utterance]:
    """Of the speakers with the most clips, the sentences with the most takes."""
    speakers = dict(Counter(clip.speaker for clip in clips).most_common(sample.speakers))
    clips = [clip for clip in clips if clip.speaker in speakers]
    takes, said = Counter(clip.sentence for clip in clips), defaultdict(set)
    for clip in clips:
        said[clip.speaker].add(clip.sentence)
    chosen = {
        speaker: sorted(own, key=lambda sentence: (-takes[sentence], sentence))[: sample.sentences]
        for speaker, own in said.items()
    }
    return [clip for clip in clips if clip.sentence in chosen[clip.speaker]]
