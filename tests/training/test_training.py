import signal
from copy import deepcopy

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from torch.testing import assert_close

from affetto.adapters.matcha.system import System
from affetto.adapters.settings import Additions
from affetto.errors import AffettoError
from affetto.hardware import best_device
from affetto.text.symbols import IDS
from affetto.training import loop
from affetto.training.adapt import AdaptTask
from affetto.training.adapters import AdapterTask
from affetto.training.checkpoint import load_checkpoint
from affetto.training.directions import Directions
from affetto.training.examples import Batches
from affetto.training.gst import StyleTokenTask
from affetto.training.pretrain import PretrainTask, fill_rare_symbols
from affetto.training.settings import Adaptation, AdapterTraining, Training
from tests.models import EMOTION_CHANNELS, emotion_space, examples, tiny_matcha

SHORT = {
    "steps": 10,
    "batch_size": 4,
    "segment_frames": 16,
    "validate_every": 4,
    "warmup_steps": 2,
    "weight_decay": 0.1,
}


def pretrain_task(precision="float32", device="cpu"):
    torch.manual_seed(0)
    return PretrainTask(
        tiny_matcha().to(device), examples(9), examples(64)[:32], Training(**SHORT), precision
    )


def adapt_task(precision="float32", device="cpu"):
    torch.manual_seed(0)
    data = examples(9, speaker=2), examples(32, speaker=2), examples(7, prefix="replay")
    return AdaptTask(tiny_matcha().to(device), [1], *data, Adaptation(**SHORT), precision)


def adapter_task(precision="float32", device="cpu", clips=None, **additions):
    torch.manual_seed(0)
    embeddings = {f"clip{n}": np.full(EMOTION_CHANNELS, n / 9, np.float32) for n in range(32)}
    added = Additions(adapters=["dtrf", *additions], **additions)
    system = System(tiny_matcha(), added, EMOTION_CHANNELS).to(device)
    data = clips or examples(9), examples(32)
    return AdapterTask(
        system,
        Directions(emotion_space(), embeddings, 0.8),
        *data,
        AdapterTraining(**SHORT),
        precision,
    )


def bridge_task(precision="float32", device="cpu"):
    return adapter_task(precision, device, cde={"hidden": 4, "width": 8, "solver": "euler"})


every_task = pytest.mark.parametrize("make", [pretrain_task, adapt_task, adapter_task, bridge_task])


def same(a, b):
    assert_close(a, b, atol=0, rtol=0)


@every_task
@pytest.mark.parametrize("precision", ["float32", "bfloat16"])
def test_validation_loss_falls(make, precision, tmp_path):
    record = loop.train(make(precision, best_device()), tmp_path / "checkpoint")
    losses = [row["validation"]["loss"] for row in record["history"]]
    assert losses[-1] < losses[0]
    assert record["precision"] == precision


@every_task
def test_a_stopped_run_resumes_to_the_weights_and_curves_of_an_unbroken_one(
    make, tmp_path, monkeypatch
):
    unbroken, stopped, resumed = make(), make(), make()
    record = loop.train(unbroken, tmp_path / "unbroken")
    monkeypatch.setattr(loop, "SECONDS_BETWEEN_CHECKPOINTS", 0)
    monkeypatch.setattr(loop, "SHARE_SPENT_SAVING", np.inf)
    step, taken = stopped.step, []
    stopped.step = lambda number: step(number) if number < 5 else 1 / 0
    with pytest.raises(ZeroDivisionError):
        loop.train(stopped, tmp_path / "checkpoint")
    step = resumed.step
    resumed.step = lambda number: taken.append(number) or step(number)
    assert loop.train(resumed, tmp_path / "checkpoint") == record
    assert taken == [5, 6, 7, 8, 9]
    same(resumed.trained.state_dict(), unbroken.trained.state_dict())


def test_adapters_all_train_and_the_backbone_stays_bit_for_bit(tmp_path):
    task = adapter_task()
    backbone, adapters = deepcopy((task.system.backbone.state_dict(), task.trained.state_dict()))
    loop.train(task, tmp_path / "checkpoint")
    same(task.system.backbone.state_dict(), backbone)
    assert all(p.grad.any() for p in task.trained.parameters())
    assert not any(torch.equal(t, adapters[name]) for name, t in task.trained.state_dict().items())


def test_adaptation_moves_only_the_new_rows_and_the_decoder(tmp_path):
    task = adapt_task()
    before = deepcopy(task.model.state_dict())
    loop.train(task, tmp_path / "checkpoint")
    task.model.add_speakers(["new"], task.adaptable.new_rows)
    after = task.model.state_dict()
    same(after["speakers"][:2], before["speakers"])
    assert not torch.equal(after["speakers"][2], before["speakers"][1])
    moved = {name.split(".")[0] for name in before if not torch.equal(before[name], after[name])}
    assert moved == {"speakers", "decoder"}
    assert task.model.config.speakers == ["one", "two", "new"]


