"""The training loop. Every step is seeded anew, so a resumed run draws what an unbroken one would."""

import signal
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from statistics import fmean
from typing import Any

import numpy as np
import torch

from affetto.errors import AffettoError
from affetto.hardware import device_name, repeatably
from affetto.progress import log, progress
from affetto.training.checkpoint import RunState, load_checkpoint, save_checkpoint
from affetto.training.task import Task

SECONDS_BETWEEN_CHECKPOINTS = 60
SHARE_SPENT_SAVING = 0.05  # at most; a large model is saved less often
ROWS_IN_HISTORY = 100


def train(
    task: Task, checkpoint: Path, watch: Callable[[list[dict[str, Any]]], None] = lambda _: None
) -> dict[str, Any]:
    """Leave the chosen weights in `task.trained`, and return the run's record.

    `watch` is shown the history whenever it grows.
    """
    settings, device = task.settings, next(task.trained.parameters()).device
    if checkpoint.exists():
        state = load_checkpoint(checkpoint, task)
        log.info("Resuming from step %d", state.step)
    else:
        state = RunState()
        _record(task, state, validate=True)
    watch(state.history)
    due = time.monotonic() + SECONDS_BETWEEN_CHECKPOINTS
    with _told_to_stop() as stop, repeatably(device, tf32=True):
        for number in progress(range(state.step, settings.steps), "Training"):
            _seed(settings.seed, number + 1)
            state.pending.append(task.step(number))
            state.step = number + 1
            validate = state.step % settings.validate_every == 0 or state.step == settings.steps
            if validate or len(state.pending) >= max(10, settings.steps // ROWS_IN_HISTORY):
                _record(task, state, validate)
                watch(state.history)
            if (stopping := stop.is_set()) or validate or time.monotonic() > due:
                began = time.monotonic()
                save_checkpoint(checkpoint, task, state)
                took = time.monotonic() - began
                due = began + took + max(SECONDS_BETWEEN_CHECKPOINTS, took / SHARE_SPENT_SAVING)
            if stopping:
                raise AffettoError(
                    f"Told to stop. Step {state.step} is saved; run again to resume."
                )
    if settings.keep == "best":
        task.trained.load_state_dict(state.best_weights)
    task.trained.eval()
    return {
        "chosen_step": state.best_step if settings.keep == "best" else state.step,
        "precision": task.precision,
        "device": device_name(device),
        "parameters": sum(parameter.numel() for parameter in task.trained.parameters()),
        "history": state.history,
    }


@contextmanager
def _told_to_stop() -> Iterator[threading.Event]:
    """SLURM sends SIGTERM on pre-emption and at the time limit, some seconds before it kills."""
    stop = threading.Event()
    before = signal.signal(signal.SIGTERM, lambda *_: stop.set())
    try:
        yield stop
    finally:
        signal.signal(signal.SIGTERM, before)


def _seed(*numbers: int) -> None:
    seed = int(np.random.SeedSequence(numbers).generate_state(1)[0])
    torch.manual_seed(seed)
    np.random.seed(seed)  # `transformers` draws its masks from numpy's


def _record(task: Task, state: RunState, validate: bool) -> None:
    row: dict[str, Any] = {"step": state.step}
    if state.pending:
        losses = {name: fmean(step[name] for step in state.pending) for name in state.pending[0]}
        row["train"], state.pending = losses | {"loss": sum(losses.values())}, []
    if validate:
        _seed(task.settings.seed, 0)  # the same noise each time, so that losses compare
        losses = task.validate()
        loss = sum(losses.values())
        row["validation"] = losses | {"loss": loss}
        log.info("Step %d: validation loss %.4f", state.step, loss)
        if task.settings.keep == "best" and loss < state.best_loss:
            state.best_step, state.best_loss = state.step, loss
            state.best_weights = {name: t.clone() for name, t in task.trained.state_dict().items()}
    state.history.append(row)
