"""Every metric for every clip that a system spoke."""

from collections import defaultdict
from hashlib import sha256
from pathlib import Path
from typing import Any

from affetto.audio.waveform import read_audio
from affetto.files import write_rows
from affetto.pipeline.work import Work
from affetto.progress import progress
from affetto.registry import METRICS
from affetto.scoring.clips import read_spoken
from affetto.scoring.judges.judge import why_absent

CLIPS_AT_ONCE = 24


def run(work: Work, speech: Path, metrics: dict[str, dict[str, Any]], on_sweep: list[str]) -> None:
    rows = {clip: clip._asdict() for clip in read_spoken(speech)}
    for clip in [clip for clip in rows if read_audio(speech / clip.file).silent]:
        rows[clip]["failure"] = "silent"
    for name, arguments in metrics.items():
        if "judge" in arguments and why_absent(arguments["judge"]):
            continue
        metric = METRICS.load(name)(**arguments)
        twins = defaultdict(list)  # a system with no emotion says a sentence the same for each
        for clip in [clip for clip in rows if clip.strength == 1 or name in on_sweep]:
            if "failure" in rows[clip]:
                rows[clip] |= metric.failure(clip)
            else:
                twins[sha256((speech / clip.file).read_bytes()).digest()].append(clip)
        groups = list(twins.values())
        for start in progress(range(0, len(groups), CLIPS_AT_ONCE), f"Scoring {name}, in batches"):
            batch = groups[start : start + CLIPS_AT_ONCE]
            heard = metric.hear([read_audio(speech / clips[0].file) for clips in batch])
            for clips, observation in zip(batch, heard, strict=True):
                for clip in clips:
                    rows[clip] |= metric.score(observation, clip)
    write_rows(work.out / "scores.jsonl", rows.values())
