"""HiFi-GAN V1 (Kong et al., 2020), with the denoiser that Matcha-TTS puts after it."""

from pathlib import Path

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from affetto.audio.settings import MelSettings
from affetto.backbones.activations import Leaky
from affetto.backbones.layers import Conv, Upsample, mean_of
from affetto.backbones.tiled import LongConv
from affetto.errors import AffettoError
from affetto.vocoders.settings import VocoderSettings
from affetto.vocoders.vocoder import Vocoder
from affetto.weights import assign, folded, read_pickled, renamed

WIDTH, RATES, KERNELS, DILATIONS, SLOPE = 512, (8, 8, 2, 2), (3, 7, 11), (1, 3, 5), 0.1
PUBLISHED_NAMES = [
    (r"^conv_pre", "input"),
    (r"^conv_post", "output"),
    (r"^ups\.(\d)", r"stages.\1.upsample"),
    *((rf"^resblocks\.{n}\.", f"stages.{n // 3}.blocks.{n % 3}.") for n in range(12)),
    (r"convs1", "dilated"),
    (r"convs2", "plain"),
]


class ResidualBlock(nn.Module):
    def __init__(self, channels: int, kernel: int) -> None:
        super().__init__()
        self.dilated, self.plain = (
            nn.ModuleList(LongConv(channels, kernel, d) for d in dilations)
            for dilations in (DILATIONS, (1, 1, 1))
        )

    def forward(self, x: Tensor) -> Tensor:
        for dilated, plain in zip(self.dilated, self.plain, strict=True):
            x = plain(dilated(x, Leaky(SLOPE)), Leaky(SLOPE), x)
        return x


class Stage(nn.Module):
    def __init__(self, channels: int, rate: int) -> None:
        super().__init__()
        self.upsample = Upsample(channels, channels // 2, 2 * rate, rate)
        self.blocks = nn.ModuleList(ResidualBlock(channels // 2, kernel) for kernel in KERNELS)

    def forward(self, x: Tensor) -> Tensor:
        x = self.upsample(F.leaky_relu(x, SLOPE))
        return mean_of(block(x) for block in self.blocks)


class Generator(nn.Module):
    def __init__(self, bands: int) -> None:
        super().__init__()
        self.input = Conv(bands, WIDTH, 7)
        self.stages = nn.Sequential(
            *(Stage(WIDTH >> depth, rate) for depth, rate in enumerate(RATES))
        )
        self.output = Conv(WIDTH >> len(RATES), 1, 7)

    def forward(self, log_mel: Tensor, mixed: bool = False) -> Tensor:
        with torch.autocast(log_mel.device.type, torch.bfloat16, enabled=mixed):
            x = F.leaky_relu(self.stages(self.input(log_mel[None])), 0.01)
        return self.output(x.float()).tanh().flatten()  # rounding here would be heard as hiss


class HifiGan(Vocoder):
    hum: Tensor  # the spectrum of what the generator makes of an all-zero mel

    def __init__(self, settings: VocoderSettings, mel: MelSettings) -> None:
        super().__init__(settings, mel)
        mel.require_same(MelSettings(), "HiFi-GAN V1")
        self.generator = Generator(mel.bands).requires_grad_(False)
        self.register_buffer("hum", torch.zeros(mel.n_fft // 2 + 1, 1))

    @torch.no_grad()
    def prepare(self, checkpoint: Path | None) -> None:
        if checkpoint is None:
            raise AffettoError("HiFi-GAN needs a checkpoint. Set vocoder.weights.")
        tensors = folded(renamed(read_pickled(checkpoint, "generator"), PUBLISHED_NAMES))
        assign(self.generator, tensors, checkpoint)
        self.hum.copy_(self._spectrum(self.generator(torch.zeros(88, self.mel.bands))).abs()[:, :1])

    def forward(self, log_mel: Tensor, mixed: bool = False) -> Tensor:
        audio = self.generator(log_mel, mixed)
        if len(audio) <= self.mel.n_fft // 2:  # too short to have a spectrum
            return audio
        spectrum = self._spectrum(audio)
        cleaned = (spectrum.abs() - self.settings.denoise * self.hum).clamp_min(0) * spectrum.sgn()
        return torch.istft(cleaned, self.mel.n_fft, self.mel.hop, window=self.window)

    def _spectrum(self, audio: Tensor) -> Tensor:
        return torch.stft(
            audio, self.mel.n_fft, self.mel.hop, window=self.window, return_complex=True
        )
