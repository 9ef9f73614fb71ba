"""Which epoch a step is in, and its clips. Batches shrink once adversarial training starts."""

from bisect import bisect_right
from collections.abc import Sequence
from itertools import accumulate

from affetto.training.examples import Batches
from affetto.training.styletts2.settings import FineTuning
from affetto.training.styletts2.takes import Take


class Schedule:
    def __init__(self, takes: Sequence[Take], tuning: FineTuning) -> None:
        early, late = (
            Batches(takes, size, tuning.seed, tuning.context)
            for size in (tuning.batch_size, tuning.adversarial_batch_size)
        )
        self.batches = [
            early if epoch < tuning.adversarial_from else late
            for epoch in range(1, tuning.epochs + 1)
        ]
        self.lengths = [tuning.steps_per_epoch or batches.per_epoch for batches in self.batches]
        *self._starts, self.steps = accumulate(self.lengths, initial=0)

    def start(self, epoch: int) -> int:
        return self._starts[epoch - 1]

    def __getitem__(self, step: int) -> tuple[int, list[Take]]:
        epoch = bisect_right(self._starts, step)
        # Counted as if every epoch were as long as this one, so that each has its own order.
        position = (epoch - 1) * self.lengths[epoch - 1] + step - self.start(epoch)
        return epoch, self.batches[epoch - 1][position]
