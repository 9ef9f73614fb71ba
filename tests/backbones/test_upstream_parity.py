"""With the same random weights, saved in the published format, we match `matcha-tts`."""

import functools

import numpy as np
import pytest
import torch
from torch.testing import assert_close

from affetto.adapters.control import Control
from affetto.adapters.matcha.system import System
from affetto.adapters.settings import Additions
from affetto.align.refit import align_clip
from affetto.backbones.matcha import flow
from affetto.backbones.matcha.padding import Padding, padded_length
from affetto.backbones.matcha.published import NAMES, load_published
from affetto.errors import AffettoError
from affetto.training.examples import Example
from affetto.training.losses import MatchaLosses
from affetto.weights import renamed
from benchmarks.peer_dtrf import PeerDtrf
from benchmarks.peers import published_matcha
from tests.models import randomised
from tests.published import save_matcha

close = functools.partial(assert_close, atol=1e-4, rtol=0)


@pytest.fixture(autouse=True)
def _no_gradients():
    with torch.no_grad():
        yield


def twins(folder, speakers):
    torch.manual_seed(speakers)
    theirs = randomised(published_matcha(speakers))
    return theirs, load_published(save_matcha(folder / "matcha.ckpt", theirs.state_dict()))


@pytest.fixture(scope="module", params=[109, 1], ids=["vctk", "ljspeech"])
def pair(request, peer, tmp_path_factory):
    return twins(tmp_path_factory.mktemp("published"), request.param)


def test_encoder(pair):
    theirs, ours = pair
    tokens, lengths, speaker = torch.randint(178, (2, 31)), [31, 12], ours.speakers[[0, -1]]
    prior, log_durations, _ = theirs.encoder(tokens, torch.tensor(lengths), speaker)
    encoding = ours.encode(
        [row[:n].numpy() for row, n in zip(tokens, lengths, strict=True)], speaker
    )
    close(encoding.prior, prior.mT)
    close(encoding.log_durations, log_durations.mT)


@pytest.mark.parametrize("frames", [1, 40, 41, 42, 43])
def test_decoder_matches_alone_and_in_a_padded_batch(pair, frames):
    theirs, ours = pair
    own, t, speaker = padded_length(frames), torch.rand(2), ours.speakers[[0, 0]]
    noisy, prior = torch.randn(2, 2, 72, 80)
    mask = (torch.arange(own) < frames).float()[None, None]
    expected = theirs.decoder.estimator(
        noisy[:1, :own].mT, mask, prior[:1, :own].mT, t[:1], speaker[:1]
    ).mT
    x, time = (
        torch.cat([noisy, prior, speaker[:, None].expand(-1, 72, -1)], 2),
        ours.decoder.embed_time(t),
    )
    close(ours.decoder(x[:1, :own], time[:1], Padding.of([frames], x.device)), expected)
    close(ours.decoder(x, time, Padding.of([frames, 70], x.device))[:1, :own], expected)


def first_speaker(theirs):
    return torch.tensor([0]) if theirs.n_spks > 1 else None


def synthesise_both(theirs, system, control, monkeypatch):
    tokens, noise = torch.randint(178, (1, 15)), torch.randn(1, 80, 2000)
    monkeypatch.setattr(torch, "randn_like", lambda like: noise[:, :, : like.shape[2]])
    expected = theirs.synthesise(tokens, torch.tensor([15]), 4, spks=first_speaker(theirs))["mel"][
        0
    ].T
    encoding = system.backbone.encode([tokens[0].numpy()], system.backbone.speakers[[0]])
    durations = system.durations(encoding, control, 1)
    return system.generate(encoding, [durations], control, [noise[0].T[: durations.sum()]], 4)[
        0
    ], expected


def test_synthesis(pair, monkeypatch):
    close(*synthesise_both(pair[0], System(pair[1]), None, monkeypatch))


