from itertools import product

import numpy as np
import pytest
import torch
import transformers
from hypothesis import given
from hypothesis import strategies as st
from torch.testing import assert_close

from affetto.adapters.bridge.cde import Cde
from affetto.adapters.bridge.settings import CdeSettings
from affetto.audio.waveform import read_audio
from affetto.backbones.styletts2.full.model import StyleTts2, Teachers
from affetto.backbones.styletts2.full.settings import FullShape
from affetto.corpus.manifest import Utterance
from affetto.errors import AffettoError
from affetto.text.phonemes import to_phonemes
from affetto.training.checkpoint import load_checkpoint
from affetto.training.loop import train
from affetto.training.styletts2.networks import Networks
from affetto.training.styletts2.schedule import Schedule
from affetto.training.styletts2.settings import FineTuning
from affetto.training.styletts2.takes import Take
from affetto.training.styletts2.task import FineTuningTask
from tests.models import TINY_SLM, TINY_STYLETTS2

A_STEP_A_PHASE = {
    "epochs": 3, "adversarial_from": 3, "steps_per_epoch": 1, "batch_size": 2,
    "adversarial_batch_size": 2, "context": 66, "slm_discriminator_every": 1, "validate_every": 1,
}  # fmt: skip


def noise(count):
    random = np.random.default_rng(count)
    signals = [random.normal(0, 0.05, (2 * (34 + n), 300)).astype("float16") for n in range(count)]
    return [
        Take(f"clip{n}", random.integers(4, 178, 4 + n % 3), signal, str(n % 2))
        for n, signal in enumerate(signals)
    ]


def networks(shape=TINY_STYLETTS2, slm=TINY_SLM, cde=None, device="cpu"):
    torch.manual_seed(0)
    parts = StyleTts2(shape), Teachers(shape)
    parts[0].predictor.duration.bias.data -= 2
    wavlm = transformers.WavLMModel(transformers.WavLMConfig(**slm))
    return Networks(*parts, cde and Cde(shape.channels, 0.025, cde), wavlm.to(device)).to(device)


def tiny_task(precision="float32", gate=0.5, device="cpu", **chosen):
    cde = None if gate is None else CdeSettings(hidden=4, width=8, solver="euler", gate=gate)
    tuning = FineTuning(**A_STEP_A_PHASE | chosen)
    return FineTuningTask(networks(cde=cde, device=device), noise(4), noise(1), tuning, precision)


def seeded(action, *arguments):
    torch.manual_seed(1)
    np.random.seed(1)
    return action(*arguments)


def moved_by(action, nets):
    before = {name: tensor.clone() for name, tensor in nets.named_parameters()}
    seeded(action)
    moved = [name for name, t in nets.named_parameters() if not torch.equal(t, before[name])]
    return {"bridge" if name.startswith("bridge") else name.split(".")[1] for name in moved}


@pytest.mark.parametrize(("precision", "size"), [("float32", 1), ("bfloat16", None)])
def test_each_phase_moves_its_own_modules_and_no_other(precision, size):
    task = tiny_task(precision, clips_per_pass=size)
    first, second, third = (moved_by(lambda n=n: task.step(n), task.trained) for n in range(3))
    assert first == {
        "bert", "bert_head", "text_encoder", "predictor", "decoder", "generator", "bridge",
        "acoustic_encoder", "prosodic_encoder", "aligner", "discriminators",
    }  # fmt: skip
    assert second == first | {"diffusion"}
    assert third == second | {"slm_discriminator"}
    assert task.trained.model.diffusion.spread != pytest.approx(0.2)
    assert task.trained.teachers.pitch_extractor.layers[4].num_batches_tracked == 0
    freely = moved_by(task._speak_freely, task.trained) - {"diffusion"}  # if a style is sampled
    assert freely == {"bert", "bert_head", "predictor", "slm_discriminator"}


