"""How long each voice takes to speak a clip alone: the DTRF paper's Table 8."""

import resource
from collections.abc import Sequence
from pathlib import Path
from time import perf_counter

import pandas as pd
import torch

from affetto.corpus.manifest import NEUTRAL
from affetto.files import write_json
from affetto.hardware import device_name
from affetto.pipeline.work import Work
from affetto.progress import progress
from affetto.scoring.clips import Spoken, read_spoken
from affetto.voice.voice import Voice

WARM_UP = 0.1  # of the clips, spoken first and not counted


@torch.inference_mode()
def run(work: Work, voice: Path, recordings: Path, clips: int) -> None:
    loaded, script = Voice(voice), list(read_spoken(recordings))
    script, device = script[:: -(-len(script) // clips)], loaded.backend.device
    _timings(loaded, script[: 1 + int(WARM_UP * len(script))])
    table = _timings(loaded, script)
    figures = {
        name: {"value": own.mean(), "spread": own.std(ddof=0)} for name, own in table.items()
    }
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024
    if device.type == "cuda":
        peak = torch.cuda.max_memory_allocated()
    figures["gigabytes"] = {"value": peak / 1e9}
    if loaded.card.sampling:
        figures["solver_steps"] = {"value": loaded.card.sampling.steps}
    write_json(work.out / "timing.json", {"device": device_name(device), "figures": figures})


def _timings(voice: Voice, script: Sequence[Spoken]) -> pd.DataFrame:
    backend, rows, marks = voice.backend, [], list[float]()

    def now() -> float:
        if backend.device.type == "cuda":
            torch.cuda.synchronize()
        return 1000 * perf_counter()

    with (
        backend.vocoder.register_forward_pre_hook(lambda *_: marks.append(-now())),
        backend.vocoder.register_forward_hook(lambda *_: marks.append(now())),
    ):
        for clip in progress(script, "Timing"):
            emotion = clip.emotion if clip.emotion in voice.emotions else NEUTRAL
            request = voice.request(clip.text, clip.speaker, emotion)
            marks.clear()
            start = now()
            seconds = voice.fulfil([request])[0].seconds
            total, vocoder = now() - start, sum(marks)
            rows.append(
                {"acoustic_ms": total - vocoder, "vocoder_ms": vocoder, "total_ms": total}
                | {"real_time_factor": total / 1000 / seconds, "seconds": seconds}
            )
    return pd.DataFrame(rows)
