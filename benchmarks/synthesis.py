"""Speaking, at the published models' sizes. The peers work in float32, a sentence at a time."""

import math
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import onnxruntime
import torch

from affetto.backbones.matcha.model import Matcha
from affetto.backbones.matcha.settings import MatchaConfig
from affetto.backbones.styletts2.settings import Published
from affetto.downloads.hub import hub_folder
from affetto.hardware import best_device, repeatably, resolve_precision
from affetto.text.phonemes import to_phonemes
from affetto.vocoders.hifigan import Generator
from affetto.voice.manner import Manner
from affetto.voice.settings import Sampling
from affetto.voice.speaker import Cue
from benchmarks.peer_dtrf import PeerDtrf
from benchmarks.peers import published_hifigan, published_kokoro, published_matcha
from benchmarks.timing import compare, with_throughput
from benchmarks.voices import CHANNELS, SENTENCES, SPEAKERS, kokoro_voice, matcha_voice

PAPER_STEPS, ROUNDS, QUICK_ROUNDS = 50, 3, 9
FRAMES_A_TOKEN = 3  # on both sides, whose weights are random
BERT = {
    "hidden_size": 768,
    "num_attention_heads": 12,
    "intermediate_size": 2048,
    "num_hidden_layers": 12,
}


@torch.no_grad()
def dtrf(steps=None, together=True):
    """From phonemes to mels. With no `steps`, ours takes its default."""
    device, phonemes = best_device(), [to_phonemes(text) for text in SENTENCES[:8]]
    backbone, matcha = Matcha(MatchaConfig(speakers=list(SPEAKERS))), published_matcha().to(device)
    adapters = PeerDtrf(matcha).to(device).eval()
    adapters.emotion = torch.ones(1, CHANNELS, device=device)
    lasting = math.log(FRAMES_A_TOKEN - 0.5)
    heads = (
        (backbone.durations.output, lasting),
        (matcha.encoder.proj_w.proj, lasting),
        (adapters.head, 0),
    )
    for head, value in heads:
        head.weight.zero_(), head.bias.fill_(value)
    sampling = Sampling(solver="euler", steps=steps) if steps else Sampling()
    speaker = matcha_voice(backbone, sampling).backend
    manners = {0: Manner("bdl", (("happy", 1),), 1)}

    @torch.inference_mode()
    def ours():
        with repeatably(device, tf32=False):
            planned = [speaker.planned(Cue(own, manners, torch.Generator())) for own in phonemes]
            return speaker.mels(planned) if together else [speaker.mels([own]) for own in planned]

    def peer():
        for own in phonemes:
            tokens = torch.from_numpy(speaker.tokens(own)).to(device)
            count, who = tokens.new_tensor([len(tokens)]), tokens.new_zeros(1)
            mel = matcha.synthesise(tokens[None], count, PAPER_STEPS, spks=who)["mel"]
            assert mel.shape[2] == FRAMES_A_TOKEN * len(tokens)

    result = with_throughput(compare(ours, peer, ROUNDS), ours, speaker.mixed)
    return result | sampling.model_dump(include={"solver", "steps"})


@torch.no_grad()
def vocoder(precision):
    device = best_device()
    mixed = resolve_precision(precision, device) == "bfloat16"
    generator, theirs = (
        Generator(80).requires_grad_(False).to(device),
        published_hifigan().to(device),
    )
    theirs.remove_weight_norm()
    mels = [torch.randn(frames, 80, device=device) - 5 for frames in (130, 243, 410)]

    def ours():
        with repeatably(device, tf32=False):
            return [generator(mel, mixed) for mel in mels]

    return with_throughput(
        compare(ours, lambda: [theirs(mel.T[None]) for mel in mels], QUICK_ROUNDS), ours, mixed
    )


@torch.no_grad()
def kokoro():
    """The package's weights are random, with its tokens made to last as long as the real model's."""
    voice, texts, published = kokoro_voice(), SENTENCES[:4], Published()
    style, options = voice.system.styles[0][None], onnxruntime.SessionOptions()
    options.intra_op_num_threads = torch.get_num_threads()
    file = hub_folder(published.model, [published.file]) / published.file
    session = onnxruntime.InferenceSession(file, options)
    with TemporaryDirectory() as folder:
        torch.save({}, empty := Path(folder, "kokoro.pth"))
        package = published_kokoro(empty, BERT).to(style.device)
    head = package.predictor.duration_proj.linear_layer
    head.weight.zero_(), head.bias.fill_(0)
    frames = [len(speech.audio) // 600 for speech in voice.say_many(texts, emotion="happy")]

    def ours():
        return voice.say_many(texts, emotion="happy")

    def tokens():
        return [voice.backend.tokens(to_phonemes(text))[None] for text in texts]

    def runtime():
        given = {"style": style.cpu().numpy(), "speed": np.ones(1, "float32")}
        return [session.run(None, given | {"input_ids": own}) for own in tokens()]

    def in_torch():
        for own, length in zip(tokens(), frames, strict=True):
            # Whole frames for each token, and the remainder by a fixed pattern.
            spread = torch.linspace(0, length, own.shape[1] + 1).round().diff().to(style.device)
            package.forward_with_tokens(torch.from_numpy(own).to(style.device), style, 25 / spread)

    results = {
        "ONNX Runtime": compare(ours, runtime, QUICK_ROUNDS),
        "kokoro": compare(ours, in_torch, QUICK_ROUNDS),
    }
    faster = min(results, key=lambda name: results[name]["ratio"])
    ratios = {name: own["ratio"] for name, own in results.items()}
    result = with_throughput(results[faster], ours, voice.backend.mixed)
    return result | {"peer": faster, "ratios": ratios}
