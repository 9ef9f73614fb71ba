"""The bridge at StyleTTS 2's size, on a batch of 6 paths of 25 to 150 phones.

The peer is the authors' design, through torchcde: float32, with the adjoint in training.
"""

from functools import partial

import numpy as np
import torch

from affetto.adapters.bridge.cde import Cde
from affetto.adapters.bridge.settings import CdeSettings
from affetto.hardware import best_device, resolve_precision
from benchmarks.peer_cde import PeerCde
from benchmarks.timing import compare, with_throughput

CHANNELS, PHONES, ROUNDS = 512, np.linspace(25, 150, 6).astype(int), 3
PAPER = CdeSettings(gate=0.953, sampling="phone")


def _sides():
    """Each model, as a function that gives its mean square output."""
    random, device, settings = np.random.default_rng(0), best_device(), PAPER
    durations = [random.integers(1, 6, count) for count in random.permutation(PHONES)]
    states = torch.randn(len(PHONES), max(PHONES), CHANNELS, device=device, requires_grad=True)
    models = Cde(CHANNELS, 0.025, settings).to(device), PeerCde(CHANNELS, settings).to(device)
    return models, lambda model: model(states, durations).square().mean()


def train(precision):
    (ours, peer), loss_of = _sides()
    precision = resolve_precision(precision, device := best_device())

    def stepper(model, mixed):
        optimiser = torch.optim.AdamW(model.parameters(), 1e-4)

        def step():
            with torch.autocast(device.type, torch.bfloat16, enabled=mixed):
                loss = loss_of(model)
            optimiser.zero_grad()
            loss.backward()
            optimiser.step()
            loss.item()

        return step

    step = stepper(ours, mixed := precision == "bfloat16")
    result = compare(step, stepper(peer, False), ROUNDS)
    return with_throughput(result, step, mixed) | {"precision": precision}


def infer():
    (ours, peer), loss_of = _sides()
    ours, peer = (partial(loss_of, model.eval()) for model in (ours, peer))
    with torch.inference_mode():
        return with_throughput(compare(ours, peer, 15), ours)
