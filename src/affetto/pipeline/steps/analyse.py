"""What a distortion metric needs of the test recordings, once for all systems."""

from pathlib import Path

from affetto.audio.waveform import read_audio
from affetto.files import write_json
from affetto.packs import write_pack
from affetto.pipeline.work import Work
from affetto.progress import progress
from affetto.registry import METRICS
from affetto.scoring.clips import read_spoken


def run(work: Work, recordings: Path, metric: str) -> None:
    analyse, clips = METRICS.load(metric).analyse, list(read_spoken(recordings).items())
    analyses = ((clip.id, analyse(read_audio(file))) for clip, file in progress(clips, "Analysing"))
    write_pack(work.out / "analyses", analyses, "float64")
    write_json(work.out / "rate.json", read_audio(clips[0][1]).sample_rate)
