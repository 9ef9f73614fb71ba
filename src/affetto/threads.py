"""Work on torch's own threads. They spin between its operations, and would starve any others."""

import ctypes
from collections.abc import Callable

import torch

OMP_PAUSE_SOFT = 1
_torch_library = ctypes.CDLL(torch._C.__file__)
_parallel = getattr(_torch_library, "GOMP_parallel", None)
_Task = ctypes.CFUNCTYPE(None, ctypes.c_void_p)


def lends_threads() -> bool:
    """Only GNU's OpenMP does, which torch has on Linux."""
    return _parallel is not None


def release_thread_pool() -> None:
    """End the calling thread's idle OpenMP workers. The next parallel operation starts new ones."""
    if lends_threads() and hasattr(_torch_library, "omp_pause_resource_all"):
        _torch_library.omp_pause_resource_all(OMP_PAUSE_SOFT)


def in_parallel(work: Callable[[int], None], count: int) -> None:
    """Calls `work` with each number below `count`. It should release the GIL."""
    assert _parallel
    waiting, done, errors = iter(range(count)), list[int](), list[BaseException]()

    def take(_: object) -> None:
        try:
            for number in waiting:
                work(number)
                done.append(number)
        except BaseException as error:  # noqa: BLE001  # ctypes would print it and go on
            errors.append(error)

    while len(done) < count:
        _parallel(_Task(take), None, torch.get_num_threads(), 0)
        if errors:
            raise errors[0]