def test_dtrf_matches_the_papers_recipe_on_upstreams_modules(peer, tmp_path, monkeypatch):
    theirs, backbone = twins(tmp_path, 109)
    system, recipe = (
        System(backbone, Additions(adapters=["dtrf"]), 768).eval(),
        PeerDtrf(theirs).eval(),
    )
    for parameter in recipe.parameters():
        parameter += 0.002 * torch.randn_like(parameter)
    rules = [
        (r"^(first|second|norm|head)\.", r"duration.\1."),
        (r"^project", "acoustic.emotion"),
        (r"^heads", "acoustic.heads"),
        (r"^down", "acoustic.down_blocks"),
        (r"^middle", "acoustic.mid_blocks"),
        *NAMES,
    ]
    system.adapters["dtrf"].load_state_dict(renamed(recipe.state_dict(), rules))
    recipe.emotion, recipe.strength = torch.randn(1, 768), 0.7
    control = Control(recipe.emotion[None], torch.full((1, 1, 1), 0.7))
    close(*synthesise_both(theirs, system, control, monkeypatch))


def test_losses(pair, monkeypatch):
    theirs, ours = pair
    tokens, mel, noise = torch.randint(178, (1, 15)), torch.randn(1, 48, 80), torch.randn(1, 48, 80)
    monkeypatch.setattr(torch, "rand", lambda *_, **__: torch.full((1, 1, 1), 0.3))
    monkeypatch.setattr(torch, "randn_like", lambda _: noise.mT)
    expected = theirs(
        tokens, torch.tensor([15]), mel.mT, torch.tensor([48]), first_speaker(theirs)
    )[:3]

    monkeypatch.setattr(flow.torch, "rand", lambda _: torch.full((1,), 0.3))
    monkeypatch.setattr(flow.torch, "randn_like", lambda _: noise)
    encoding = ours.encode([tokens[0].numpy()], ours.speakers[[0]])
    durations = align_clip(encoding.prior[0].numpy(), mel[0].numpy())
    example = Example(
        "clip", tokens[0].numpy(), ours.denormalised(mel[0]).numpy(), 0, "neutral", durations
    )
    losses = MatchaLosses(System(ours))([example], encoding)
    close(torch.stack(list(losses.values())), torch.stack(expected))


def test_a_module_prefix_is_mapped_and_a_missing_key_refused(pair, tmp_path):
    theirs, ours = pair
    tensors = {f"module.{name}": tensor for name, tensor in theirs.state_dict().items()}
    loaded = load_published(save_matcha(tmp_path / "parallel.ckpt", tensors))
    assert_close(loaded.state_dict(), ours.state_dict(), atol=0, rtol=0)
    del tensors["module.encoder.proj_m.bias"]
    with pytest.raises(AffettoError, match="1 missing, such as encoder.prior.bias"):
        load_published(save_matcha(tmp_path / "partial.ckpt", tensors))


def test_the_published_checkpoints_speakers_have_their_names(pair, tmp_path):
    name, first = ("matcha_vctk", "p267") if pair[0].n_spks > 1 else ("matcha_ljspeech", "lj")
    speakers = load_published(
        save_matcha(tmp_path / "m", pair[0].state_dict()), name
    ).config.speakers
    assert (speakers[0], len(set(speakers))) == (first, pair[0].n_spks)


def test_symbols(peer):
    from runpy import run_path

    from affetto.text.symbols import SYMBOLS
    from benchmarks.peers import PEERS

    assert list(SYMBOLS) == run_path(PEERS / "matcha/text/symbols.py")["symbols"]


def test_mel(peer):
    from matcha.utils.audio import mel_spectrogram

    from affetto.audio.mel import log_mel
    from affetto.audio.settings import MelSettings

    audio = 0.1 * np.random.default_rng(0).standard_normal(9001, np.float32)
    expected = mel_spectrogram(torch.from_numpy(audio)[None], 1024, 80, 22050, 256, 1024, 0, 8000)[
        0
    ].T
    close(torch.from_numpy(log_mel(audio, MelSettings())), expected)
