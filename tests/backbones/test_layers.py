import math

import torch
import torch.nn.functional as F
from hypothesis import given
from hypothesis import strategies as st
from torch.testing import assert_close

from affetto.backbones.activations import mish, snake
from affetto.backbones.layers import Conv
from affetto.backbones.matcha.flow import solve
from affetto.onednn import linear


def assert_same(ours, theirs, inputs):
    weights = torch.randn_like(theirs)
    assert_close(ours, theirs, atol=1e-5, rtol=1e-5)
    gradients = (torch.autograd.grad(y, inputs, weights) for y in (ours, theirs))
    assert_close(*gradients, atol=1e-4, rtol=1e-4)


def test_snakes_gradients():
    x, alpha, gain = (torch.randn(n).double().requires_grad_() for n in ((2, 5, 3), 3, 3))
    assert torch.autograd.gradcheck(snake, (x, alpha, gain))
    assert torch.autograd.gradcheck(snake, (x, alpha))


def test_mish_is_torchs_even_far_from_zero():
    x = torch.cat(
        [torch.linspace(-20, 20, 999), torch.tensor([-200, -1e-3, 50, 200])]
    ).requires_grad_()
    assert_same(mish(x), F.mish(x), x)


@given(st.integers(1, 3), st.integers(1, 120), st.integers(1, 9), st.integers(1, 9), st.booleans())
def test_linear_is_torchs(batch, time, inputs, outputs, transposed):
    x = torch.randn(batch, inputs, time).mT if transposed else torch.randn(batch, time, inputs)
    given = [
        own.requires_grad_() for own in (x, torch.randn(outputs, inputs), torch.randn(outputs))
    ]
    assert_same(linear(*given), F.linear(*given), given)
    with torch.no_grad():
        assert_close(linear(*given), F.linear(*given), atol=1e-5, rtol=1e-5)


@torch.no_grad()
@given(st.integers(1, 3), st.integers(1, 30), st.sampled_from([1, 3, 5]))
def test_short_and_long_sequences_are_convolved_alike(batch, time, kernel):
    conv, x = Conv(5, 40, kernel), torch.randn(batch, time, 5)
    expected = F.conv1d(x.mT, conv.weight, conv.bias, padding="same").mT
    assert_close(conv(x), expected, atol=1e-5, rtol=1e-5)


def test_a_kept_cast_follows_its_weight_and_can_be_trained_through():
    conv, x = Conv(4, 4, 1).requires_grad_(False), torch.ones(1, 2, 4, requires_grad=True)
    with torch.autocast("cpu", torch.bfloat16):
        conv(x)
        conv.weight.fill_(2)
        with torch.inference_mode():
            conv(x)
        assert (torch.autograd.grad(conv(x).sum(), x)[0] == 8).all()


def test_the_solvers_have_their_orders():
    def error(steps, solver):
        return (
            solve(lambda x, t: x * t, torch.ones(1).double(), steps, solver) - math.exp(0.5)
        ).abs()

    for solver, order in (("euler", 1), ("adams", 2)):
        assert (error(100, solver) / error(200, solver)).log2().round() == order
