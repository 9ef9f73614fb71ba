"""Bridges inside systems and voices."""

import numpy as np
import pytest
import torch
from torch.testing import assert_close

import affetto
from affetto.adapters.control import Control
from affetto.adapters.matcha.system import System
from affetto.adapters.settings import Additions
from affetto.errors import AffettoError
from affetto.report.bridges import show_bridges, trajectories
from affetto.training.adapters import AdapterTask
from affetto.training.directions import Directions
from affetto.training.settings import AdapterTraining
from tests.models import (
    EMOTION_CHANNELS,
    emotion_space,
    examples,
    randomised,
    tiny_matcha,
    write_voice,
)

SMALL = {"hidden": 8, "width": 16}
TEXTS = ["Hi.", "You came back to us."]


def voice_of(folder, *adapters):
    folder.mkdir()
    sections = {name: SMALL | {"gate": 0.5} for name in adapters if name != "dtrf"}
    return affetto.load(write_voice(folder, adapters, **sections))


@pytest.fixture(scope="module")
def base(tmp_path_factory):
    return voice_of(tmp_path_factory.mktemp("voice") / "base").say(TEXTS[1]).audio


@pytest.mark.parametrize("bridge", ["cde", "lstm"])
def test_a_bridge_alone_acts_on_neutral_speech_unless_strength_is_zero(bridge, base, tmp_path):
    voice = voice_of(tmp_path / "voice", bridge)
    assert voice.emotions == ["neutral"]
    assert np.array_equal(voice.say(TEXTS[1], strength=0).audio, base)
    bridged = voice.say(TEXTS[1]).audio
    assert len(bridged) == len(base)
    assert np.abs(bridged - base).max() > 0.01
    with pytest.raises(AffettoError, match="emotion"):
        voice.say("Hi.", emotion="sad")


def test_with_dtrf_strength_zero_and_neutral_are_still_the_backbone(base, voice, tmp_path):
    joined = voice_of(tmp_path / "voice", "dtrf", "cde")
    assert np.array_equal(joined.say(TEXTS[1], emotion="sad", strength=0).audio, base)
    assert np.array_equal(joined.say(TEXTS[1]).audio, base)
    driven = []
    joined.system.adapters["cde"].bridge.register_forward_pre_hook(
        lambda _, given: driven.append(given[1][0].sum())
    )
    stretched = joined.say(TEXTS[1], emotion="sad", strength=3).audio
    assert driven == [len(stretched) / 256] != [len(base) / 256]


def system_of(*adapters):
    torch.manual_seed(0)
    additions = Additions(adapters=list(adapters), cde=SMALL)
    return System(tiny_matcha(), additions, EMOTION_CHANNELS).eval()


@torch.no_grad()
def mels(system, lengths, strength):
    backbone, durations = system.backbone, [np.arange(length) % 3 + 1 for length in lengths]
    encoding = backbone.encode(
        [np.arange(n) for n in lengths], backbone.speakers[[0] * len(lengths)]
    )
    dial = torch.as_tensor(strength).float().view(1, -1, 1).expand(len(lengths), -1, -1)
    control = Control(torch.ones(len(lengths), 1, EMOTION_CHANNELS), dial)
    noise = [
        torch.randn(row.sum(), 80, generator=torch.Generator().manual_seed(0)) for row in durations
    ]
    return system.generate(encoding, durations, control, noise, 2)


def test_an_untrained_bridge_is_exactly_the_backbone_and_a_batch_changes_no_trained_one():
    system = system_of("dtrf", "cde")
    (base,) = mels(System(system.backbone), [30], 1)
    assert torch.equal(mels(system, [30], 1)[0], base)
    randomised(system.adapters["cde"], 0.5)
    (alone,) = mels(system, [30], 1)
    assert (alone - base).abs().max() > 1e-3
    assert torch.equal(mels(system, [30], [0] * 30)[0], base)
    assert_close(mels(system, [3, 30, 41], 1)[1], alone, atol=1e-4, rtol=0)


def test_training_moves_all_of_the_bridge_and_nothing_that_is_frozen():
    system, clips = randomised(system_of("dtrf", "cde")), examples(4)
    system.adapters["cde"].bridge.gate.data.zero_()
    before = {name: tensor.clone() for name, tensor in system.state_dict().items()}
    settings = AdapterTraining(steps=30, learning_rate=0.02, warmup_steps=0, mean_embedding_share=1)
    task = AdapterTask(
        system, Directions(emotion_space(), {}, 1), clips, clips, settings, "float32", ["dtrf"]
    )
    losses = [task.step(number)["prior"] for number in range(settings.steps)]
    moved = {name for name, t in system.state_dict().items() if not torch.equal(t, before[name])}
    assert moved == {name for name in before if name.startswith("adapters.cde.")}
    assert losses[-1] < 0.9 * losses[0]
    assert not system.adapters["dtrf"].training


def test_the_report_is_shown_a_gate_and_one_phone_at_several_durations(tmp_path):
    voice = voice_of(tmp_path / "cde", "cde")
    voice_of(tmp_path / "lstm", "lstm")
    drawn = trajectories(voice, voice.system.adapters["cde"].bridge)
    assert [round(milliseconds) for milliseconds in drawn] == [46, 93, 186, 372]
    shortest, *_, longest = drawn.values()
    assert shortest.shape == (33, 8)
    assert np.abs(shortest - longest).max() > 1e-3
    shown = show_bridges({name: tmp_path / name for name in ("cde", "lstm")})
    assert shown["cde"].gate == pytest.approx(0.5, abs=0.1)
    assert shown["cde"].trajectory.startswith("data:image/")
    assert shown["lstm"].trajectory is None
