"""All of StyleTTS 2: what speaks, and what only teaches it."""

import re

import torch
from torch import Tensor, nn
from torch.nn.utils.parametrizations import weight_norm

from affetto.backbones.layers import Conv, Upsample
from affetto.backbones.styletts2.full.aligner import Aligner
from affetto.backbones.styletts2.full.diffusion import Diffusion
from affetto.backbones.styletts2.full.discriminators import SlmDiscriminator, WaveformDiscriminators
from affetto.backbones.styletts2.full.hifigan import HifiGan
from affetto.backbones.styletts2.full.pitch import PitchExtractor
from affetto.backbones.styletts2.full.settings import FullShape
from affetto.backbones.styletts2.full.style_encoder import StyleEncoder
from affetto.backbones.styletts2.kokoro import Kokoro

PLAIN = r"source_conv$|^predictor.*head$"  # convolutions with no weight norm


class StyleTts2(Kokoro):
    shape: FullShape

    def __init__(self, shape: FullShape) -> None:
        super().__init__(shape, HifiGan)
        # Kept apart, as published: Adam's steps depend on how a weight is split.
        for name, layer in list(self.named_modules()):
            if isinstance(layer, Conv | Upsample) and not re.search(PLAIN, name):
                weight_norm(layer)
        self.acoustic_encoder, self.prosodic_encoder = StyleEncoder(shape), StyleEncoder(shape)
        self.diffusion = Diffusion(shape)

    def style(self, mel: Tensor) -> Tensor:
        """(batch, 1, channels): the acoustic half, then the prosodic one."""
        return torch.cat([self.acoustic_encoder(mel), self.prosodic_encoder(mel)], dim=2)


class Teachers(nn.Module):
    def __init__(self, shape: FullShape) -> None:
        super().__init__()
        self.aligner, self.pitch_extractor = Aligner(shape), PitchExtractor(shape.pitch_width)
        self.discriminators = WaveformDiscriminators(shape)
        self.slm_discriminator = SlmDiscriminator(shape)
