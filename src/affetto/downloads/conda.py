"""A program's own conda environment, built once in the cache."""

import shutil
import subprocess
from hashlib import sha256
from pathlib import Path

from filelock import FileLock

from affetto.errors import AffettoError
from affetto.places import cache
from affetto.progress import log


def cached_prefix(spec: Path) -> Path:
    return cache() / "envs" / f"{spec.stem}-{sha256(spec.read_bytes()).hexdigest()[:8]}"


def is_built(spec: Path) -> bool:
    return (cached_prefix(spec) / ".whole").exists()  # an environment cannot be renamed into place


def installer(spec: Path) -> str:
    if found := next(filter(None, map(shutil.which, ("micromamba", "mamba", "conda"))), None):
        return found
    raise AffettoError(
        f"The {spec.stem} environment needs micromamba, mamba or conda on PATH. Install one, or "
        f"set {spec.stem} in config/site.yaml to an environment that you have."
    )


def environment(spec: Path) -> Path:
    prefix = cached_prefix(spec)
    if is_built(spec):
        return prefix
    with FileLock(prefix.with_suffix(".lock")):
        if not is_built(spec):
            log.info("Building the %s environment, which takes a few minutes", spec.stem)
            shutil.rmtree(prefix, ignore_errors=True)
            command = [installer(spec), "env", "create", "--yes", "--quiet"]
            done = subprocess.run(
                [*command, "--prefix", str(prefix), "--file", str(spec)],
                capture_output=True,
                text=True,
            )
            if done.returncode:
                raise AffettoError(
                    f"Cannot build the environment in {spec}. Check that conda-forge can be "
                    f"reached, and run again.\n{done.stderr.strip()[-1000:]}"
                )
            (prefix / ".whole").touch()
    return prefix
