"""The clips that StyleTTS 2 learns from."""

from pathlib import Path

from affetto.pipeline.takes import write_takes
from affetto.pipeline.work import Work
from affetto.training.styletts2.takes import Take


def run(work: Work, split: Path, features: Path, max_left_out: float) -> None:
    write_takes(
        work.out, lambda clip, speech: Take.of(clip, speech).signal, split, features, max_left_out
    )
