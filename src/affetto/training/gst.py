"""Training style tokens, which hear each clip itself, and speak from each emotion's mean."""

from collections import defaultdict
from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor

from affetto.adapters.matcha.gst import CHANNELS, StyleTokens
from affetto.corpus.manifest import NEUTRAL
from affetto.emotion.anchor import EmotionSpace
from affetto.training.adapters import AdapterTask
from affetto.training.examples import Example


class StyleTokenTask(AdapterTask):
    def direction(self, batch: Sequence[Example]) -> Tensor:
        tokens: StyleTokens = self.system.adapters["gst"]  # type: ignore[assignment]
        mels = (torch.from_numpy(self.system.backbone.normalised(e.log_mel)) for e in batch)
        return torch.cat([tokens.embed(mel.to(self.device)) for mel in mels])

    @torch.inference_mode()
    def prototypes(self) -> EmotionSpace:
        styles = defaultdict(list)
        for example in self.batches.examples:
            styles[example.emotion].append(self.direction([example])[0].cpu().numpy())
        means = {emotion: np.mean(styles[emotion], axis=0) for emotion in sorted(styles)}
        return EmotionSpace(means | {NEUTRAL: np.zeros(CHANNELS, np.float32)})
