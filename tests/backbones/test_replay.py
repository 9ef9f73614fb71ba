"""On a card, with real CUDA graphs. Elsewhere `make_fx` stands in: it too keeps operations and
addresses, and refuses to read a value."""

import numpy as np
import pytest
import torch
from torch.fx.experimental.proxy_tensor import make_fx
from torch.testing import assert_close

from affetto.adapters.bridge.cde import Cde
from affetto.adapters.bridge.settings import CdeSettings
from affetto.backbones import replay
from affetto.hardware import best_device, repeatably
from affetto.training import loop
from tests.models import randomised
from tests.training.test_training import adapt_task, adapter_task, bridge_task, pretrain_task


def traced(work):
    with torch.random.fork_rng():
        graph = torch.no_grad()(make_fx(work)())
        result = torch.full_like(graph(), torch.nan)  # recording computes nothing
    return lambda: result.copy_(graph()), result


@pytest.fixture
def both_ways(monkeypatch):
    """What `work` gives with replays and without, and how many graphs it recorded."""
    record, graphs = replay.record if torch.cuda.is_available() else traced, []
    monkeypatch.setattr(replay, "record", lambda work: graphs.append(work) or record(work))
    monkeypatch.setattr(replay, "DEVICES", [best_device().type])

    def run(work):
        results = []
        for switch in "10":
            monkeypatch.setenv(replay.SWITCH, switch)
            torch.manual_seed(0)
            with repeatably(best_device(), tf32=False):
                results.append(work())
        return *results, len(graphs)

    return run


def test_speech_is_the_same(voice, both_ways):
    texts = ["Thank you.", "The kettle is on the stove."]
    replayed, plain, graphs = both_ways(
        lambda: [speech.audio for speech in voice.say_many(texts, emotion="happy")]
    )
    assert_close(replayed, plain, atol=1e-3, rtol=0)
    assert graphs == 1


@pytest.mark.parametrize("chosen", [{"solver": "midpoint", "step": 0.6}, {"layers": 2}])
def test_a_cde_has_the_same_values_and_gradients(chosen, both_ways):
    settings = CdeSettings(**{"solver": "euler"} | chosen, hidden=6, width=16, gate=1)
    cde = randomised(Cde(3, 0.01, settings)).double().to(best_device())
    states = torch.randn(3, 8, 3).to(cde.gate).requires_grad_()
    durations = [np.arange(count) + 1 for count in (5, 1, 8)]

    def work():
        own = cde.train()(states, durations)
        inputs = [states, *cde.parameters()]
        gradients = torch.autograd.grad(own.square().sum(), inputs, materialize_grads=True)
        with torch.inference_mode():
            return own, gradients, cde.eval()(states, durations)

    replayed, plain, graphs = both_ways(work)
    assert_close(replayed, plain)
    assert graphs == 3  # forward, backward, and for inference


@pytest.mark.parametrize(
    "make",
    [adapter_task]
    + [pytest.param(t, marks=pytest.mark.slow) for t in (pretrain_task, adapt_task, bridge_task)],
)
def test_matchas_losses_and_gradients_are_the_same(make, both_ways, monkeypatch):
    monkeypatch.setattr(torch, "randn_like", lambda mel: (9 * mel).sin())  # whatever the padding
    monkeypatch.setattr(torch.nn.functional, "dropout", lambda x, *_, **__: x)

    def work():
        task, seen = make("float32", best_device()), []
        randomised(task.trained).train()
        for number in range(5):
            losses = task.losses(task.batch(number), number)
            weights, total = (
                list(task.trained.parameters()),
                losses["flow"] * 3 + losses["duration"],
            )
            seen += [losses, torch.autograd.grad(total, weights, materialize_grads=True)]
            for weight in weights:
                weight.data *= 0.9
        return seen

    replayed, plain, graphs = both_ways(work)
    assert_close(replayed, plain, atol=1e-4, rtol=1e-3)
    assert graphs > 0


@pytest.mark.slow
def test_a_replay_draws_the_noise_that_a_first_call_would(both_ways):
    """Or a resumed run, which has no graphs yet, would part from an unbroken one."""

    def work():
        used, fresh = (adapter_task("float32", best_device()) for _ in range(2))
        for _ in range(3):
            used.losses(used.batch(0), 0)
        return [loop._seed(7) or task.step(0) for task in (used, fresh)]

    (replayed, first), _, graphs = both_ways(work)
    assert replayed == pytest.approx(first, rel=1e-5)
    assert graphs == 1
