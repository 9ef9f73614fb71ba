"""The files of a voice directory, and checking them against the hashes in its stamp."""

from pathlib import Path

from affetto.errors import AffettoError
from affetto.files import read_json, sha256
from affetto.schema import RESTORE_RESULT

CARD = "voice.json"  # settings that a user may edit, so it is validated by its schema alone
VOICE_FILES = (
    "adapters.safetensors",
    "backbone.safetensors",
    "calibration.json",
    "ear.json",
    "emotions.json",
    "mean_styles.safetensors",
    "styles.safetensors",
    "vocoder.safetensors",
    CARD,
)
STAMP_PATTERN = "[0-9a-f]" * 16 + ".done"


def list_voice_files(directory: Path) -> list[Path]:
    """Return the existing files that a voice is loaded from, sorted by name."""
    return [directory / name for name in VOICE_FILES if (directory / name).is_file()]


def verify_voice_files(directory: Path) -> None:
    """Raise `AffettoError` if a file differs from the hash that the voice's job recorded.

    A directory with no stamp is accepted. One that was copied over an earlier copy has several
    stamps, and must match one of them.
    """
    mismatches = {
        stamp: _find_changed_file(directory, _read_hashes(stamp))
        for stamp in sorted(directory.glob(STAMP_PATTERN))
    }
    if mismatches and all(mismatches.values()):
        stamp, path = next(iter(mismatches.items()))
        raise AffettoError(
            f"{path} is missing, damaged or modified: it does not have the SHA-256 recorded in "
            f"{stamp.name}. {RESTORE_RESULT} To keep a deliberate change, copy the voice without "
            "that .done file."
        )


def _read_hashes(stamp: Path) -> dict[str, str]:
    try:
        outputs = read_json(stamp)["outputs"]
        return {name: outputs[name] for name in VOICE_FILES if name in outputs and name != CARD}
    except (OSError, ValueError, LookupError, TypeError) as error:
        raise AffettoError(
            f"{stamp} is damaged, so the voice cannot be verified. Restore that file, or delete it."
        ) from error


def _find_changed_file(directory: Path, hashes: dict[str, str]) -> Path | None:
    for name, expected_hash in hashes.items():
        path = directory / name
        if not path.is_file() or sha256(path) != expected_hash:
            return path
    return None
