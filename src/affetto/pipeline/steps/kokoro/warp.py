"""Each token's duration, by warping a clip onto Kokoro's rendition of it in the speaker's style."""

from functools import lru_cache
from pathlib import Path

import numpy as np
import torch

from affetto.adapters.kokoro.system import Line, System
from affetto.align.warp import warped, whole
from affetto.backbones.styletts2.loading import load_styled
from affetto.backbones.styletts2.settings import FRAME
from affetto.corpus.manifest import NEUTRAL, read_manifest
from affetto.files import read_json
from affetto.hardware import best_device, resolve_precision
from affetto.packs import write_pack
from affetto.pipeline.work import Work
from affetto.progress import progress
from affetto.training.kokoro.takes import SILENCE, Take, load_takes, log_mel

LEAD = 4  # frames by which Kokoro's sounds come before their tokens


@torch.inference_mode()
def run(work: Work, takes: Path, styles: Path, neutral_only: bool, precision: str) -> None:
    device = best_device()
    system = System(*load_styled(styles)).to(device)
    mixed = resolve_precision(precision, device) == "bfloat16"

    @lru_cache(1)
    def rendition(speaker: int, tokens: tuple[int, ...]) -> tuple[np.ndarray, np.ndarray]:
        line = Line(system.backbone.encode(np.array(tokens)), speaker, None)
        prosody = system.prosody(line)
        audio = system.speak(line, prosody, torch.Generator().manual_seed(0), mixed)
        return prosody.durations.numpy(), log_mel(audio).cpu().numpy()

    def aligned(take: Take) -> np.ndarray:
        (durations, mel), frames = (
            rendition(take.speaker, tuple(take.tokens)),
            len(take.signal) // 2,
        )
        if system.styles[take.speaker].any():
            return warped(durations, mel, log_mel(torch.from_numpy(take.audio)).numpy(), frames)
        # A zero style renders only noise, so its durations are stretched evenly over the speech.
        start, inner = SILENCE // FRAME + LEAD, np.append(0, durations[1:-1].cumsum())
        return whole(np.append(start + inner / inner[-1] * (frames - start - 1), frames), frames)

    clips = [clip for clip in read_manifest(takes) if clip.emotion == NEUTRAL or not neutral_only]
    clips.sort(key=lambda clip: (clip.speaker, clip.phonemes))
    loaded = progress(load_takes(clips, takes, read_json(styles / "speakers.json")), "Aligning")
    write_pack(work.out / "durations", ((take.id, aligned(take)) for take in loaded), "int32")
