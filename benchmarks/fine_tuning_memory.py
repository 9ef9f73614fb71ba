"""python -m benchmarks.fine_tuning_memory: StyleTTS 2's peak memory over a step of each phase."""

import resource
from concurrent.futures import ProcessPoolExecutor

import numpy as np
import torch
import transformers

from affetto.adapters.bridge.cde import Cde
from affetto.adapters.bridge.settings import CdeSettings
from affetto.backbones.styletts2.full.model import StyleTts2, Teachers
from affetto.backbones.styletts2.full.settings import FullShape
from affetto.hardware import best_device, device_name
from affetto.training.styletts2.networks import Networks
from affetto.training.styletts2.settings import FineTuning
from affetto.training.styletts2.takes import Take
from affetto.training.styletts2.task import FineTuningTask

BATCH, INSTANTS, TOKENS = 2, 200, 30


def peak(checkpointing):
    torch.manual_seed(0)
    random, shape, device = np.random.default_rng(0), FullShape(), best_device()
    model, wavlm = StyleTts2(shape), transformers.WavLMModel(transformers.WavLMConfig())
    model.predictor.duration.bias.data -= 2.75  # so that tokens last as trained ones do
    nets = Networks(
        model, Teachers(shape), Cde(shape.channels, 0.025, CdeSettings()), wavlm.to(device)
    )
    signals = random.normal(0, 0.05, (BATCH, INSTANTS, 300))
    takes = [Take("", random.integers(4, 178, TOKENS), signal, "") for signal in signals]
    tuning = FineTuning(
        epochs=3, adversarial_from=3, slm_discriminator_every=1, checkpointing=checkpointing
    )
    task = FineTuningTask(nets.to(device), takes, takes, tuning, "auto")
    for number in range(3):
        task.step(number)
    used = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024
    used = torch.cuda.max_memory_allocated() if device.type == "cuda" else used
    return f"{checkpointing=}: {used / 1e9:.1f} GB in {task.precision} on {device_name(device)}"


if __name__ == "__main__":
    with ProcessPoolExecutor(1, max_tasks_per_child=1) as pool:
        print(*pool.map(peak, [False, True]), sep="\n")
