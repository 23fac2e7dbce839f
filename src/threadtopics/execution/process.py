"""Settings for a whole process. The command makes them, and a user's own program keeps its own."""

import atexit
import ctypes
import gc
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from threadtopics.parallel import available_cores

# The numbers of glibc's M_TRIM_THRESHOLD, M_MMAP_THRESHOLD and M_ARENA_MAX, and their values.
_MALLOC_OPTIONS = {-1: 128 * 2**20, -3: 32 * 2**20, -8: 1}
# Of its options, a later one counts, so those that are set already come last.
_POLARS_MALLOC = "_RJEM_MALLOC_CONF"


@contextmanager
def owned_process() -> Iterator[None]:
    """Enter before NumPy is imported. The block ends in `SystemExit`."""
    # Searching numba's many objects for cycles takes a sixth of a fit.
    gc.set_threshold(1_000_000)
    # We share the work among threads ourselves, and those of OpenBLAS spin while they wait.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    _reuse_freed_memory()
    statuses: list[object] = []
    atexit.register(_leave_at_once, statuses)  # The first to be registered is the last to run.
    try:
        yield
    except SystemExit as ending:
        statuses.append(ending.code or 0)
        raise


def _reuse_freed_memory() -> None:
    """The allocators of glibc and polars hand large arrays back to the system, and keep many heaps.

    Getting the pages again takes a tenth of a fit, and fewer heaps also need less memory.
    """
    heaps = max(available_cores() // 2, 1)
    ours = f"narenas:{heaps},oversize_threshold:0,dirty_decay_ms:3000"
    os.environ[_POLARS_MALLOC] = ",".join(filter(None, [ours, os.environ.get(_POLARS_MALLOC)]))
    if sys.platform == "linux" and (mallopt := getattr(ctypes.CDLL(None), "mallopt", None)):
        for option, value in _MALLOC_OPTIONS.items():
            mallopt(option, value)


def _leave_at_once(statuses: list[object]) -> None:
    """Spare Python the freeing of every object, unless it still has a failure to report."""
    if statuses == [0]:
        with suppress(OSError):
            sys.stdout.flush()
            sys.stderr.flush()
            os._exit(0)