def test_replay_takes_its_share_of_each_batch():
    task = adapt_task()
    assert (
        0.4
        < np.mean([e.id.startswith("replay") for step in range(20) for e in task.batch(step)])
        < 0.6
    )


def test_the_checkpoint_with_the_lowest_validation_loss_is_kept(tmp_path):
    task, snapshots, losses = adapter_task(), [], iter([5.0, 1.0, 3.0, 2.0])
    task.validate = lambda: (
        snapshots.append(deepcopy(task.trained.state_dict())) or {"flow": next(losses)}
    )
    assert loop.train(task, tmp_path / "checkpoint")["chosen_step"] == 4
    same(task.trained.state_dict(), snapshots[1])


def test_one_nan_stops_training_names_the_clip_and_keeps_the_last_good_checkpoint(
    tmp_path, monkeypatch
):
    monkeypatch.setattr(loop, "SECONDS_BETWEEN_CHECKPOINTS", 0)
    monkeypatch.setattr(loop, "SHARE_SPENT_SAVING", np.inf)
    task = adapter_task(clips=examples(20))
    spoilt = task.batch(3)[0]
    spoilt.log_mel[0, 7] = np.nan  # where a crop is unlikely to reach
    with pytest.raises(AffettoError, match=rf"step 4.*\b{spoilt.id}\b"):
        loop.train(task, tmp_path / "checkpoint")
    fresh = adapter_task()
    assert load_checkpoint(tmp_path / "checkpoint", fresh).step == 3
    assert all(p.isfinite().all() for p in fresh.trained.parameters())


@given(st.integers(1, 150), st.integers(1, 9), st.integers(0, 3))
def test_an_epoch_has_every_example_once(count, size, epoch):
    batches = Batches(clips := examples(count), size, 0, None)
    drawn = [batches[epoch * batches.per_epoch + step] for step in range(batches.per_epoch)]
    assert sorted(e.id for batch in drawn for e in batch) == sorted(e.id for e in clips)
    assert all(1 <= len(batch) <= size for batch in drawn)


def test_a_mark_that_the_corpus_lacks_borrows_its_kins_embedding():
    model, (example,) = tiny_matcha(), examples(1)
    fill_rare_symbols(model, [example._replace(tokens=np.full(50, IDS["!"]))])
    table = model.encoder.embedding.weight
    assert torch.equal(table[IDS["?"]], table[IDS["."]])
    assert not torch.equal(table[IDS["!"]], table[IDS["."]])


def test_sigterm_saves_the_step_in_hand_and_stops(tmp_path):
    task = adapter_task()
    step = task.step
    task.step = lambda number: (number == 5 and signal.raise_signal(signal.SIGTERM)) or step(number)
    with pytest.raises(AffettoError, match="Step 6 is saved"):
        loop.train(task, tmp_path / "checkpoint")
    assert load_checkpoint(tmp_path / "checkpoint", adapter_task()).step == 6
    assert signal.getsignal(signal.SIGTERM) == signal.SIG_DFL


def baseline_task(adapter, **chosen):
    torch.manual_seed(0)
    gst, space = adapter == "gst", emotion_space()
    system = System(tiny_matcha(), Additions(adapters=[adapter]), space.channels)
    settings = AdapterTraining(batch_size=2, warmup_steps=0, **chosen)
    given = Directions(space, {}, 1), examples(4), examples(2), settings, "float32"
    return (StyleTokenTask if gst else AdapterTask)(system, *given)


@pytest.mark.parametrize(
    ("adapter", "rate", "expected"),
    [
        ("dtrf_acoustic", None, {"acoustic"}),
        ("dtrf_duration", None, {"duration"}),
        (
            "gst",
            None,
            {"convs", "summary", "query", "tokens", "attention", "to_states", "to_speaker"},
        ),
        ("dtrf", 1e-3, {"acoustic", "duration", "speakers", "encoder", "durations", "decoder"}),
    ],
)
def test_each_baseline_trains_its_own_parts_and_no_other(adapter, rate, expected):
    task = baseline_task(adapter, backbone_learning_rate=rate)
    before = {name: tensor.clone() for name, tensor in task.system.named_parameters()}
    task.step(0), task.step(1)
    moved = [name for name, t in task.system.named_parameters() if not torch.equal(t, before[name])]
    assert {name.split(".")[1 + name.startswith("adapters")] for name in moved} == expected


def test_style_tokens_speak_from_each_emotions_mean_training_embedding():
    task = baseline_task("gst")
    ((emotion, prototype),) = task.prototypes().directions.items()
    assert emotion == "sad"
    assert prototype == pytest.approx(
        task.direction(examples(4)).mean(0).detach().numpy(), abs=1e-6
    )


def test_absolute_embeddings_keep_the_anchor_in(tmp_path):
    space = emotion_space()._replace(gain=2, anchored=False)
    space.save(tmp_path / "emotions.json")
    loaded = type(space).load(tmp_path / "emotions.json")
    assert np.array_equal(loaded.directions["sad"], 2 * space.means["sad"])
