import os
import subprocess
import threading

import pytest
import torch

from affetto.threads import in_parallel
from tests.models import write_voice


@pytest.fixture(autouse=True)
def three_threads():
    before = torch.get_num_threads()
    torch.set_num_threads(3)
    yield
    torch.set_num_threads(before)


def test_each_number_is_worked_on_once_by_as_many_threads_as_torch_has():
    together, seen = threading.Barrier(3, timeout=30), []

    def work(number):
        together.wait()
        seen.append((number, threading.get_native_id()))

    in_parallel(work, 12)
    numbers, threads = zip(*seen, strict=True)
    assert sorted(numbers) == [*range(12)]
    assert len(set(threads)) == 3


@pytest.mark.parametrize("error", [MemoryError, KeyboardInterrupt])
def test_an_error_in_any_thread_reaches_the_caller(error):
    def work(number):
        if number == 4:
            raise error

    with pytest.raises(error):
        in_parallel(work, 6)


@pytest.mark.parametrize(("own", "spins"), [({}, 10_000), ({"OMP_WAIT_POLICY": "passive"}, 0)])
def test_a_commands_idle_threads_soon_sleep_unless_the_user_chose(own, spins, tmp_path):
    command = "affetto", "say", "Oh.", "--voice", write_voice(tmp_path), "-o", tmp_path / "oh.wav"
    environment = {name: value for name, value in os.environ.items() if "OMP_" not in name} | own
    environment["OMP_DISPLAY_ENV"] = "verbose"
    said = subprocess.run(command, env=environment, capture_output=True, text=True, check=True)
    assert f"GOMP_SPINCOUNT = '{spins}'" in said.stderr
