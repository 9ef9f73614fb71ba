"""List the clips of a corpus that the experiment uses."""

from pathlib import Path

from affetto.corpus.listing import list_clips
from affetto.corpus.manifest import (
    LeftOut,
    Utterance,
    require_few_losses,
    require_neutral,
    write_left_out,
    write_manifest,
)
from affetto.corpus.selection import sampled, select
from affetto.corpus.settings import CorpusSettings
from affetto.pipeline.work import Work


def run(work: Work, source: Path, settings: CorpusSettings) -> None:
    clips, left_out = select_clips(*list_clips(source, settings.name), settings)
    write_manifest(work.out, clips)
    write_left_out(work.out, left_out)


def select_clips(
    clips: list[Utterance], left_out: list[LeftOut], settings: CorpusSettings
) -> tuple[list[Utterance], list[LeftOut]]:
    """Apply `settings` to a corpus's listing. Raise `AffettoError` if the result is unusable."""
    clips, left_out = select(clips, left_out, settings)
    require_few_losses(left_out, len(clips), settings.max_left_out)
    if settings.name == "own":  # before minutes go on transcribing
        require_neutral(clips, {clip.speaker for clip in clips})
    if settings.sample:
        clips = sampled(clips, settings.sample)
        left_out = [loss._replace(fault=False) for loss in left_out]  # they are not the sample's
    return clips, left_out
