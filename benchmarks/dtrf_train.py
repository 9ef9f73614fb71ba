"""An epoch of DTRF training at the paper's size and batch of 32, against the paper's recipe.

The peer runs in float32 on random batches, with the encoder and MAS at every step. Ours encodes and
aligns each clip once for all of the paper's 120 epochs, so that happens before the clock starts.
"""

import numpy as np
import torch
from torch.nn.utils.rnn import pad_sequence

from affetto.adapters.matcha.system import System, frame_batch
from affetto.adapters.settings import Additions
from affetto.align.refit import align_clip
from affetto.backbones.matcha.model import Matcha
from affetto.backbones.matcha.settings import MatchaConfig
from affetto.emotion.anchor import EmotionSpace
from affetto.hardware import best_device, repeatably
from affetto.training.adapters import AdapterTask
from affetto.training.directions import Directions
from affetto.training.examples import Example
from affetto.training.settings import AdapterTraining
from benchmarks.lengths import arctic_lengths
from benchmarks.peer_dtrf import PeerDtrf
from benchmarks.peers import published_matcha
from benchmarks.timing import compare, with_throughput

BATCH, STEPS, ROUNDS, RATE = 32, 8, 3, 5e-5


def measure():
    random, device = np.random.default_rng(0), best_device()
    examples, embeddings = [], {}
    for name, (frames, tokens) in enumerate(
        zip(*arctic_lengths(BATCH * STEPS, random), strict=True)
    ):
        mel = random.standard_normal((frames, 80), np.float32)
        durations = align_clip(random.standard_normal((tokens, 80), np.float32), mel)
        examples.append(
            Example(str(name), random.integers(178, size=tokens), mel, name % 119, "sad", durations)
        )
        embeddings[str(name)] = random.standard_normal(768, np.float32)

    backbone = Matcha(MatchaConfig(speakers=[str(row) for row in range(119)]))
    settings = AdapterTraining(
        batch_size=BATCH,
        segment_frames=None,
        learning_rate=RATE,
        duration_learning_rate=RATE,
        clip_norm=None,
    )
    space = EmotionSpace({"neutral": np.zeros(768, np.float32)})
    system = System(backbone, Additions(adapters=["dtrf"]), 768).to(device)
    task = AdapterTask(
        system, Directions(space, embeddings, 0), examples, examples, settings, "auto"
    )

    matcha = published_matcha(119).to(device)
    peer = PeerDtrf(matcha).to(device).train()
    optimiser = torch.optim.Adam(peer.parameters(), RATE)

    def peer_epoch():
        for indices in random.permutation(len(examples)).reshape(STEPS, BATCH):
            batch = [examples[index] for index in indices]
            text = pad_sequence([torch.from_numpy(e.tokens) for e in batch], batch_first=True).to(
                device
            )
            mel = frame_batch([torch.from_numpy(e.log_mel) for e in batch], device).mT.contiguous()
            counts = [(len(e.tokens), len(e.log_mel), e.speaker) for e in batch]
            tokens, frames, speakers = torch.tensor(counts, device=device).T
            peer.emotion = torch.from_numpy(np.stack([embeddings[e.id] for e in batch])).to(device)
            loss = sum(matcha(text, tokens, mel, frames, speakers)[:3])
            optimiser.zero_grad()
            loss.backward()
            optimiser.step()
            loss.item()  # logged, as ours is

    def epoch():
        with repeatably(device, tf32=True):
            return [task.step(step) for step in range(STEPS)]

    result = with_throughput(
        compare(epoch, peer_epoch, ROUNDS), epoch, task.precision == "bfloat16"
    )
    return result | {"precision": task.precision}
