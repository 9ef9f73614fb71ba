"""What is known of a voice, without loading it."""

from pathlib import Path
from typing import Any

from affetto.corpus.manifest import NEUTRAL
from affetto.emotion.anchor import EmotionSpace
from affetto.files import read_json, sha256
from affetto.pipeline.stamps import read_stamp
from affetto.shards import shard_folders
from affetto.voice.calibration import read_calibration
from affetto.voice.card import read_card
from affetto.voice.files import list_voice_files, verify_voice_files


def describe(folder: Path) -> dict[str, Any]:
    card = read_card(folder)
    verify_voice_files(folder)
    calibration = read_calibration(folder)
    emotions = []
    if card.emotional:
        emotions = list(EmotionSpace.load(folder / "emotions.json").means)
    if card.backbone == "styletts2":
        from affetto.backbones.styletts2.full.storage import read_mean_styles

        emotions = list(read_mean_styles(folder))
    return {
        "backbone": card.backbone,
        "adapters": card.adapters,
        "speakers": list(card.speakers),
        "emotions": list(dict.fromkeys([NEUTRAL, *emotions])),
        "calibration": calibration.model_dump()["ranges"] if calibration else {},
        "scores": held_out_scores(folder),
        "sources": [source.model_dump() for source in card.sources],
    }


def held_out_scores(folder: Path) -> dict[str, Any]:
    """From the report beside it, if that is of this very voice."""
    folder = folder.resolve()
    results, name, own = folder.parent.parent, folder.name, read_stamp(folder)
    report, speech = read_stamp(results / "report"), results / "evaluation/synthesis" / name
    if not (own and report and speech.is_dir()):
        return {}
    metrics_path = results / "report/metrics.json"
    if not (_match_stamp(list_voice_files(folder), own) and _match_stamp([metrics_path], report)):
        return {}
    if (assembled := read_stamp(results / "training/assembled" / name)).get("id") in own[
        "built_on"
    ]:
        own = assembled  # which is what spoke
    shards = [read_stamp(shard) for shard in shard_folders(speech)]
    spoke = all(
        shard and own["id"] in shard["built_on"] and shard["id"] in report["built_on"]
        for shard in shards
    )
    return read_json(metrics_path).get(name, {}) if spoke else {}


def _match_stamp(paths: list[Path], stamp: dict[str, Any]) -> bool:
    """Return whether each of `paths` has the hash that `stamp` records for its name."""
    return all(path.is_file() and sha256(path) == stamp["outputs"].get(path.name) for path in paths)
