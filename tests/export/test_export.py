"""Exported voices against PyTorch, on the same noise, in an environment that has no torch."""

import site
import sys
from pathlib import Path

import numpy as np
import pytest
import torch

import affetto
from affetto.adapters.bridge.cde import Cde
from affetto.adapters.bridge.settings import CdeSettings
from affetto.audio.settings import MelSettings
from affetto.audio.waveform import read_audio
from affetto.export.bridge import TracedBridge
from affetto.export.lowering import Lowered
from affetto.export.writing import export
from affetto.places import cache
from affetto.vocoders.hifigan import HifiGan
from affetto.vocoders.settings import VocoderSettings
from affetto.weights import read_weights, write_weights
from benchmarks.exported import difference, graph_inputs, in_torch
from tests import published
from tests.models import write_kokoro_voice, write_voice
from tests.workspaces import Workspace

SOUNDS = "ðə stˈɔɹm hæd pˈæst, ænd wi lˈɛft. " * 9
SMALL = {"hidden": 4, "width": 8, "gate": 0.5}
RUN = """
import sys, numpy, onnxruntime
from importlib.util import find_spec
assert not find_spec("torch")
session, given = onnxruntime.InferenceSession(sys.argv[1]), numpy.load("inputs.npy", allow_pickle=True)
names = [own.name for own in session.get_inputs()]
numpy.savez("outputs", *(session.run(None, {name: own[name] for name in names})[0] for own in given))
"""


@pytest.fixture(scope="module")
def bare(tmp_path_factory):
    """With links to all that is installed here but torch and Affetto."""
    place = Workspace(tmp_path_factory.mktemp("bare"), PYTHONPATH="")
    place.run(sys.executable, "-m", "venv", "--without-pip", "env")
    packages = next(place.root.glob("env/lib/*/site-packages"))
    for entry in Path(site.getsitepackages()[0]).iterdir():
        if not entry.name.startswith(("torch", "affetto")) and entry.suffix != ".pth":
            (packages / entry.name).symlink_to(entry)
    return place


def hifigan_voice(folder):
    published.hifigan(folder / "generator")
    vocoder = HifiGan(VocoderSettings(name="hifigan", weights="g"), MelSettings())
    vocoder.prepare(folder / "generator")
    vocoder.save(write_voice(folder, ["lstm"], lstm=SMALL) / "vocoder.safetensors")
    return folder


def steadied(folder):
    """With random weights, a CDE and Kokoro's source phases magnify rounding beyond any comparison.
    The first is damped, and the second has a test of its own."""
    for file in [*folder.glob("adapters.safetensors"), *cache().glob("kokoro/*")]:
        tensors, header = read_weights(file)
        for name, tensor in tensors.items():
            if "field.layers.0.head" in name:
                tensor *= 0.005
            if name.endswith("source_conv.weight"):
                tensor[:, 11:] = 0
        write_weights(file, tensors, header)
    return folder


VOICES = {
    "kokoro_dtrf_cde": lambda f: write_kokoro_voice(
        f, "dtrf", "cde", cde=SMALL | {"step": 0.4, "layers": 2, "solver": "midpoint"}
    ),
    "kokoro_styles": lambda f: write_kokoro_voice(f, "styles"),
    "matcha_dtrf_cde": lambda f: write_voice(f, ["dtrf", "cde"], cde=SMALL | {"sampling": "phone"}),
    "matcha_base": lambda f: write_voice(f, []),
    "matcha_lstm_hifigan": hifigan_voice,
}


@pytest.mark.parametrize(
    "name",
    [n if n == "kokoro_dtrf_cde" else pytest.param(n, marks=pytest.mark.slow) for n in VOICES],
)
def test_it_matches_pytorch_at_3_and_200_tokens(name, bare, peer, tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    (folder := tmp_path / "voice").mkdir()
    voice, noise = affetto.load(steadied(VOICES[name](folder))), torch.randn(100_003)
    export(folder, tmp_path / "onnx", {})
    blend = dict(zip(voice.emotions, (0.1, 0.6, 0.3), strict=False))
    longest = 100 if voice.card.backbone == "matcha" else 198
    inputs, expected = [], []
    for length, strength, rate in (
        (1, 0, 1),
        (1, 1, 1),
        (longest, 0.5, 1),
        (longest, 1.5, 1.25),
        (9, 0, 1),
        (9, 1, 1),
    ):
        line = voice, SOUNDS[1 : 1 + length], blend, strength, noise, rate
        expected.append(in_torch(*line))
        inputs.append(graph_inputs(*line))
    assert (len(inputs[0]["tokens"]), len(inputs[2]["tokens"]) // 2) == (3, 100)
    np.save(bare / "inputs.npy", np.array(inputs))
    assert "shape" not in bare.run("env/bin/python", "-c", RUN, tmp_path / "onnx/voice.onnx")

    for ours, theirs in zip(np.load(bare / "outputs.npz").values(), expected, strict=True):
        assert difference(ours, theirs) < 0.02
    assert np.array_equal(*expected[-2:]) == (name == "matcha_base")

    bare.run(
        "env/bin/python",
        tmp_path / "onnx/speak.py",
        "You came back. Did you?",
        "out.wav",
        voice.emotions[-1],
    )
    assert not read_audio(bare / "out.wav").silent


def test_what_cannot_be_exported_is_refused_and_leaves_nothing(tmp_path):
    write_voice(tmp_path, ["cde"], cde=SMALL | {"solver": "dopri5"})
    before = set(tmp_path.iterdir())
    with pytest.raises(affetto.AffettoError, match="Only a CDE with a fixed step"):
        export(tmp_path, tmp_path / "onnx", {})
    with pytest.raises(affetto.AffettoError, match="also an input"):
        export(tmp_path, tmp_path, {})
    assert set(tmp_path.iterdir()) == before


def test_the_lowered_spectrum_has_torchs_phases():
    audio, window = torch.randn(1, 500), torch.hann_window(20)
    expected = torch.stft(audio, 20, 5, window=window, return_complex=True).mT.angle()
    with Lowered():
        phases = torch.stft(audio, 20, 5, window=window, return_complex=True).mT.angle()
    torch.testing.assert_close(
        phases[:, 1:], expected[:, 1:], atol=1e-3, rtol=0
    )  # the first is real


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize(("sampling", "time"), [("phone", "relative"), ("frame", "absolute")])
@torch.no_grad()
def test_the_traced_bridge_is_the_bridge(sampling, time):
    cde = Cde(
        6, 0.025, CdeSettings(**SMALL, step=0.4, solver="euler", sampling=sampling, time=time)
    ).eval()
    states, durations = torch.randn(1, 9, 6), torch.randint(1, 7, (9,))
    torch.testing.assert_close(
        TracedBridge(cde).alone(states, durations), cde.alone(states, durations), atol=1e-4, rtol=0
    )
