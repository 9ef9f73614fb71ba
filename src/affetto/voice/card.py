"""Finding out whether a folder is a voice, without loading torch."""

from pathlib import Path

from affetto.errors import AffettoError
from affetto.files import read_json
from affetto.schema import RESTORE_RESULT
from affetto.voice.files import CARD, list_voice_files
from affetto.voice.settings import FORMAT, VoiceCard


def read_card(folder: Path) -> VoiceCard:
    if not list_voice_files(folder):
        raise AffettoError(
            f"{folder} is not a voice: it has no {CARD}. "
            "Name a folder such as results/voices/matcha_dtrf, which `affetto run` makes."
        )
    path = folder / CARD
    try:
        version = read_json(path)["format"]
        is_newer = version > FORMAT
    except (OSError, ValueError, LookupError, TypeError) as error:
        raise AffettoError(
            f"{folder} is not a voice: its {CARD} is missing or damaged. {RESTORE_RESULT}"
        ) from error
    if is_newer:
        raise AffettoError(f"{folder} is a voice of format {version}. Upgrade Affetto to open it.")
    card = VoiceCard.read(path)
    if not card.speakers or min(card.speakers.values()) < 0:
        raise AffettoError(f"{path} is damaged (speakers: {card.speakers}). {RESTORE_RESULT}")
    return card
