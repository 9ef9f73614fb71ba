"""Finding the inputs that come from outside: corpora, weight files and folders."""

import os
from pathlib import Path

from affetto.downloads.catalogue import CORPORA, WEIGHTS
from affetto.errors import AffettoError, unknown
from affetto.pipeline.digests import FileSelection, digest, file_digest, survey
from affetto.pipeline.input_files import get_corpus_selection
from affetto.pipeline.job import Raw, folder_of
from affetto.pipeline.wanted import Wanted
from affetto.pipeline.workspace import ASSETS, Site
from affetto.places import from_home, home


class Sources:
    """With `trusting`, as in a job, a folder is taken to be as the run last found it until it is read."""

    def __init__(self, site: Site, trusting: bool = False) -> None:
        self.site, self.trusting = site, trusting

    def refuse(self, error: AffettoError) -> Raw:
        raise error

    def asset(self, name: str) -> Raw:
        return Raw(file_digest(ASSETS / name), lambda: ASSETS / name)

    def weights(self, setting: str, written: str) -> Raw:
        """Published ones by name, or a file's path."""
        if remote := WEIGHTS[setting].get(written):
            wanted = Wanted(kind="weights", name=written)
            return Raw(digest(remote), wanted.fetch, wanted=wanted)
        if (path := from_home(written)).is_file():
            return Raw(file_digest(path), lambda: path)
        return self.refuse(
            AffettoError(f"{unknown(setting, written, WEIGHTS[setting])} Or give a file's path.")
        )

    def folder(self, path: Path, remedy: str, selection: FileSelection) -> Raw:
        """Return the directory as an input whose digest covers the files in `selection`."""
        if not path.is_dir():
            return self.refuse(AffettoError(f"{path} is not a folder. {remedy}"))
        if home().resolve().is_relative_to(path.resolve()):
            return self.refuse(
                AffettoError(
                    f"The workspace is inside {path}, so its results would be read as input. "
                    "Move the workspace out of that folder."
                )
            )
        found = survey(path, selection, self.trusting)

        def locate() -> Path:
            if self.trusting and survey(path, selection) != found:
                raise AffettoError(f"{path} changed while this job waited. Start the run again.")
            return path

        return Raw(found.digest, locate, found.clips)

    def local_corpus(self, name: str) -> Raw | None:
        if name in self.site.corpus_paths:
            return self._survey_corpus(name, from_home(self.site.corpus_paths[name]))
        for root in filter(None, [os.environ.get("AFFETTO_CORPORA"), self.site.corpora]):
            folders = {f.name.lower(): f for f in sorted(from_home(root).glob("*")) if f.is_dir()}
            if folder := folders.get(name) or folders.get(CORPORA[name].folder.lower()):
                return self._survey_corpus(name, folder)
        return None

    def _survey_corpus(self, name: str, directory: Path) -> Raw:
        remedy = "Mount its disk, or correct corpus_paths in config/site.yaml."
        # A mount point with no disk would make every job stale, and its shards obsolete.
        has_results = folder_of("corpus", "").exists()
        if has_results and directory.is_dir() and not any(directory.iterdir()):
            return self.refuse(AffettoError(f"The corpus directory {directory} is empty. {remedy}"))
        return self.folder(directory, remedy, get_corpus_selection(name))

    def published_corpus(self, name: str) -> Raw:
        if not CORPORA[name].archives:
            return self.refuse(missing_corpus(name))
        wanted = Wanted(kind="corpus", name=name)
        return Raw(digest(CORPORA[name].archives), wanted.fetch, CORPORA[name].clips, wanted)


def absent_corpus(name: str, recorded_digest: str, clips: int) -> Raw:
    """A corpus that was read on another machine, whose results are here."""

    def locate() -> Path:
        raise missing_corpus(name)

    return Raw(recorded_digest, locate, clips)


def missing_corpus(name: str) -> AffettoError:
    return AffettoError(
        f"The corpus '{name}' is not on this machine. {CORPORA[name].by_hand} Name its folder with "
        f"`affetto use EXPERIMENT --corpus PATH`; or call it '{name}', and set AFFETTO_CORPORA to "
        "the folder above it.".replace("  ", " ")
    )
