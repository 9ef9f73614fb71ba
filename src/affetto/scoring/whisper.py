"""Greedy transcription by Whisper, which always hears 30 s, and so mostly hears padding.

With `thinning`, one frame of padding stands for that many, and attention weighs it as that many.
"""

import math
from collections.abc import Sequence
from typing import Any

import torch
import torch.nn.functional as F
from torch import Tensor
from torch.nn.utils.rnn import pad_sequence
from transformers import WhisperForConditionalGeneration, WhisperProcessor

from affetto.audio.waveform import Speech
from affetto.corpus.settings import WHISPER_BASE
from affetto.downloads.hub import hub_folder
from affetto.errors import AffettoError
from affetto.pretrained import load_pretrained

MOST_TOKENS = 200  # more than anyone says in Whisper's 30 s
CLIPS_AT_ONCE = 24
CHECKED_THINNING = {WHISPER_BASE: 4}
MARGIN = 25  # frames of padding that are kept whole, at each end of it


class Recogniser:
    def __init__(self, model: str, thinning: int | None = None) -> None:
        self.model = load_pretrained(WhisperForConditionalGeneration, model)
        self.thinning = thinning or CHECKED_THINNING.get(model, 1)
        self.processor = WhisperProcessor.from_pretrained(hub_folder(model))
        if self.model.generation_config.is_multilingual:
            self.processor.tokenizer.set_prefix_tokens("en", "transcribe")
        self._weights = torch.empty(0)
        for layer in self.model.model.decoder.layers:  # the decoder passes on no mask of the frames
            layer.register_forward_pre_hook(self._weighed, with_kwargs=True)

    def __call__(self, clips: Sequence[Speech]) -> list[str]:
        batches = (
            clips[start : start + CLIPS_AT_ONCE] for start in range(0, len(clips), CLIPS_AT_ONCE)
        )
        tokens = [
            own
            for batch in batches
            for own in self._decode(*zip(*map(self._encode, batch), strict=True))
        ]
        return [
            text.strip() for text in self.processor.batch_decode(tokens, skip_special_tokens=True)
        ]

    @torch.inference_mode()
    def _encode(self, speech: Speech) -> tuple[Tensor, Tensor]:
        """The frames that are kept, and the log of how many each stands for."""
        extractor, encoder = self.processor.feature_extractor, self.model.model.encoder
        if speech.seconds > extractor.chunk_length:
            raise AffettoError(
                f"A clip is {speech.seconds:.0f} s long, and Whisper hears {extractor.chunk_length} s "
                "at once. Use shorter test sentences."
            )
        rate, frames = extractor.sampling_rate, len(encoder.embed_positions.weight)
        heard = min(math.ceil(speech.seconds / extractor.chunk_length * frames) + MARGIN, frames)
        samples = 2 * extractor.hop_length * heard
        mel = extractor(
            speech.at(rate), sampling_rate=rate, max_length=samples, return_tensors="pt"
        )
        x = F.gelu(encoder.conv2(F.gelu(encoder.conv1(mel.input_features.to(encoder.device))))).mT
        tail = max(heard, frames - MARGIN)
        edges = torch.tensor(
            [*range(heard), *range(heard, tail, self.thinning), *range(tail, frames + 1)]
        )
        places, weights = (edges[:-1] + edges[1:] - 1) // 2, edges.diff().log().to(x.device)
        # The convolutions give all padding the same value, but for its last frame.
        x = x[:, places.clamp_max(heard - 2) + (places == frames - 1)]
        x = x + encoder.embed_positions.weight[places]
        for layer in encoder.layers:
            x = layer(x, weights[None, None, None])
        return encoder.layer_norm(x)[0], weights

    @torch.inference_mode()
    def _decode(self, frames: Sequence[Tensor], weights: Sequence[Tensor]) -> list[list[int]]:
        states = pad_sequence(list(frames), True)
        self._weights = pad_sequence(list(weights), True, -math.inf)[:, None, None]
        settings, tokenizer = self.model.generation_config, self.processor.tokenizer
        latest = torch.tensor([tokenizer.prefix_tokens] * len(states), device=states.device)
        written: list[list[int]] = [[] for _ in states]
        rows, cache = written, None
        for step in range(MOST_TOKENS):
            out = self.model.model.decoder(latest, encoder_hidden_states=states, cache=cache)
            logits, cache = self.model.proj_out(out.last_hidden_state[:, -1]), out.past_key_values
            logits[
                :, settings.suppress_tokens + settings.begin_suppress_tokens * (not step)
            ] = -math.inf
            latest = logits.argmax(1, keepdim=True)
            going = (latest[:, 0] != tokenizer.eos_token_id).nonzero()[:, 0]
            if not len(going):
                break
            if len(going) < len(rows):
                cache.batch_select_indices(going)
                latest, states, self._weights = latest[going], states[going], self._weights[going]
                rows = [rows[row] for row in going]
            for row, token in zip(rows, latest.flatten().tolist(), strict=True):
                row.append(token)
        return written

    def _weighed(self, _: Any, args: Any, kwargs: dict[str, Any]) -> tuple[Any, dict[str, Any]]:
        return args, kwargs | {"encoder_attention_mask": self._weights}
