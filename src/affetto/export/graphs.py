"""One phrase, from tokens to samples, with no step outside torch."""

from abc import ABC, abstractmethod

import numpy as np
import torch
from torch import Tensor, nn

from affetto.adapters.control import Control
from affetto.adapters.kokoro.system import Line
from affetto.adapters.matcha.system import Alignment, frame_batch
from affetto.backbones.matcha.flow import solve
from affetto.backbones.matcha.model import Encoding
from affetto.backbones.matcha.padding import Padding
from affetto.export.bridge import TracedBridge
from affetto.export.lowering import Lowered, Pooled
from affetto.voice.kokoro import LEAD_IN
from affetto.voice.settings import Sampling
from affetto.voice.voice import Voice


class Graph(nn.Module, ABC):
    """It takes the voice's modules for its own."""

    def __init__(self, voice: Voice) -> None:
        super().__init__()
        self.system, self.card, directions = voice.system, voice.card, voice.backend.directions
        for adapter in [own for own in self.system.adapters.values() if hasattr(own, "bridge")]:
            adapter.bridge = TracedBridge(adapter.bridge)
        zero = np.zeros_like(next(iter(directions.values()), np.empty(0, np.float32)))
        self.directions = torch.from_numpy(
            np.array([directions.get(e, zero) for e in voice.emotions])
        )
        self.active = torch.tensor([float(name in directions) for name in voice.emotions])
        self.rows = torch.tensor(list(voice.card.speakers.values()))

    def forward(
        self,
        tokens: Tensor,
        speaker: Tensor,
        emotion: Tensor,
        strength: Tensor,
        rate: Tensor,
        noise: Tensor,
    ) -> Tensor:
        shares = emotion * self.active
        amount = strength * shares.sum() / emotion.sum()
        # A matrix with no columns cannot be exported.
        direction = (
            shares @ self.directions / shares.sum().clamp_min(1e-9)
            if self.card.emotional
            else shares
        )
        with Lowered(), Pooled(noise):
            control = Control(direction[None, None], amount.reshape(1, 1, 1))
            audio = self.speak(tokens[None], self.rows[speaker], control, rate)
        return audio / (audio.abs().max() / 0.99).clamp_min(1)

    @abstractmethod
    def speak(self, tokens: Tensor, row: Tensor, control: Control, rate: Tensor) -> Tensor: ...


class KokoroGraph(Graph):
    def __init__(self, voice: Voice) -> None:
        super().__init__(voice)
        styles = torch.stack(list(self.system.styles))
        del self.system.styles  # a list, which no tensor can index
        self.system.styles = styles

    def speak(self, tokens: Tensor, row: Tensor, control: Control, rate: Tensor) -> Tensor:
        line = Line(self.system.backbone.read(tokens), row, control)  # type: ignore[arg-type]
        return self.system.speak(line, self.system.prosody(line, rate=rate, lead_in=LEAD_IN), None)


class MatchaGraph(Graph):
    def __init__(self, voice: Voice) -> None:
        super().__init__(voice)
        self.vocoder = voice.backend.vocoder

    def speak(self, tokens: Tensor, row: Tensor, control: Control, rate: Tensor) -> Tensor:
        system, backbone, sampling = (
            self.system,
            self.system.backbone,
            self.card.sampling or Sampling(),
        )
        speaker, mask = backbone.speakers[row][None], (tokens >= 0).unsqueeze(2)
        prior, hidden = backbone.encoder(tokens, mask, speaker)
        encoding = Encoding(prior, backbone.durations(hidden, mask), mask, speaker)
        durations = system.frames(encoding, control, rate)
        owners = torch.repeat_interleave(durations)
        states, speech = (
            frame_batch([own], tokens.device)
            for own in (prior[0][owners], torch.ones_like(owners)[:, None].float())
        )
        residuals = [
            own.phone_states(encoding, [durations], control) for own in system.adapters.values()
        ]
        states = speech * sum((own for own in residuals if own is not None), states)
        alignment = Alignment(owners, Padding.of_masks(speech, speech >= 0))
        field = system.field(states, speaker, alignment, control)
        noise = torch.randn(owners.shape[0], backbone.config.mel.bands) * sampling.temperature
        mels = solve(field, frame_batch([noise], tokens.device), sampling.steps, sampling.solver)
        mel = mels[0, : owners.shape[0]]
        return self.vocoder(backbone.denormalised(mel))