@pytest.mark.slow
def test_stopped_in_every_phase_it_resumes_to_the_same_weights(tmp_path):
    train(unbroken := tiny_task(epochs=4), tmp_path / "unbroken")
    for last in (1, 2, 3):

        def stop(history, last=last):
            if history[-1]["step"] > last:
                raise KeyboardInterrupt

        with pytest.raises(KeyboardInterrupt):
            train(tiny_task(epochs=4), tmp_path / "stopped", stop)
    train(resumed := tiny_task(epochs=4), tmp_path / "stopped")
    assert_close(resumed.trained.state_dict(), unbroken.trained.state_dict(), atol=0, rtol=0)


def test_checkpointing_changes_no_step():
    plain, frugal = (tiny_task(checkpointing=chosen) for chosen in (False, True))
    assert seeded(frugal.step, 2) == pytest.approx(seeded(plain.step, 2), rel=1e-4)


def test_an_untrained_bridge_changes_nothing():
    without, shut, open_ = (seeded(tiny_task(gate=gate).validate) for gate in (None, 0, 1))
    assert without == shut != open_


def test_a_loss_that_is_not_finite_stops_the_run_and_keeps_the_checkpoint(tmp_path):
    def spoil(history):
        if history[-1]["step"] == 2:
            task.takes[0].signal[:] = task.takes[1].signal[:] = task.takes[2].signal[:] = np.nan

    with pytest.raises(AffettoError, match="not finite at step 3, on the clips clip"):
        train(task := tiny_task(gate=None), tmp_path / "checkpoint", spoil)
    assert load_checkpoint(tmp_path / "checkpoint", task).step == 2
    assert all(tensor.isfinite().all() for tensor in task.trained.parameters())


@given(st.integers(1, 12), st.integers(1, 5), st.integers(1, 5), st.integers(1, 4))
def test_each_epoch_has_every_clip_once(count, early, late, adversarial_from):
    sizes = {"batch_size": early, "adversarial_batch_size": late}
    schedule = Schedule(
        takes := noise(count), FineTuning(epochs=3, adversarial_from=adversarial_from, **sizes)
    )
    steps = [schedule[step] for step in range(schedule.steps)]
    for epoch in (1, 2, 3):
        batches = [batch for own, batch in steps if own == epoch]
        assert sorted(t.id for batch in batches for t in batch) == sorted(t.id for t in takes)
        assert max(map(len, batches)) <= (early if epoch < adversarial_from else late)


def spoken_words(corpora, words):
    for word, speaker, emotion in product(words, ["OAF", "YAF"], ["happy", "sad"]):
        file = next(corpora.glob(f"tess/**/{speaker}_{word}_{emotion}.*"))
        phonemes = to_phonemes(f"Say the word {word}.")
        yield Take.of(
            Utterance(file.stem, speaker, emotion, "", "", "", 0, phonemes), read_audio(file)
        )


@pytest.mark.slow
@pytest.mark.corpora
def test_on_real_speech_the_held_out_mel_loss_falls_by_30_percent(corpora, tmp_path):
    takes, held_out = ([*spoken_words(corpora, w)] for w in (["back", "dog", "home"], ["rain"]))
    chosen = {"steps_per_epoch": 20, "validate_every": 20, "learning_rate": 2e-3, "beta1": 0.8}
    tuning = FineTuning(**A_STEP_A_PHASE | chosen | {"slm_discriminator_every": 10})
    task = FineTuningTask(networks(), takes, held_out, tuning, "float32")
    first, *_, last = train(task, tmp_path / "checkpoint")["history"]
    assert last["train"]["slm_adversarial"] > 0
    assert last["validation"]["mel"] < 0.7 * first["validation"]["mel"]


@pytest.mark.slow
@pytest.mark.corpora
def test_the_full_size_model_takes_a_step_in_each_phase(corpora):
    takes = list(spoken_words(corpora, ["back"]))
    tuning = FineTuning(**A_STEP_A_PHASE | {"context": 175, "checkpointing": True})
    nets = networks(FullShape(), {}, CdeSettings(gate=0.953))
    task = FineTuningTask(nets, takes, takes, tuning, "auto")
    steps = [seeded(task.step, number) for number in range(3)]
    assert np.isfinite([list(step.values()) for step in steps]).all()
    assert [step["diffusion"] > 0 for step in steps] == [False, True, True]
    assert [step["slm_discriminator"] > 0 for step in steps] == [False, False, True]
