"""A host program: python host_program.py VOICE. Print the process-wide state that Affetto changes."""

import gc
import json
import locale
import logging
import os
import random
import signal
import sys
import warnings

import numpy as np
import scipy.sparse  # noqa: F401  # these three add filters for their own warnings on import
import scipy.special  # noqa: F401
import sympy  # noqa: F401
import torch
import transformers


def get_state():
    loggers = [logging.getLogger(name) for name in (None, "affetto", "transformers")]
    return {
        "environment": dict(os.environ),
        "torch generator": torch.get_rng_state().tolist(),
        "numpy generator": repr(np.random.get_state()),
        "python generator": random.getstate(),
        "gc": (gc.isenabled(), gc.get_threshold(), gc.get_freeze_count()),
        "logging": [(log.level, len(log.handlers), log.propagate) for log in loggers],
        "progress bars": transformers.logging.is_progress_bar_enabled(),
        "warnings": list(warnings.filters),
        "signals": [signal.getsignal(number) for number in sorted(signal.valid_signals())],
        "locale": locale.setlocale(locale.LC_ALL),
        "threads": (torch.get_num_threads(), torch.get_num_interop_threads()),
        "torch flags": (
            torch.get_default_dtype(),
            torch.is_grad_enabled(),
            torch.is_inference_mode_enabled(),
            torch.are_deterministic_algorithms_enabled(),
            torch.backends.mkldnn.enabled,
            torch.backends.cudnn.deterministic,
        ),
    }


def use_library():
    """Yield the name of each action after it."""
    import affetto

    yield "import"
    voice = affetto.load(sys.argv[1])
    yield "load"
    speech = voice.say("You came back.", emotion="happy")
    yield "say"
    for _ in voice.stream("Hi. Go."):
        yield "stream"
    voice.say("Hi.", reference=speech)
    yield "reference"


def record_mallopt(event, arguments):
    if event == "ctypes.dlsym" and arguments[1] == "mallopt":
        changes.append("mallopt")


changes = []
sys.addaudithook(record_mallopt)
locale.setlocale(locale.LC_ALL, "C")
previous = get_state()
for action in use_library():
    state = get_state()
    changes += [f"{action}: {name}" for name in state if state[name] != previous[name]]
    previous = state
if sys.modules["phonemizer.backend.espeak.wrapper"].EspeakWrapper._ESPEAK_LIBRARY:
    changes.append("phonemizer's default library")
print(json.dumps(changes))
