"""Screen and analyse each listening test, and find the systems whose audio has changed since."""

import shutil
from pathlib import Path

from affetto.files import write_json
from affetto.listening.analysis import analyse
from affetto.listening.settings import PLAIN, REFERENCE, Card
from affetto.listening.snapshot import RECORDED_SNAPSHOT, read_snapshot
from affetto.pipeline.stamps import read_stamp
from affetto.pipeline.work import Work
from affetto.scoring.settings import RECORDINGS
from affetto.shards import shard_folders


def run(work: Work, ratings: Path, speech: dict[str, Path]) -> None:
    hashes = {system: _read_output_hashes(directory) for system, directory in speech.items()}
    tests = {}
    for name, responses in read_snapshot(ratings).items():
        card = responses.card
        tests[name] = analyse(responses) | {
            "imported": not card.items,
            "against": next(iter(card.systems), ""),
            "changed": _list_changed_systems(card, hashes),
        }
    write_json(work.out / "listening.json", tests)
    shutil.copyfile(ratings, work.out / RECORDED_SNAPSHOT)


def _read_output_hashes(directory: Path) -> dict[str, str]:
    """Return each file's SHA-256 from the stamps, since a clone lacks the recordings' audio."""
    return {
        name: digest
        for shard in shard_folders(directory)
        for name, digest in read_stamp(shard).get("outputs", {}).items()
    }


def _list_changed_systems(card: Card, hashes: dict[str, dict[str, str]]) -> list[str]:
    changed = set()
    for item in card.items:
        for name, stimulus in item.stimuli.items():
            system = RECORDINGS if name == REFERENCE else name.partition("@")[0]
            if name != PLAIN and hashes.get(system, {}).get(stimulus.file) != stimulus.source:
                changed.add(name)
    return sorted(changed)
