"""A large corpus costs few files and little memory."""

import tracemalloc

import numpy as np
import pytest

from affetto.align.settings import MasSettings
from affetto.audio.settings import MelSettings
from affetto.corpus.manifest import Utterance, read_manifest, write_manifest
from affetto.packs import Pack
from affetto.pipeline import resources
from affetto.pipeline.creation import read_experiment
from affetto.pipeline.job import Raw
from affetto.pipeline.plan import Plan
from affetto.pipeline.sources import Sources
from affetto.pipeline.steps import align, features
from affetto.pipeline.workspace import Site
from affetto.shards import Shard
from tests.corpora import write_clip
from tests.workspaces import run_step


def plan_for(clips, **slurm):
    class Sized(Sources):
        def local_corpus(self, name):
            return Raw(name, None, clips)

    return Plan(read_experiment("dtrf_esd", None), Sized(Site(slurm=slurm)))


@pytest.mark.parametrize(("cores", "threads"), [(1, 1), (2, 1), (5, 2), (64, 8), (None, 8)])
def test_the_demos_two_backbones_share_a_machines_cores(cores, threads, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    plan = Plan(read_experiment("demo", None), Sources(Site()))
    assert resources.threads(plan.jobs["train", "kokoro_dtrf"], plan, cores) == threads


def test_requests_suit_the_data_and_grow_on_retry_up_to_the_partitions_limit(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    small, large = plan_for(500), plan_for(150_000, max_minutes=600)
    assert [sum(job.step == "features" for job in p.jobs.values()) for p in (small, large)] == [
        2,
        76,
    ]
    first, second = (
        resources.request(large.jobs["embed", "main/shard-00"], large, n) for n in (1, 2)
    )
    least = resources.request(small.jobs["embed", "main"], small)
    assert least.mem_mb < first.mem_mb < second.mem_mb
    assert least.runtime < first.runtime < second.runtime
    assert resources.request(large.jobs["train", "matcha_dtrf"], large, 4).runtime == 600
    no_cards = plan_for(500, gpus=False, gpu_type="a100")
    assert not any(any(resources.request(job, no_cards)[2:4]) for job in no_cards.jobs.values())


def peak_megabytes(step, out, **arguments):
    tracemalloc.start()
    try:
        run_step(step, out, **arguments, shard=Shard())
        return tracemalloc.get_traced_memory()[1] / 1e6
    finally:
        tracemalloc.stop()


@pytest.mark.slow
def test_features_and_alignment_hold_neither_all_audio_nor_all_mels(tmp_path, voice_folder):
    write_clip(tmp_path / "clip.wav", 5)
    peaks = []
    for count in (300, 300, 1200):  # the first warms up
        home = tmp_path / str(len(peaks))
        clips = [
            Utterance(f"{n:04}", "slt", "neutral", "Hello there.", "", "clip.wav")
            for n in range(count)
        ]
        write_manifest(home, clips)
        given = {"split": home / "features", "features": home / "features", "own_speakers": False}
        peaks.append(
            [
                peak_megabytes(
                    features, home / "features", source=tmp_path, corpus=home, mel=MelSettings()
                ),
                peak_megabytes(
                    align,
                    home / "align",
                    **given,
                    backbone=voice_folder,
                    settings=MasSettings(max_collapsed=1),
                ),
            ]
        )
    assert len(Pack(home / "align/durations")) == len(read_manifest(home / "features")) == 1200
    assert np.subtract(peaks[2], peaks[1]).max() < 5  # 900 more clips have 120 MB of mels
    assert len(list((home / "features").iterdir())) == 7
