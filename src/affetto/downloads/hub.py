"""Models by reference: `owner/name@revision`, `modelscope:owner/name@revision`, or a folder."""

from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

from affetto.errors import AffettoError
from affetto.extras import require_extra
from affetto.places import cache, from_home

MODELSCOPE = "modelscope:"
DESCRIPTIONS = ("*.json", "*.txt", "config.yaml")
# Only the first of these that a model has is fetched.
WEIGHT_FILES = ("model.safetensors", "pytorch_model.bin", "model.pt", "emotion2vec_base.pt")


def is_folder(reference: str) -> bool:
    return reference.startswith(("/", ".", "~"))


def is_on_hugging_face(reference: str) -> bool:
    return not is_folder(reference) and not reference.startswith(MODELSCOPE)


def weight_file(folder: Path) -> Path | None:
    return next((folder / name for name in WEIGHT_FILES if (folder / name).exists()), None)


def cached_folder(reference: str, files: Sequence[str] = ()) -> Path | None:
    """`files` are those of a model that has none of the usual ones."""
    if is_folder(reference):
        return from_home(reference)
    if reference.startswith(MODELSCOPE):
        require_extra("emotion2vec")
    for wanted in _choices(files):
        with suppress(Exception):  # each client has its own error for a miss
            if _has(folder := _snapshot(reference, wanted, cached=True), wanted):
                return folder
    return None


def hub_folder(reference: str, files: Sequence[str] = ()) -> Path:
    """The model's folder. The network is used only if the cache lacks it."""
    if cached := cached_folder(reference, files):
        return cached
    try:
        for wanted in _choices(files):
            if _has(folder := _snapshot(reference, wanted, cached=False), wanted):
                return folder
        raise FileNotFoundError(f"it lacks {', '.join(files or WEIGHT_FILES)}")
    except Exception as error:  # the hubs' clients pass on errors of their HTTP libraries, too
        raise unreachable(reference, error) from error


def require_reachable(reference: str) -> None:
    """Ask the hub for the model, without fetching it."""
    repo, _, revision = reference.removeprefix(MODELSCOPE).partition("@")
    try:
        if reference.startswith(MODELSCOPE):
            from modelscope.hub.api import HubApi

            HubApi().get_model_files(repo, revision=revision or None)
        else:
            from huggingface_hub import model_info

            model_info(repo, revision=revision or None, timeout=20)
    except Exception as error:
        raise unreachable(reference, error) from error


def unreachable(reference: str, error: Exception) -> AffettoError:
    cause = str(error).strip().partition("\n")[0]
    return AffettoError(
        f"Cannot fetch the model {reference} ({cause}). Check its name and revision in "
        "params.yaml, and the network; or give the path of a folder that holds it."
    )


def _choices(files: Sequence[str]) -> list[list[str]]:
    return [list(files)] if files else [[*DESCRIPTIONS, name] for name in WEIGHT_FILES]


def _has(folder: Path, wanted: Sequence[str]) -> bool:
    return all((folder / name).exists() for name in wanted if name not in DESCRIPTIONS)


def _snapshot(reference: str, wanted: list[str], cached: bool) -> Path:
    repo, _, revision = reference.removeprefix(MODELSCOPE).partition("@")
    options: dict[str, Any] = {"revision": revision or None, "local_files_only": cached}
    if reference.startswith(MODELSCOPE):
        from modelscope import snapshot_download

        # It would take an older client's copy in its own cache, whatever the revision.
        options["cache_dir"] = cache() / "modelscope"
    else:
        from huggingface_hub import snapshot_download
    return Path(snapshot_download(repo, allow_patterns=wanted, **options))
