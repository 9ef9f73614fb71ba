"""DTRF as its paper describes it, on the modules of `matcha-tts`."""

from copy import deepcopy

import torch
from torch import nn


class PeerDtrf(nn.Module):
    """Hooks itself into `matcha`. Set `emotion` (batch, 768) and `strength` before each call."""

    def __init__(self, matcha):
        super().__init__()
        unet = matcha.decoder.estimator
        self.down, self.middle = deepcopy(unet.down_blocks), deepcopy(unet.mid_blocks)
        self.project = nn.Sequential(nn.Linear(768, 1024), nn.SiLU(), nn.Linear(1024, 1024))
        self.heads = nn.ModuleList(nn.Conv1d(256, 256, 1) for _ in range(3))
        self.first, self.second = (
            nn.Conv1d(848, 256, 3, padding=1),
            nn.Conv1d(256, 256, 3, padding=1),
        )
        self.norm, self.head = nn.LayerNorm(256), nn.Conv1d(256, 1, 1)
        self.emotion, self.strength, self.residuals = None, 1.0, []

        matcha.requires_grad_(False)
        matcha.encoder.register_forward_hook(self._stretch)
        unet.register_forward_pre_hook(self._control)
        for point, stage in enumerate([*unet.down_blocks, unet.mid_blocks[-1]]):
            stage[1][0].register_forward_hook(lambda _, __, out, at=point: out + self.residuals[at])

    def _stretch(self, _, __, outputs):
        mu, log_durations, mask = outputs
        x = torch.cat([mu, self.emotion[:, :, None].expand(-1, -1, mu.shape[2])], 1)
        x = self.norm(self.first(x * mask).relu().mT).mT
        return (
            mu,
            log_durations + self.strength * self.head(self.second(x * mask).relu()) * mask,
            mask,
        )

    def _control(self, unet, inputs):
        noisy, mask, mu, t, speaker = inputs[:5]
        joint = unet.time_mlp(unet.time_embeddings(t)) + self.project(self.emotion)
        x, features = torch.cat([noisy, mu, speaker[:, :, None].expand(-1, -1, mu.shape[2])], 1), []
        half = mask[:, :, ::2]
        for (resnet, (transformer,), leave), level in zip(self.down, (mask, half), strict=True):
            features.append(transformer(resnet(x, level, joint).mT, level[:, 0]).mT)
            x = leave(features[-1] * level)
        for resnet, (transformer,) in self.middle:
            x = transformer(resnet(x, half, joint).mT, half[:, 0]).mT
        self.residuals = [
            self.strength * head(f).mT for head, f in zip(self.heads, [*features, x], strict=True)
        ]
