"""A voice's losses on each validation clip, under the same noise for every system."""

from pathlib import Path
from zlib import crc32

import torch

from affetto.adapters.kokoro.system import Line
from affetto.corpus.manifest import read_manifest
from affetto.files import write_rows
from affetto.pipeline.work import Work
from affetto.progress import progress
from affetto.scoring.script import scripted_emotions
from affetto.training.kokoro.losses import mel_loss, prosody_losses
from affetto.training.kokoro.takes import load_takes
from affetto.voice.voice import Voice


@torch.inference_mode()
def run(work: Work, voice: Path, takes: Path, alignment: Path, draws: int) -> None:
    loaded, corpus = Voice(voice), read_manifest(takes)
    system, emotions, rows = loaded.system, scripted_emotions(corpus), []
    clips = {c.id: c for c in corpus if c.split == "validation" and c.emotion in emotions}
    own = load_takes(clips.values(), takes, loaded.card.speakers, alignment)
    for take in progress(own, "Validating"):
        control = loaded.backend.control(take.emotion, 1)
        line = Line(system.backbone.encode(take.tokens), take.speaker, control)
        torch.manual_seed(crc32(take.id.encode()))
        mels = [mel_loss(system, line, take, None, False) for _ in range(draws)]
        losses = prosody_losses(system, line, system.prosody(line, take.durations), take)
        losses["mel"] = torch.stack(mels).mean()
        named = {"id": take.id, "sentence": clips[take.id].sentence}
        rows.append(named | {f"{name}_loss": loss.item() for name, loss in losses.items()})
    write_rows(work.out / "losses.jsonl", rows)
