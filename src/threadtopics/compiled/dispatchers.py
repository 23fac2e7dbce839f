"""How numba compiles, caches and loads our kernels."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numba
from numba.core.runtime import rtsys
from numba.extending import register_jitable

_LAST_TESTED_NUMBA = (0, 68)
_OPTIONS: dict[str, Any] = {
    "error_model": "numpy",
    "forceinline": True,
    "no_cfunc_wrapper": True,
    "_nrt": False,  # Counting references to arrays would slow the loops.
}
if numba.version_info.short <= _LAST_TESTED_NUMBA:
    from threadtopics.compiled.lean import LeanCompiler

    _OPTIONS["pipeline_class"] = LeanCompiler


def register_helper(function: Callable[..., Any]) -> None:
    register_jitable(**_OPTIONS)(function)


def dispatcher_of(function: Callable[..., Any], **options: Any) -> Any:
    options |= _OPTIONS | {"nogil": True}
    try:
        compiled = numba.njit(cache=True, **options)(function)
    except RuntimeError:  # No folder is writable for the cache.
        return numba.njit(**options)(function)
    cache: Any = getattr(compiled, "_cache", None)
    if hasattr(cache, "_load_overload"):
        cache.load_overload = partial(_load_without_compiler, cache)
    return compiled


def _load_without_compiler(cache: Any, signature: Any, context: Any) -> Any:
    """Numba would first set up its whole compiler and import SciPy, which takes half a second.

    Cached code needs only the runtime. A kernel that is not in the cache sets up the rest itself.
    """
    rtsys.initialize(context)
    try:
        return cache._load_overload(signature, context)
    except PermissionError:  # On Windows, while another process writes the file.
        return None
