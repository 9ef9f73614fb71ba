"""TextGrids from the Montreal Forced Aligner, in one archive."""

from pathlib import Path
from shutil import copyfile
from zipfile import ZIP_DEFLATED, ZipFile, ZipInfo

from affetto.align.mfa import Mfa
from affetto.corpus.manifest import read_manifest
from affetto.corpus.recordings import Recordings
from affetto.pipeline.work import Work


def run(
    work: Work, split: Path, features: Path, environment: Path, model: Path | None, recipe: str
) -> None:
    """With no `model`, one is trained by `recipe`."""
    clips = read_manifest(split, "train", "validation")
    mfa = Mfa(environment, work.scratch, work.threads, clips, Recordings(features))
    model = model or copyfile(mfa.train(recipe), work.out / "acoustic.zip")
    with ZipFile(work.out / "textgrids.zip", "w") as archive:
        for clip, textgrid in mfa.align(model):
            archive.writestr(ZipInfo(f"{clip.id}.TextGrid"), textgrid, ZIP_DEFLATED)
