import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from affetto.align.warp import warped, whole
from affetto.audio.waveform import Speech, trimmed
from affetto.training.directions import Directions
from affetto.training.kokoro.takes import analysed
from affetto.training.kokoro.tasks import AdapterTask, StyleTask
from affetto.training.loop import train
from affetto.training.settings import KOKORO_TRAINING, AdapterTraining, StyleFitting
from tests.models import emotion_space, kokoro_system, takes

SHORT = {"steps": 6, "batch_size": 2, "segment_frames": 6, "validate_every": 2}


def style_task(precision="float32", device="cpu"):
    settings = StyleFitting(**SHORT | {"steps": 3, "validate_every": 1})
    return StyleTask(kokoro_system().to(device), takes(4), takes(4), settings, precision)


def adapter_task(precision="float32", device="cpu", name="dtrf"):
    system, directions = kokoro_system(name).to(device), Directions(emotion_space(), {}, 1)
    settings = AdapterTraining(**KOKORO_TRAINING | SHORT)
    return AdapterTask(system, directions, takes(4), takes(4), settings, precision)


def styles_adapter_task(precision="float32"):
    return adapter_task(precision, name="styles")


@pytest.mark.parametrize("precision", ["float32", "bfloat16"])
@pytest.mark.parametrize(
    ("make", "part"),
    [(style_task, "styles"), (adapter_task, "adapters"), (styles_adapter_task, "adapters")],
)
def test_the_loss_falls_and_nothing_else_moves(make, part, precision, tmp_path):
    task = make(precision)
    before = {name: tensor.clone() for name, tensor in task.system.state_dict().items()}
    history = train(task, tmp_path / "checkpoint")["history"]
    assert history[-1]["validation"]["loss"] < history[0]["validation"]["loss"]
    moved = {
        name for name, t in task.system.state_dict().items() if not torch.equal(t, before[name])
    }
    assert moved == {name for name, _ in task.system.named_parameters() if name.startswith(part)}


@pytest.mark.parametrize("make", [style_task, adapter_task])
def test_a_stopped_run_resumes_to_the_same_weights(make, tmp_path):
    def stop(history):
        if history[-1]["step"] == 4:
            raise KeyboardInterrupt

    train(unbroken := make(), tmp_path / "unbroken")
    with pytest.raises(KeyboardInterrupt):
        train(make(), tmp_path / "stopped", stop)
    train(resumed := make(), tmp_path / "stopped")
    torch.testing.assert_close(
        resumed.trained.state_dict(), unbroken.trained.state_dict(), atol=0, rtol=0
    )


@given(st.lists(st.floats(-5, 80), min_size=1, max_size=20), st.integers(0, 40))
def test_whole_durations_fill_the_clip(ends, spare):
    durations = whole(np.sort(ends), len(ends) + spare)
    assert durations.min() >= 1
    assert durations.sum() == len(ends) + spare


@given(st.lists(st.tuples(st.integers(2, 8), st.integers(2, 12)), min_size=6, max_size=15))
def test_warping_finds_known_boundaries_through_another_microphone(spans):
    random, (rendered, recorded) = np.random.default_rng(0), np.array(spans).T
    sounds = random.normal(0, 2, (len(spans), 80))
    rendition, recording = (np.repeat(sounds, 2 * d, axis=0) for d in (rendered, recorded))
    found = warped(rendered, rendition, recording + random.normal(0, 1, 80), recorded.sum())
    assert np.abs(found.cumsum() - recorded.cumsum()).max() <= 1


def test_silence_level_rate_and_a_click_do_not_change_a_take():
    def tone(rate):
        times = np.arange(rate // 2) / rate
        return (np.sin(2 * np.pi * 220 * times) * 0.3).astype("float32")

    clean = analysed(Speech(np.pad(tone(24_000), 2400), 24_000))
    noisy = np.pad(tone(44_100), 44_100) / 10 + np.random.default_rng(0).normal(0, 1e-4, 110_250)
    noisy[4410:4500] = 0.05
    messy = analysed(Speech(noisy.astype("float32"), 44_100))
    assert clean.shape == messy.shape
    assert np.median(clean[clean[:, 0] > 0, 0]) == pytest.approx(220, abs=1)
    assert np.median(np.abs(clean[:, :2] - messy[:, :2])) < 0.05
    assert trimmed(Speech(tone(16_000), 16_000)).seconds == 0.5


def test_a_whispered_clip_has_no_tune_to_learn_and_spoils_no_gradient():
    task = style_task()
    (take,) = takes(1)
    take.signal[:, 0] = 0
    losses = task.losses([take], 0)
    sum(losses.values()).backward()
    assert losses["pitch"] == losses["range"] == losses["glide"] == 0
    assert task.system.styles[0].grad.isfinite().all()
