"""How numba compiles, caches and loads our kernels."""

import hashlib
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from typing import Any

import numba
from numba.core.runtime import rtsys
from numba.extending import register_jitable

from threadtopics.compiled import before_compiling

# A newer numba compiles in its usual, slower way. Raise this once the tests pass with it.
_LAST_TESTED_NUMBA = (0, 68)
_IS_TESTED = numba.version_info.short <= _LAST_TESTED_NUMBA
_OPTIONS: dict[str, Any] = {
    "error_model": "numpy",
    "forceinline": True,
    "no_cfunc_wrapper": True,
    "_nrt": False,  # Counting references to arrays would slow the loops.
}
if _IS_TESTED:
    from threadtopics.compiled.lean import LeanCompiler, UnrollingCompiler

    _OPTIONS["pipeline_class"] = LeanCompiler


def register_helper(function: Callable[..., Any]) -> None:
    register_jitable(**_OPTIONS)(function)


def dispatcher_of(function: Callable[..., Any], unrolls: bool = False, **options: Any) -> Any:
    options |= _OPTIONS | {"nogil": True}
    if unrolls and _IS_TESTED:
        options["pipeline_class"] = UnrollingCompiler
    try:
        compiled = numba.njit(cache=True, **options)(function)
    except RuntimeError:  # No folder is writable for the cache.
        return numba.njit(**options)(function)
    cache: Any = getattr(compiled, "_cache", None)
    if hasattr(cache, "_load_overload"):
        cache.load_overload = partial(_load_without_compiler, cache)
    if cache and _IS_TESTED:
        cache._cache_file.save = partial(_save_safely, cache._cache_file)
    return compiled


def _save_safely(files: Any, key: Any, code: Any) -> None:
    """Name the code's file after its key, and write it before the index that leads to it.

    Numba numbers the files and writes the index first. If two processes save at once, or one is
    killed in between, its index leads for good to code for other types or from an older release.
    """
    name = files._data_name(int.from_bytes(hashlib.sha256(repr(key).encode()).digest()[:6]))
    with suppress(OSError):  # A full disk only means compiling again next time.
        files._save_data(name, code)
        files._save_index(files._load_index() | {key: name})


def _load_without_compiler(cache: Any, signature: Any, context: Any) -> Any:
    """Numba would first set up its whole compiler and import SciPy, which takes half a second.

    Our cached code needs none of it, nor the runtime that counts references, though under another
    numba it might. A kernel that is not in the cache sets up the rest itself.
    """
    if not _IS_TESTED:
        rtsys.initialize(context)
    with suppress(PermissionError):  # On Windows, while another process writes the file.
        if found := cache._load_overload(signature, context):
            return found
    for listener in list(before_compiling):
        listener()
    return None
