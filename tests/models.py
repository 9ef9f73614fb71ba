"""Small models and data for tests."""

import shutil

import numpy as np
import torch

from affetto.adapters import styletts2
from affetto.adapters.kokoro.adapter import Cast
from affetto.adapters.kokoro.system import System as KokoroSystem
from affetto.adapters.matcha.system import System
from affetto.adapters.settings import Additions
from affetto.audio.settings import MelSettings
from affetto.backbones.matcha.model import Matcha
from affetto.backbones.matcha.settings import Architecture, MatchaConfig
from affetto.backbones.styletts2.full import storage
from affetto.backbones.styletts2.full.model import StyleTts2, Teachers
from affetto.backbones.styletts2.full.settings import FullShape
from affetto.backbones.styletts2.kokoro import Kokoro
from affetto.backbones.styletts2.loading import save_styles
from affetto.backbones.styletts2.settings import Pinned, Shape
from affetto.emotion.anchor import EmotionSpace
from affetto.pipeline.workspace import ASSETS
from affetto.places import cache
from affetto.training.examples import Example
from affetto.training.kokoro.takes import Take
from affetto.vocoders.griffin_lim import GriffinLim
from affetto.vocoders.settings import VocoderSettings
from affetto.voice.settings import Sampling, VoiceCard
from affetto.weights import write_weights

EMOTION_CHANNELS = 12
TINY = Architecture(
    speaker_channels=8, encoder_channels=16, encoder_hidden=32, encoder_layers=2, duration_channels=16,
    decoder_channels=32, decoder_middle_blocks=1, decoder_head_channels=8,
)  # fmt: skip


@torch.no_grad()
def randomised(model, spread=0.05):
    """Layers that start at zero or one would make a comparison vacuous."""
    for parameter in model.parameters():
        if parameter.min() == parameter.max():
            parameter += spread * torch.randn_like(parameter)
    return model


def tiny_matcha():
    return randomised(Matcha(MatchaConfig(architecture=TINY, speakers=["one", "two"]))).eval()


def emotion_space():
    random = np.random.default_rng(0)
    return EmotionSpace(
        {
            e: random.standard_normal(EMOTION_CHANNELS, np.float32)
            for e in ("happy", "neutral", "sad")
        }
    )


def examples(count, speaker=0, prefix="clip"):
    random = np.random.default_rng(count)
    made = []
    for number in range(count):
        durations = random.integers(1, 5, size=2 * random.integers(2, 8) + 1)
        mel = random.standard_normal((durations.sum(), 80), np.float32) + 1
        made.append(
            Example(
                f"{prefix}{number}",
                random.integers(178, size=len(durations)),
                mel,
                speaker,
                "sad",
                durations,
            )
        )
    return made


def griffin_lim():
    vocoder = GriffinLim(VocoderSettings(), MelSettings())
    vocoder.prepare(None)
    return vocoder


def write_voice(folder, adapters=("dtrf",), **sections):
    torch.manual_seed(0)
    shutil.copyfile(ASSETS / "starter.safetensors", folder / "backbone.safetensors")
    speakers = {"bdl": 0, "slt": 1}
    card = VoiceCard(speakers=speakers, adapters=list(adapters), sampling=Sampling(), **sections)
    if adapters:
        system = System(Matcha.load(folder / "backbone.safetensors"), card, EMOTION_CHANNELS)
        write_weights(
            folder / "adapters.safetensors", randomised(system.adapters, 0.02).state_dict()
        )
    if card.emotional:
        emotion_space().save(folder / "emotions.json")
    griffin_lim().save(folder / "vocoder.safetensors")
    card.write(folder / "voice.json")
    return folder


TINY_KOKORO = Shape(
    bert_channels=16, bert_inner=16, bert_heads=2, bert_layers=2, channels=16, decoder_channels=16,
    kernels=[3],
)  # fmt: skip


@torch.no_grad()
def tiny_kokoro():
    """With short tokens, and a voiced and audible pitch."""
    model = randomised(Kokoro(TINY_KOKORO)).eval().requires_grad_(False)
    model.predictor.duration.bias -= 3
    model.predictor.pitch.head.bias += 150
    model.predictor.pitch.head.weight *= 20
    model.predictor.energy.head.bias += 3
    model.generator.head.bias[:11] -= 3
    return model


def takes(count, emotion="sad"):
    random, made = np.random.default_rng(count), []
    for number in range(count):
        durations = random.integers(1, 4, size=random.integers(4, 7))
        signal = random.normal(0, 0.05, (2 * durations.sum(), 302)).astype("float16")
        signal[:, :2] = [(200, 3), (0, -2)] * durations.sum()
        tokens = random.integers(1, 178, len(durations))
        made.append(Take(f"clip{number}", tokens, signal, number % 2, emotion, durations))
    return made


def kokoro_system(*adapters, heard=(True, True), **sections):
    torch.manual_seed(0)
    additions = Additions(backbone="kokoro", adapters=list(adapters), **sections)
    cast = Cast(np.array([*emotion_space().directions.values()]), list(heard))
    return KokoroSystem(tiny_kokoro(), 0.1 * torch.randn(len(heard), 256), additions, cast).eval()


TINY_STYLETTS2 = FullShape(
    bert_channels=16, bert_inner=16, bert_heads=2, bert_layers=1, channels=32, style=8,
    decoder_channels=16, kernels=[3], style_width=4, diffusion_layers=1, diffusion_heads=1,
    aligner_channels=16, aligner_layers=1, pitch_width=2, discriminator_width=1, slm_channels=2 * 16,
)  # fmt: skip
TINY_SLM = {
    "hidden_size": 16, "intermediate_size": 16, "conv_dim": [8] * 7, "num_hidden_layers": 1,
    "num_attention_heads": 2,
}  # fmt: skip


def write_styletts2_voice(folder, bridge=None, gate=0.0):
    """With two speakers and one emotion."""
    torch.manual_seed(0)
    model = StyleTts2(TINY_STYLETTS2)
    model.predictor.duration.bias.data -= 3
    storage.save(folder, model, Teachers(TINY_STYLETTS2))
    storage.save_mean_styles(folder, {"neutral": torch.randn(2, 16), "sad": torch.randn(2, 16)})
    added = (
        {"adapters": [bridge], bridge: {"hidden": 4, "width": 8, "gate": gate}} if bridge else {}
    )
    card = VoiceCard(backbone="styletts2", speakers={"ann": 0, "bob": 1}, **added)
    write_weights(
        folder / "adapters.safetensors", styletts2.System(model, card).adapters.state_dict()
    )
    card.write(folder / "voice.json")
    return folder


def write_kokoro_voice(folder, *adapters, **sections):
    """Its tiny Kokoro goes into the cache, so set XDG_CACHE_HOME first."""
    system = kokoro_system(*adapters, **sections)
    pinned = Pinned(model=str(folder), shape=TINY_KOKORO, sha256="0" * 64)
    write_weights(cache() / f"kokoro/{pinned.sha256}.safetensors", system.backbone.state_dict())
    save_styles(folder, torch.stack(list(system.styles)), pinned)
    write_weights(folder / "adapters.safetensors", randomised(system.adapters).state_dict())
    emotion_space().save(folder / "emotions.json")
    speakers = {"bdl": 0, "slt": 1}
    VoiceCard(backbone="kokoro", speakers=speakers, adapters=adapters, **sections).write(
        folder / "voice.json"
    )
    return folder
