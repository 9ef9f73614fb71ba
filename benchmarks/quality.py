"""python -m benchmarks.quality VOICE, in its workspace: the defaults beside float32 and 50 Euler steps."""

import shutil
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import pandas as pd

from affetto.memory import tune_process
from affetto.pipeline.steps import score, synthesise
from affetto.pipeline.work import Work
from affetto.pipeline.workspace import ASSETS, RESULTS, read_params
from affetto.shards import Shard
from affetto.voice.card import read_card
from affetto.voice.settings import Sampling

CLIPS = {"split": RESULTS / "data/split/main", "features": RESULTS / "data/features/main"}


def main(voice):
    params, card = read_params(), read_card(Path(voice))
    settings = params.synthesis.model_copy(update={"strengths": []})
    fast = card.sampling and Sampling(temperature=card.sampling.temperature)
    slow = fast and fast.model_copy(update={"solver": "euler", "steps": 50})
    metrics = {
        "emotion": {"judge": RESULTS / "evaluation/judge"},
        "speaker_similarity": CLIPS | {"speaker": params.scoring.speaker},
        "wer": {"model": params.scoring.recogniser},
    }
    for own in (
        {"precision": "auto", "sampling": fast},
        {"precision": "float32", "sampling": slow},
    ):
        with TemporaryDirectory() as scratch:
            work, copy = (
                Work(*[Path(scratch)] * 3, 1),
                shutil.copytree(voice, Path(scratch, "voice")),
            )
            card.model_copy(update=own).write(copy / "voice.json")
            synthesise.run(
                work,
                copy,
                **CLIPS,
                sentences=ASSETS / "free_sentences.txt",
                settings=settings,
                shard=Shard(),
            )
            score.run(work, work.out, metrics, [])
            rows = pd.read_json(work.out / "scores.jsonl", lines=True)
        for part, some in [("all", rows), *rows.groupby("part")]:
            wer = (some.wer * some.wer_weight).sum() / some.wer_weight.sum()
            uar = some.groupby("emotion").emotion_uar.mean().mean()
            print(
                f"{own}, {part}, {len(some)} clips: emotion_uar {uar:.3f},",
                f"speaker_similarity {some.speaker_similarity.mean():.3f}, wer {wer:.3f}",
                flush=True,
            )


if __name__ == "__main__":
    tune_process()
    main(*sys.argv[1:])
