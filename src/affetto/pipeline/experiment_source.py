"""Detecting that `config/NAME.yaml` was edited after `affetto use NAME` wrote `params.yaml`."""

import re
import shlex
import sys
from pathlib import Path

from affetto.errors import AffettoError
from affetto.pipeline.digests import digest
from affetto.pipeline.params import Params
from affetto.pipeline.workspace import PARAMS
from affetto.pipeline.yaml_files import read_yaml

SOURCE_COMMENT = re.compile(rb"^# Written from config/(.+)\.yaml, digest (\w+)\.", re.MULTILINE)


def describe_source(config_path: Path) -> str:
    """Return the comment for `params.yaml` that identifies the values in `config_path`."""
    return f"Written from config/{config_path.name}, digest {_hash_config(config_path)}."


def warn_if_config_changed(params: Params) -> None:
    """Print the command that applies the active experiment's config file, if it has changed."""
    match = SOURCE_COMMENT.search(PARAMS.read_bytes())
    name = match[1].decode() if match else params.experiment
    config_path = Path("config", f"{name}.yaml")
    if not config_path.is_file():
        return
    if match:
        has_changed = _hash_config(config_path) != match[2].decode()
    else:
        has_changed = config_path.stat().st_mtime > PARAMS.stat().st_mtime
    if has_changed:
        print(
            f"Note: {config_path} has changed since params.yaml was written, and runs read only "
            f"params.yaml. To apply the change, run `affetto use {shlex.quote(name)}`.",
            file=sys.stderr,
        )


def _hash_config(config_path: Path) -> str:
    try:
        return digest(read_yaml(config_path, Params).model_dump(mode="json", exclude_unset=True))
    except AffettoError:
        return "invalid"
