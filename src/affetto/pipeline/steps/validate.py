"""A voice's losses on each validation clip, under the same noise for every system."""

from pathlib import Path
from zlib import crc32

import torch

from affetto.corpus.manifest import read_manifest
from affetto.files import write_rows
from affetto.pipeline.work import Work
from affetto.progress import progress
from affetto.scoring.script import scripted_emotions
from affetto.training.examples import load_examples
from affetto.training.losses import MatchaLosses
from affetto.voice.voice import Voice


@torch.inference_mode()
def run(work: Work, voice: Path, split: Path, features: Path, alignment: Path, draws: int) -> None:
    loaded, corpus = Voice(voice), read_manifest(split)
    backbone, emotions = loaded.system.backbone, scripted_emotions(corpus)
    clips = {c.id: c for c in corpus if c.split == "validation" and c.emotion in emotions}
    rows = []
    examples = load_examples(clips.values(), features, loaded.card.speakers, alignment)
    for example in progress(examples, "Validating"):
        encoding = backbone.encode(
            [example.tokens] * draws, backbone.speakers[[example.speaker] * draws]
        )
        control = loaded.backend.control(example.emotion, 1, draws)
        torch.manual_seed(crc32(example.id.encode()))
        losses = MatchaLosses(loaded.system)([example] * draws, encoding, control)
        named = {"id": example.id, "sentence": clips[example.id].sentence}
        rows.append(named | {f"{name}_loss": loss.item() for name, loss in losses.items()})
    write_rows(work.out / "losses.jsonl", rows)
