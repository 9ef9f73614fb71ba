"""Corpora published as tar or zip archives."""

import shutil
import tarfile
import time
import zipfile
from collections.abc import Sequence
from hashlib import sha256
from pathlib import Path, PurePosixPath

from filelock import FileLock

from affetto.downloads.catalogue import Remote
from affetto.downloads.http import fetched
from affetto.errors import AffettoError
from affetto.places import cache
from affetto.progress import log


def cached_folder(archives: Sequence[Remote]) -> Path:
    names = " ".join(archive.checksum or archive.url for archive in archives)
    return cache() / "corpora" / sha256(names.encode()).hexdigest()[:16]


def unpacked(archives: Sequence[Remote]) -> Path:
    """One folder with the contents of every archive. The archives themselves are not kept."""
    folder = cached_folder(archives)
    if folder.exists():
        return folder
    with FileLock(folder.with_suffix(".lock")):
        if not folder.exists():
            files, draft = [fetched(archive) for archive in archives], folder.with_suffix(".draft")
            shutil.rmtree(draft, ignore_errors=True)
            try:
                for file in files:
                    _unpack(file, draft)
                draft.rename(folder)
            finally:
                shutil.rmtree(draft, ignore_errors=True)
            for file in files:
                file.unlink()
    return folder


def _unpack(file: Path, folder: Path) -> None:
    def inside(name: str) -> None:
        """Both libraries would quietly rewrite some such paths."""
        if name.startswith("/") or ".." in PurePosixPath(name.replace("\\", "/")).parts:
            raise tarfile.FilterError(f"{name!r} would land outside the folder")

    def screened(member: tarfile.TarInfo, destination: str) -> tarfile.TarInfo | None:
        inside(member.name)
        member = tarfile.data_filter(member, destination)
        return member.replace(mtime=time.time())  # scratch file systems delete files by age

    log.info("Unpacking %s", file.name)
    try:
        if file.suffix == ".zip":
            with zipfile.ZipFile(file) as zipped:
                for name in zipped.namelist():
                    inside(name)
                zipped.extractall(folder)
        else:
            with tarfile.open(file) as tarred:
                tarred.extractall(folder, filter=screened)
    except (tarfile.TarError, zipfile.BadZipFile, EOFError) as error:
        file.unlink()
        raise AffettoError(
            f"{file.name} is not a safe, whole archive ({' '.join(str(error).split())}). Run again, "
            "or name an unpacked copy with `affetto use EXPERIMENT --corpus PATH`."
        ) from error
