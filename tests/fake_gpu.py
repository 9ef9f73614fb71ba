"""Training and speaking on a device made of torch's fake tensors, which have no values.

Run as a program, since a device cannot be unregistered.
"""

from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pytest
import torch
from torch._subclasses.fake_tensor import FakeTensor, FakeTensorMode
from torch.overrides import TorchFunctionMode
from torch.utils._pytree import tree_leaves
from torch.utils.backend_registration import _setup_privateuseone_for_python_backend

import affetto
from affetto.adapters.control import Control
from affetto.adapters.kokoro.system import Line
from affetto.audio.settings import MelSettings
from affetto.audio.waveform import Speech
from affetto.vocoders.hifigan import HifiGan
from affetto.vocoders.settings import VocoderSettings
from tests.models import EMOTION_CHANNELS, kokoro_system, write_styletts2_voice, write_voice
from tests.training import test_fine_tuning as fine_tuning
from tests.training import test_kokoro_training as kokoro
from tests.training.test_training import adapt_task, adapter_task, bridge_task, pretrain_task

_setup_privateuseone_for_python_backend("card")
torch.card.get_amp_supported_dtype = lambda: [torch.float16, torch.bfloat16]
GPU = torch.device("card", 0)
SMALL_CDE = {"hidden": 4, "width": 8, "solver": "euler"}
READING = ("cpu", "item", "tolist", "__bool__")


def on_gpu(value):
    return isinstance(value, FakeTensor) or (isinstance(value, torch.device) and value == GPU)


class FakeGpu(TorchFunctionMode):
    """The CPU stays real. Whatever is read back from the GPU is all ones."""

    def __init__(self):
        super().__init__()
        self.fakes = FakeTensorMode(allow_non_fake_inputs=True)

    def __torch_function__(self, function, types, args=(), kwargs=None):
        if not any(map(on_gpu, tree_leaves([args, kwargs]))):
            return function(*args, **kwargs or {})
        if function is torch.Tensor.__int__:  # a number of frames, and one is too few
            return 8
        if getattr(function, "__name__", "") in READING:
            return function(torch.ones(args[0].shape, dtype=args[0].dtype))
        if function is torch.tensor:
            args, function = (torch.tensor(*args),), torch.Tensor.to
        if function is torch.Tensor.new_tensor:
            args, function = (torch.tensor(args[1]), GPU, args[0].dtype), torch.Tensor.to
        if function is torch.Tensor.__getitem__ and isinstance(args[1], list):
            args = args[0], torch.tensor(args[1])
        if function is torch.Tensor.to and not on_gpu(args[0]):
            args = self.fakes.from_tensor(args[0]), *args[1:]
        with self.fakes:
            return function(*args, **kwargs or {})


def moved(model, device):
    """`Module.to`, which cannot swap a real parameter for a fake one."""
    for module in model.modules():
        for name, tensor in [*module.named_parameters(recurse=False)]:
            setattr(module, name, torch.nn.Parameter(tensor.detach().to(device)))
        for name, tensor in [*module.named_buffers(recurse=False)]:
            setattr(module, name, tensor.to(device))
    return model


def inverse_stft(spectrum, _size, hop, *_, window):
    """Of the right shape. torch's reads its window's values."""
    return spectrum.abs().sum(-2)[..., 1:].repeat_interleave(hop, -1) + window[0]


def check_matcha(voice_folder):
    with pytest.raises(RuntimeError, match="device"):
        torch.ones(2, device=GPU) + torch.ones(2)
    for make in (pretrain_task, adapt_task, adapter_task, bridge_task):
        task = make("float32", GPU)
        assert task.step(0).keys() == task.validate().keys() == {"duration", "prior", "flow"}
        assert {parameter.grad.device for parameter in task.trained.parameters()} == {GPU}
    short, long = affetto.load(voice_folder, GPU).say_many(["Hi.", "You came back."], emotion="sad")
    assert 0 < len(short.audio) < len(long.audio)
    vocoder = HifiGan(VocoderSettings(name="hifigan", weights="g"), MelSettings()).to(GPU)
    assert vocoder(torch.zeros(9, 80, device=GPU)).device == GPU


def check_kokoro():
    for make in (kokoro.style_task, kokoro.adapter_task):
        task = make("float32", GPU)
        assert task.step(0).keys() == task.validate().keys() >= {"pitch", "mel"}
        assert next(task.trained.parameters()).grad.device == GPU
    system = kokoro_system("dtrf", "styles", "cde", cde=SMALL_CDE).to(GPU)
    control = Control(*(torch.ones(1, 1, size, device=GPU) for size in (EMOTION_CHANNELS, 1)))
    line = Line(system.backbone.encode(np.arange(6)), 0, control)
    assert system.speak(line, system.prosody(line), torch.Generator()).device == GPU


def check_styletts2(voice_folder):
    task = fine_tuning.tiny_task(device=GPU)
    assert task.step(2).keys() > task.validate().keys()
    voice = affetto.load(voice_folder, GPU)
    reference = Speech(np.random.default_rng(0).normal(0, 0.1, 24000).astype("float32"), 24000)
    assert len(voice.say("Hi.", reference=reference).audio) == len(voice.say("Hi.").audio) > 0


if __name__ == "__main__":
    torch.nn.Module.to = moved
    torch.istft = inverse_stft
    with TemporaryDirectory() as folder:
        write_voice(Path(folder), ["dtrf", "cde"], cde=SMALL_CDE)
        tuned = write_styletts2_voice(Path(folder, "tuned"), "cde")
        with FakeGpu():
            check_matcha(folder)
            check_kokoro()
            check_styletts2(tuned)
    print("no mismatch")
