"""Voices whose adapters are untrained, which costs the same time as trained ones."""

from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

import affetto
from affetto.adapters.kokoro.adapter import Cast
from affetto.adapters.kokoro.system import System as KokoroSystem
from affetto.adapters.matcha.system import System
from affetto.backbones.styletts2.loading import STYLES, load_kokoro, read_styles, save_styles
from affetto.emotion.anchor import EmotionSpace
from affetto.pipeline.workspace import ASSETS
from affetto.vocoders.griffin_lim import GriffinLim
from affetto.vocoders.settings import VocoderSettings
from affetto.voice.settings import VoiceCard
from affetto.weights import write_weights

SENTENCES = (ASSETS / "free_sentences.txt").read_text().splitlines()
SPEAKERS, CHANNELS = {"bdl": 0, "slt": 1}, 768
SPACE = EmotionSpace({"neutral": np.zeros(CHANNELS, "f"), "happy": np.ones(CHANNELS, "f")})


def matcha_voice(backbone, sampling):
    def write(folder, card):
        backbone.save(folder / "backbone.safetensors")
        vocoder = GriffinLim(VocoderSettings(), backbone.config.mel)
        vocoder.prepare(None)
        vocoder.save(folder / "vocoder.safetensors")
        return System(backbone, card, CHANNELS)

    return _voice(write, sampling=sampling)


def kokoro_voice():
    def write(folder, card):
        styles, pinned = read_styles(ASSETS / STYLES)
        save_styles(folder, styles, pinned)
        cast = Cast(SPACE.directions["happy"][None], [True] * len(styles))
        return KokoroSystem(load_kokoro(pinned), styles, card, cast)

    return _voice(write, backbone="kokoro")


def _voice(write, **settings):
    with TemporaryDirectory() as name:
        folder = Path(name)
        card = VoiceCard(speakers=SPEAKERS, adapters=["dtrf"], precision="auto", **settings)
        write_weights(folder / "adapters.safetensors", write(folder, card).adapters.state_dict())
        SPACE.save(folder / "emotions.json")
        card.write(folder / "voice.json")
        return affetto.load(folder)
