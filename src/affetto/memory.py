"""Process-wide state. Entry points tune it; the library leaves a host program's as it was."""

import atexit
import ctypes
import gc
import os
import platform
import sys
from collections.abc import Iterator
from contextlib import contextmanager

TRIM_THRESHOLD, MMAP_THRESHOLD = -1, -3  # glibc's numbers for these options
# joblib, scikit-learn and torch's compiler set these on import, and work without them.
IMPORT_VARIABLES = ("KMP_DUPLICATE_LIB_OK", "KMP_INIT_AT_FORK", "TORCHINDUCTOR_CACHE_DIR")
PHRASES_BETWEEN_TRIMS = 4
GPU_DEVICE_FILES = ("/dev/nvidiactl", "/dev/kfd", "/dev/dxg")  # NVIDIA, AMD, WSL

_is_tuned = False
_phrase_count = 0


def tune_process(*, for_synthesis: bool = True) -> None:
    """Tune the allocator, the garbage collector, oneDNN, OpenMP and the logging of `transformers`.

    Call it before importing torch. Environment variables that the user has set are kept.
    `for_synthesis` also limits oneDNN's kernel caches, which would slow training.
    """
    global _is_tuned
    _is_tuned = True
    reuse_freed_memory()
    collect_seldom()
    spin_briefly()
    if for_synthesis:
        limit_kernel_caches()
    _skip_unused_triton()
    os.environ.setdefault("TRANSFORMERS_VERBOSITY", "error")


@contextmanager
def preserve_environment() -> Iterator[None]:
    """Remove the environment variables that dependencies set as the block imports them."""
    unset_names = [name for name in IMPORT_VARIABLES if name not in os.environ]
    try:
        yield
    finally:
        for name in unset_names:
            os.environ.pop(name, None)


def trim_heap_periodically() -> None:
    """Call after each phrase. Return free heap pages to the system, which changes no setting.

    Without `tune_process`, oneDNN caches a kernel for each new length between freed tensors, and
    glibc can shrink the heap only from its end.
    """
    global _phrase_count
    _phrase_count += 1
    if _is_tuned or _phrase_count % PHRASES_BETWEEN_TRIMS:
        return
    if platform.libc_ver()[0] == "glibc":
        ctypes.CDLL(None).malloc_trim(0)


def reuse_freed_memory() -> None:
    """glibc hands large blocks back at once, and faulting them in again can take a third of the time."""
    if platform.libc_ver()[0] == "glibc":
        mallopt = ctypes.CDLL(None).mallopt
        mallopt(MMAP_THRESHOLD, 32 << 20)
        mallopt(TRIM_THRESHOLD, 256 << 20)


def collect_seldom() -> None:
    """torch and transformers make millions of lasting objects, which Python would scan again and
    again while they load, and once more at the exit: some seconds in all."""
    gc.set_threshold(50_000, 100)
    atexit.register(_skip_final_collection)


def _skip_final_collection() -> None:
    # Triton's extension module would print every uncollected object of its own as a leak.
    if sys.modules.get("triton") is None:
        gc.freeze()


def _skip_unused_triton() -> None:
    """With no GPU, make Triton look uninstalled. torch would import it, and slow the exit by 1.5 s."""
    if not any(map(os.path.exists, GPU_DEVICE_FILES)):
        sys.modules.setdefault("triton", None)  # type: ignore[arg-type]


def limit_kernel_caches() -> None:
    """Keep 100 oneDNN kernels, not 1,024 in each cache. The limits are read at the first convolution."""
    for name in ("ONEDNN_PRIMITIVE_CACHE_CAPACITY", "LRU_CACHE_CAPACITY"):
        os.environ.setdefault(name, "100")


def spin_briefly() -> None:
    """Beside a busy program two of torch's threads may share a core, and each would spend its turn
    waiting for the other. GNU's OpenMP reads this as torch loads."""
    if "OMP_WAIT_POLICY" not in os.environ:
        os.environ.setdefault("GOMP_SPINCOUNT", "10000")
