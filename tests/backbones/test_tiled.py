import os
import subprocess
import sys

import torch
import torch.nn.functional as F
from hypothesis import given, settings
from hypothesis import strategies as st
from torch.testing import assert_close

from affetto.backbones.activations import Leaky, NormedSnake
from affetto.backbones.layers import Conv
from affetto.backbones.matcha.decoder import FEWEST_FRAMES, Decoder
from affetto.backbones.matcha.padding import Padding
from affetto.backbones.matcha.settings import Architecture
from affetto.backbones.tiled import LongConv, tiled
from affetto.threads import lends_threads


def direct(conv, x):
    weight, bias = conv.weight.double(), conv.bias.double()
    return F.conv1d(x.double().mT, weight, bias, 1, conv.padding, conv.dilation).mT.float()


@settings(max_examples=25, deadline=None, derandomize=True)
@given(st.integers(1, 2000), st.sampled_from([3, 7, 11]), st.sampled_from([1, 3, 5]))
def test_tiles_give_the_convolution_and_its_gradient(length, kernel, dilation):
    torch.manual_seed(length)
    conv = LongConv(96, kernel, dilation).requires_grad_(False)
    x, weights = torch.randn(1, length, 96, requires_grad=True), torch.randn(1, length, 96)
    ours, theirs = conv(x), direct(conv, x)
    assert "Convolve" in ours.grad_fn.name() or not lends_threads()
    assert_close(ours, theirs, atol=3e-5, rtol=0)
    assert_close(*(torch.autograd.grad(y, x, weights) for y in (ours, theirs)), atol=3e-5, rtol=0)


@settings(max_examples=25, deadline=None, derandomize=True)
@given(st.integers(2, 9), st.integers(1, 200), st.sampled_from([(32, 96), (96, 32)]))
def test_tiles_keep_a_batchs_sequences_apart_and_may_change_the_channels(batch, length, channels):
    torch.manual_seed(length)
    conv = Conv(*channels, 3).requires_grad_(False)
    x, weights = (torch.randn(batch, length, own) for own in channels)
    ours, theirs = tiled(conv, x.requires_grad_()), direct(conv, x)
    assert "Convolve" in ours.grad_fn.name() or not lends_threads()
    assert_close(ours, theirs, atol=3e-5, rtol=0)
    assert_close(*(torch.autograd.grad(y, x, weights) for y in (ours, theirs)), atol=3e-5, rtol=0)


def test_matchas_decoder_gives_in_a_large_batch_what_it_gives_alone():
    decoder = Decoder(Architecture(decoder_channels=64), 80).eval().requires_grad_(False)
    lengths, time = [FEWEST_FRAMES - 4, 200, 8], decoder.embed_time(torch.tensor([0.3]))
    x = torch.randn(3, lengths[0], decoder.inputs)
    together = decoder(x, time, Padding.of(lengths, x.device))
    for row, length in enumerate(lengths):
        alone = decoder(x[row, None, :length], time, Padding())
        assert_close(together[row, None, :length], alone, atol=5e-5, rtol=0)


def test_weights_that_were_loaded_or_trained_since_are_the_ones_used():
    conv, x = LongConv(96, 7).requires_grad_(False), torch.randn(1, 50, 96)
    conv(x)
    conv.load_state_dict(LongConv(96, 7).state_dict())
    assert_close(conv(x), direct(conv, x), atol=3e-5, rtol=0)
    conv.requires_grad_()(x).sum().backward()
    torch.optim.SGD(conv.parameters(), 0.001).step()
    assert_close(conv.requires_grad_(False)(x), direct(conv, x), atol=3e-5, rtol=0)


def test_in_bfloat16_tiles_are_nearly_as_exact_as_a_plain_convolution():
    torch.manual_seed(0)
    conv, x = LongConv(96, 11, 3).requires_grad_(False), torch.randn(1, 300, 96) + 1
    with torch.autocast("cpu", torch.bfloat16):
        ours, plain = conv(x), F.conv1d(x.mT, conv.weight, conv.bias, 1, 15, 3).mT
    ours, plain = ((y - direct(conv, x)).std() for y in (ours, plain))
    assert 0 < ours < 2 * plain


@settings(max_examples=25, deadline=None, derandomize=True)
@given(st.integers(8, 9000), st.sampled_from([3, 7, 11]), st.sampled_from([1, 3, 5]), st.booleans())
def test_one_pass_gives_the_activation_the_convolution_and_the_residual(
    length, kernel, dilation, leaky
):
    torch.manual_seed(length)
    conv = LongConv(32, kernel, dilation).requires_grad_(False)
    x, residual = 3 * torch.randn(2, 1, length, 32) + 2
    scale, shift, alpha = torch.randn(1, 1, 32), torch.randn(1, 1, 32), 3 * torch.randn(32)
    normed = F.instance_norm(x.double().mT).mT * scale + shift
    activated = F.leaky_relu(x, 0.1) if leaky else normed + (alpha * normed).sin() ** 2 / alpha
    activation = Leaky(0.1) if leaky else NormedSnake(scale, shift, alpha)
    expected = direct(conv, activated) + residual
    assert_close(conv(x, activation, residual), expected, atol=5e-5, rtol=0)
    assert_close(conv(x.requires_grad_(), activation, residual), expected, atol=5e-5, rtol=0)


def test_the_number_of_threads_changes_no_bit():
    conv, x = LongConv(64, 7, 3).requires_grad_(False), torch.randn(1, 20_000, 64)
    threads, results = torch.get_num_threads(), []
    for count in (1, 3, threads):
        torch.set_num_threads(count)
        results.append(conv(x))
    assert all(own.equal(results[0]) for own in results)


def test_tiles_are_right_on_a_processor_with_narrow_registers(tmp_path):
    test = test_one_pass_gives_the_activation_the_convolution_and_the_residual.__name__
    plain = {"NUMBA_CPU_NAME": "generic", "NUMBA_CACHE_DIR": str(tmp_path)}
    program = f"import runpy; runpy.run_path({__file__!r})[{test!r}]()"
    assert subprocess.run([sys.executable, "-c", program], env=os.environ | plain).returncode == 0
