"""A voice with its calibration. Scoring uses the one without, and so outlasts a new calibration."""

import shutil
from pathlib import Path

from affetto.pipeline.work import Work


def run(work: Work, assembled: Path, calibration: Path) -> None:
    for folder in (assembled, calibration):
        shutil.copytree(
            folder, work.out, ignore=shutil.ignore_patterns("*.done"), dirs_exist_ok=True
        )
