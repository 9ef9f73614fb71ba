import numpy as np
import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st
from torch.testing import assert_close

from affetto.adapters.control import Control
from affetto.adapters.matcha.system import System
from affetto.adapters.settings import Additions
from affetto.backbones.matcha.model import Encoding, Matcha
from affetto.backbones.matcha.settings import MatchaConfig
from tests.models import EMOTION_CHANNELS, randomised, tiny_matcha


@pytest.fixture(scope="module")
def system():
    torch.manual_seed(0)
    return randomised(System(tiny_matcha(), Additions(adapters=["dtrf"]), EMOTION_CHANNELS)).eval()


def control(strength, batch=1):
    direction = torch.linspace(-1, 1, EMOTION_CHANNELS).expand(batch, 1, -1)
    return Control(
        direction,
        torch.as_tensor(strength, dtype=torch.float32).view(1, -1, 1).expand(batch, -1, -1),
    )


@torch.no_grad()
def mel(system, control):
    encoding = system.backbone.encode([np.arange(21)], system.backbone.speakers[[0]])
    durations = system.durations(encoding, control, 1)
    noise = torch.randn(durations.sum(), 80, generator=torch.Generator().manual_seed(0))
    return system.generate(encoding, [durations], control, [noise], 3)[0]


def test_the_papers_parameter_counts():
    backbone = Matcha(MatchaConfig(speakers=[str(row) for row in range(119)]))
    parts = (
        backbone,
        backbone.decoder,
        System(backbone, Additions(adapters=["dtrf"]), 768).adapters,
    )
    assert [sum(p.numel() for p in part.parameters()) for part in parts] == [
        20_858_209,
        11_139_920,
        8_776_193,
    ]


def test_strength_zero_is_exactly_the_backbone_and_one_is_not(system):
    base = mel(System(system.backbone), None)
    assert torch.equal(mel(system, control(0)), base)
    assert torch.equal(mel(system, control([0] * 21)), base)
    assert (mel(system, control(1))[:10] - base[:10]).abs().max() > 1e-3


def test_an_untrained_adapter_is_exactly_the_backbone(system):
    untrained = System(system.backbone, Additions(adapters=["dtrf"]), EMOTION_CHANNELS).eval()
    assert torch.equal(mel(untrained, control(1)), mel(untrained, None))


@torch.no_grad()
def test_strength_scales_the_duration_residual_token_by_token(system):
    encoding, ramp = (
        system.backbone.encode([np.arange(21)], system.backbone.speakers[[0]]),
        torch.linspace(0, 2, 21),
    )
    whole, ramped = (
        system.log_durations(encoding, control(a)) - encoding.log_durations for a in (1, ramp)
    )
    assert whole.abs().min() > 0
    assert_close(ramped, whole * ramp[:, None])


def test_one_emotion_for_every_token_is_that_emotion_for_the_utterance(system):
    whole = control(1.3)
    assert_close(
        mel(system, Control(*(t.expand(-1, 21, -1) for t in whole))),
        mel(system, whole),
        atol=1e-5,
        rtol=0,
    )


@settings(max_examples=20)
@given(st.lists(st.lists(st.integers(1, 6), min_size=3, max_size=25), min_size=2, max_size=4))
def test_a_batch_changes_no_result(system, rows):
    durations, backbone = [np.array(row) for row in rows], system.backbone
    tokens, noise = (
        [np.arange(len(row)) * 7 for row in rows],
        [torch.randn(sum(row), 80) for row in rows],
    )
    with torch.no_grad():
        singles = [backbone.encode([row], backbone.speakers[[1]]) for row in tokens]
        batch = backbone.encode(tokens, backbone.speakers[[1] * len(rows)])
        assert_close(batch, Encoding.join(singles), atol=1e-4, rtol=0)
        stretched = system.log_durations(batch, control(1, len(rows)))
        together = system.generate(batch, durations, control(1, len(rows)), noise, 3)
        for index, single in enumerate(singles):
            alone = system.generate(single, [durations[index]], control(1), [noise[index]], 3)[0]
            assert_close(together[index], alone, atol=1e-4, rtol=0)
            own = stretched[[index], : len(rows[index])]
            assert_close(own, system.log_durations(single, control(1)), atol=1e-4, rtol=0)
