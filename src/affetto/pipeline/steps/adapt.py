"""Neutral adaptation: give the backbone the corpus's speakers."""

from collections import defaultdict
from pathlib import Path

from affetto.backbones.matcha.model import Matcha
from affetto.corpus.manifest import NEUTRAL, read_manifest, require_neutral
from affetto.errors import AffettoError
from affetto.files import write_json
from affetto.hardware import best_device
from affetto.packs import Pack
from affetto.pipeline.work import Work
from affetto.training.adapt import AdaptTask
from affetto.training.audition import nearest_row
from affetto.training.examples import Example, load_examples
from affetto.training.loop import train
from affetto.training.settings import Adaptation


def run(
    work: Work,
    backbone: Path,
    split: Path,
    features: Path,
    alignment: Path,
    replay: dict[str, Path] | None,
    settings: Adaptation,
    precision: str,
) -> None:
    model = Matcha.load(backbone / "backbone.safetensors").to(best_device())
    speakers, mels = defaultdict(list), Pack(features / "mels")
    for clip in read_manifest(split, "train", "validation"):
        speakers[clip.speaker].append(clip)
    donors = {name: nearest_row(model, speakers[name], mels) for name in sorted(speakers)}
    rows = {speaker: len(model.speakers) + index for index, speaker in enumerate(donors)}
    neutral = [clip for clip in read_manifest(split) if clip.emotion == NEUTRAL]
    require_neutral(read_manifest(split, "train"), {clip.speaker for clip in read_manifest(split)})
    if len(rows) > 1 and not model.config.architecture.speaker_channels:
        raise AffettoError(
            "This backbone has no speaker table. Choose one speaker with corpus.speakers."
        )
    examples, validation = (
        load_examples([clip for clip in neutral if clip.split == part], features, rows, alignment)
        for part in ("train", "validation")
    )
    replayed = _replayed(model, **replay) if replay else []
    task = AdaptTask(
        model, list(donors.values()), examples, validation, replayed, settings, precision
    )
    write_json(work.out / "training.json", train(task, work.checkpoint, work.watch))
    model.add_speakers(list(rows), task.adaptable.new_rows)
    model.save(work.out / "backbone.safetensors")
    write_json(work.out / "speakers.json", rows)


def _replayed(model: Matcha, split: Path, features: Path, alignment: Path) -> list[Example]:
    rows = {speaker: row for row, speaker in enumerate(model.config.speakers)}
    return load_examples(read_manifest(split), features, rows, alignment)
