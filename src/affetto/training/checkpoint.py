"""All that a run needs to go on exactly where it stopped, in one atomic file."""

import math
from collections import defaultdict
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from torch import Tensor

from affetto.training.task import Task
from affetto.weights import assign, read_weights, write_weights


@dataclass
class RunState:
    step: int = 0
    history: list[dict[str, Any]] = field(default_factory=list)
    pending: list[dict[str, float]] = field(
        default_factory=list
    )  # losses since the last history row
    best_step: int = 0
    best_loss: float = math.inf
    best_weights: dict[str, Tensor] = field(default_factory=dict)


def save_checkpoint(path: Path, task: Task, state: RunState) -> None:
    groups = {"weights": task.trained.state_dict(), "best": state.best_weights}
    for number, optimiser in enumerate(task.optimisers):
        groups[f"optimiser{number}"] = {
            f"{index}.{name}": tensor
            for index, moments in optimiser.state_dict()["state"].items()
            for name, tensor in moments.items()
        }
    tensors = {
        f"{group}/{name}": t for group, members in groups.items() for name, t in members.items()
    }
    write_weights(path, tensors, vars(state) | {"best_weights": None})


def load_checkpoint(path: Path, task: Task) -> RunState:
    tensors, header = read_weights(
        path, remedy="Delete this checkpoint and run again. The job will train from step 0."
    )
    groups: dict[str, dict[str, Tensor]] = defaultdict(dict)
    for key, tensor in tensors.items():
        group, name = key.split("/")
        groups[group][name] = tensor
    assign(task.trained, groups["weights"], path)
    for number, optimiser in enumerate(task.optimisers):
        moments: dict[int, dict[str, Tensor]] = defaultdict(dict)
        for key, tensor in groups[f"optimiser{number}"].items():
            index, name = key.split(".")
            moments[int(index)][name] = tensor
        optimiser.load_state_dict(optimiser.state_dict() | {"state": dict(moments)})
    return RunState(**header | {"best_weights": groups["best"]})
