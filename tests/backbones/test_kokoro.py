import json
from unittest.mock import patch

import numpy as np
import onnxruntime
import pytest
import torch
from torch.testing import assert_close

from affetto.adapters.kokoro.system import Line, System
from affetto.audio.waveform import at_level
from affetto.backbones.styletts2.kokoro import Score
from affetto.backbones.styletts2.loading import load_kokoro, pin, read_styles
from affetto.backbones.styletts2.published import read_voice_file
from affetto.backbones.styletts2.settings import Published, Shape
from affetto.downloads.hub import hub_folder
from affetto.errors import AffettoError
from affetto.pipeline.workspace import ASSETS
from affetto.text.kokoro import VOCABULARY, to_tokens
from affetto.text.phonemes import to_phonemes
from affetto.training.kokoro.takes import log_mel
from benchmarks.peers import published_kokoro
from tests.models import randomised

SMALL_BERT = {
    "hidden_size": 32,
    "num_attention_heads": 2,
    "intermediate_size": 48,
    "num_hidden_layers": 3,
}
SHAPE = Shape(bert_channels=32, bert_heads=2, bert_inner=48, bert_layers=3)


@pytest.fixture(scope="module")
def upstream(peer, tmp_path_factory):
    """The `kokoro` package with random weights, and those weights as its makers publish them."""
    file = tmp_path_factory.mktemp("kokoro") / "kokoro.pth"
    torch.save({}, file)
    torch.manual_seed(0)
    model = published_kokoro(file, SMALL_BERT).requires_grad_(False)
    for norm in [part for part in model.modules() if isinstance(part, torch.nn.InstanceNorm1d)]:
        norm.weight = norm.bias = None  # the published file has none
    randomised(model)
    model.predictor.duration_proj.linear_layer.bias -= 3
    model.predictor.F0_proj.weight *= 100
    model.predictor.F0_proj.bias += 20
    parts = {name: part.state_dict() for name, part in model.named_children()}
    torch.save({p: {f"module.{n}": t for n, t in own.items()} for p, own in parts.items()}, file)
    return model, Published(model=str(file.parent), file=file.name, shape=SHAPE)


@pytest.fixture
def cache(tmp_path, monkeypatch):
    monkeypatch.setattr("affetto.backbones.styletts2.loading.cache", lambda: tmp_path)


@torch.inference_mode()
def test_it_matches_the_kokoro_package(upstream, cache):
    theirs, published = upstream
    tokens, style, given = to_tokens(to_phonemes("Oh, no.")), 0.15 * torch.randn(1, 256), []
    hook = theirs.decoder.register_forward_pre_hook(lambda _, inputs: given.extend(inputs))
    with patch("torch.randn_like", lambda x: torch.randn(x.shape, generator=torch.Generator())):
        expected, durations = theirs.forward_with_tokens(torch.from_numpy(tokens)[None], style)
    hook.remove()
    states, pitch, energy = given[0].mT, given[1][..., None], given[2][..., None]
    assert pitch.min() < 10 < pitch.max()

    for _ in ("converted", "cached"):
        system = System(ours := load_kokoro(pin(published)), style)
        prosody = system.prosody(line := Line(ours.encode(tokens), 0, None))
        score = system.score(line, *prosody[1:])
        assert prosody.durations.tolist() == durations.tolist()
        assert_close(score, Score(states, pitch, energy, style[None, :, :128]), atol=1e-3, rtol=0)
    # The source is fixed whole, pitch too: its phases would magnify the last bit of rounding.
    audio = ours.render(score._replace(pitch=pitch), torch.Generator())
    assert expected.std() > 0.01
    assert_close(audio, expected, atol=1e-3, rtol=0)


def test_a_missing_weight_and_another_file_are_refused(upstream, cache, tmp_path):
    published = upstream[1]
    parts = torch.load(f"{published.model}/{published.file}")
    del parts["predictor"]["module.F0_proj.bias"]
    torch.save(parts, tmp_path / published.file)
    with pytest.raises(AffettoError, match="1 missing, such as predictor.pitch.head.bias"):
        load_kokoro(pin(published.model_copy(update={"model": str(tmp_path)})))
    with pytest.raises(AffettoError, match="not the Kokoro that this voice was trained on"):
        load_kokoro(pin(published).model_copy(update={"model": str(tmp_path)}))


@torch.inference_mode()
def test_on_the_real_weights_it_matches_onnx_runtime(kokoro):
    published, style = Published(), read_styles(ASSETS / "styles.safetensors")[0][1:]
    tokens = to_tokens(to_phonemes("The birch canoe slid on the smooth planks."))
    onnxruntime.set_seed(0)
    session = onnxruntime.InferenceSession(
        hub_folder(published.model, [published.file]) / published.file
    )
    inputs = {"input_ids": tokens[None], "style": style.numpy(), "speed": np.ones(1, "float32")}
    theirs = session.run(None, inputs)[0][0]
    system, line = System(kokoro, style), Line(kokoro.encode(tokens), 0, None)
    ours = system.speak(line, system.prosody(line), torch.Generator()).numpy()
    assert len(ours) == len(theirs)
    mels = [log_mel(torch.from_numpy(at_level(audio, -25))) for audio in (ours, theirs)]
    assert (mels[0] - mels[1]).abs().mean() < 0.1


def test_the_vocabulary_is_the_published_one():
    file = hub_folder(Published().model, ["tokenizer.json"]) / "tokenizer.json"
    assert VOCABULARY.items() <= json.loads(file.read_bytes())["model"]["vocab"].items()


def test_sounds_are_spelt_as_kokoro_learnt_them():
    symbols = {number: symbol for symbol, number in VOCABULARY.items()}
    tokens = to_tokens(to_phonemes("Change the boy's button, later."))
    assert "".join(symbols[number] for number in tokens[1:-1]) == "ʧˈAnʤ ðə bˈYz bˈʌtᵊn, lˈATəɹ."
    with pytest.raises(AffettoError, match="no sound 'ʘ'"):
        to_tokens("aʘ")


def test_a_voice_file_gives_the_style_for_a_length(tmp_path):
    styles = torch.randn(510, 1, 256)
    torch.save(styles, tmp_path / "voice.pt")
    styles.numpy().tofile(tmp_path / "voice.bin")
    for name in ("voice.pt", "voice.bin"):
        assert torch.equal(read_voice_file(tmp_path / name, 60), styles[59, 0])
    torch.save({"code": print}, tmp_path / "voice.pt")
    with pytest.raises(AffettoError, match="not one of Kokoro's voice files"):
        read_voice_file(tmp_path / "voice.pt", 60)
