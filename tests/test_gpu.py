"""A real card against the CPU."""

import numpy as np
import pytest
import torch
from torch.testing import assert_close

import affetto
from affetto.audio.settings import MelSettings
from affetto.training.loop import train
from affetto.vocoders.hifigan import HifiGan
from affetto.vocoders.settings import VocoderSettings
from benchmarks.exported import difference
from tests.models import write_kokoro_voice, write_styletts2_voice, write_voice
from tests.training import test_fine_tuning as fine_tuning
from tests.training import test_kokoro_training as kokoro
from tests.training import test_training as matcha

pytestmark = pytest.mark.gpu
CDE = {"hidden": 8, "width": 8, "gate": 0.1}
TEXTS = ["No.", "The kettle is on the stove.", "I never thought that you would come back so soon."]
VOICES = {
    "matcha": lambda folder: write_voice(folder, ["dtrf", "cde"], cde=CDE),
    "kokoro": lambda folder: write_kokoro_voice(folder, "dtrf", "styles", "cde", cde=CDE),
    "styletts2": lambda folder: write_styletts2_voice(folder, "cde", 0.1),
}
TASKS = {
    "pretrain": matcha.pretrain_task,
    "adapt": matcha.adapt_task,
    "dtrf": matcha.adapter_task,
    "cde": matcha.bridge_task,
    "styles": kokoro.style_task,
    "kokoro_dtrf": kokoro.adapter_task,
    "styletts2": lambda precision, device: fine_tuning.tiny_task(precision, device=device),
}


def distance(task, other):
    ours, theirs = (own.trained.state_dict().values() for own in (task, other))
    return sum(float((a - b).square().sum()) for a, b in zip(ours, theirs, strict=True)) ** 0.5


@pytest.mark.parametrize("backbone", VOICES)
def test_a_voice_sounds_as_on_the_cpu_and_the_same_each_time(backbone, tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    folder = VOICES[backbone](tmp_path)
    expected, first, second = (
        affetto.load(folder, device, precision="float32").say_many(TEXTS, emotion="sad")
        for device in ("cpu", "cuda", "cuda")
    )
    errors = [difference(a.audio, b.audio) for a, b in zip(first, expected, strict=True)]
    assert max(errors) < 0.1
    assert all(np.array_equal(a.audio, b.audio) for a, b in zip(first, second, strict=True))
    lowered = affetto.load(folder, "cuda", precision="bfloat16").say(TEXTS[1], emotion="sad")
    assert lowered.audio.std() == pytest.approx(expected[1].audio.std(), rel=0.1)


@torch.no_grad()
def test_hifigan_gives_the_cpus_samples():
    vocoder = HifiGan(VocoderSettings(name="hifigan", weights="g"), MelSettings())
    expected = vocoder.requires_grad_(False)(mel := torch.randn(120, 80) - 5)
    assert_close(vocoder.cuda()(mel.cuda()).cpu(), expected, atol=1e-4, rtol=0)


@pytest.mark.parametrize("precision", ["float32", "bfloat16"])
@pytest.mark.parametrize("name", TASKS)
def test_training_moves_the_weights_and_resumes_to_nearly_the_same_ones(name, precision, tmp_path):
    unbroken, stopped, resumed, untrained = (TASKS[name](precision, "cuda") for _ in range(4))

    def stop(history):
        if len(history) > 2:
            raise KeyboardInterrupt

    train(unbroken, tmp_path / "unbroken")
    with pytest.raises(KeyboardInterrupt):
        train(stopped, tmp_path / "stopped", stop)
    train(resumed, tmp_path / "stopped")
    # Some gradients are summed in whichever order the card's threads finish.
    assert distance(resumed, unbroken) < 0.1 * distance(untrained, unbroken)
