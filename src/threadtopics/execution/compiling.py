"""Share the compiling of the first fit with a second process.

Numba compiles a kernel when it is first called, and only one at a time. The second process works
backwards through the kernels of a default fit, and the fit finds them in numba's cache. In any
time that is left, it compiles those of `evaluate`. `scripts/list_kernels.py` writes their list.
"""

import gc
import json
import os
import subprocess
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from importlib import import_module
from pathlib import Path
from types import ModuleType
from typing import Any

from threadtopics.compiled import before_compiling
from threadtopics.parallel import available_cores

KERNELS = Path(__file__).with_name("first_fit.json")
# Every fit calls a kernel of this module.
_ALWAYS_COMPILED = Path(__file__).parents[1] / "threads" / "trees.py"

_outermost = threading.Lock()


@contextmanager
def compiling_ahead(jobs: int | None) -> Iterator[None]:
    """The process starts only if a kernel has to be compiled, and it ends with the block.

    The earlier a caller enters, the more it gains. Blocks within the first do nothing.
    """
    if (jobs or available_cores()) < 2 or not _outermost.acquire(blocking=False):
        yield
        return
    started: list[subprocess.Popen[bytes]] = []

    def start() -> None:
        if not started:
            # -P keeps files in the working folder from standing in for modules.
            command, quiet = [sys.executable, "-P", "-m", __name__], subprocess.DEVNULL
            with suppress(OSError):  # Without it, the fit compiles everything itself.
                started.append(subprocess.Popen(command, stdin=quiet, stdout=quiet, stderr=quiet))

    before_compiling.append(start)
    try:
        if _is_cache_missing():
            start()
        yield
    finally:
        before_compiling.remove(start)
        _outermost.release()
        for process in started:
            process.kill()
            process.wait()


def _is_cache_missing() -> bool:
    """Tells before numba is imported, unless the cache lies in the user's home."""
    source, pattern = _ALWAYS_COMPILED, f"{_ALWAYS_COMPILED.stem}.*.nbi"
    if chosen := os.environ.get("NUMBA_CACHE_DIR"):
        indexes = Path(chosen).glob(f"{source.parent.name}_*/{pattern}")
    elif os.access(source.parent, os.W_OK):
        indexes = source.parent.glob(f"__pycache__/{pattern}")
    else:
        return False
    return all(index.stat().st_mtime < source.stat().st_mtime for index in indexes)


def _compile_backwards() -> None:
    for module_name, name, *arguments in reversed(json.loads(KERNELS.read_text())):
        module = import_module(module_name)
        kernel = getattr(module, name)
        if kernel.stats.cache_path:
            kernel.compile(tuple(_type_of(argument, module) for argument in arguments))


def _type_of(described: Any, module: ModuleType) -> Any:
    """A number is "int64", an array "int64 2 C w", and a tuple a list that opens with its class."""
    from numba import types

    if isinstance(described, list):
        name, *fields = described
        kind = None if name == "tuple" else getattr(module, name)
        return types.BaseTuple.from_types([_type_of(field, module) for field in fields], kind)
    if " " not in described:
        return getattr(types, described)
    item, axes, layout, mode = described.split()
    return types.Array(getattr(types, item), int(axes), layout, readonly=mode == "r")


if __name__ == "__main__":
    gc.disable()
    _compile_backwards()
