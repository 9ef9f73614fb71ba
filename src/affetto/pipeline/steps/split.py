"""Give each clip to training, validation, the judge or the test, unless too many were lost."""

from pathlib import Path

from affetto.corpus.manifest import (
    LeftOut,
    Utterance,
    read_left_out,
    read_manifest,
    require_few_losses,
    require_neutral,
    write_manifest,
)
from affetto.corpus.settings import SplitSettings
from affetto.corpus.splits import references, split_by_lists, split_clips, within_minutes
from affetto.pipeline.work import Work


def run(
    work: Work,
    corpus: Path,
    features: Path,
    sizes: SplitSettings | None,
    lists: dict[str, Path],
    max_left_out: float,
) -> None:
    """With no `sizes`, all are for training."""
    lost = read_left_out(corpus) + read_left_out(features)
    write_manifest(
        work.out, assign_splits(read_manifest(features), lost, sizes, lists, max_left_out)
    )


def assign_splits(
    clips: list[Utterance],
    lost: list[LeftOut],
    sizes: SplitSettings | None,
    lists: dict[str, Path],
    max_left_out: float,
) -> list[Utterance]:
    """Return `clips` with their splits. Raise `AffettoError` if they cannot be trained on."""
    require_few_losses(lost, len(clips), max_left_out)
    if lists:
        clips = split_by_lists(clips, lost, lists)
    elif sizes:
        clips = split_clips(clips, sizes)
    if sizes and sizes.minutes:
        clips = within_minutes(clips, sizes.minutes, sizes.seed)
    references(clips)  # a test clip that has none is found before any training
    if sizes:
        training_splits = ("train", "validation") if sizes.by == "speaker" else ("train",)
        training = [clip for clip in clips if clip.split in training_splits]
        require_neutral(training, {clip.speaker for clip in clips})
    return clips
