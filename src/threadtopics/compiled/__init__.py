"""The decorators that compile our hot loops.

A kernel makes no array: its wrapper passes in what it needs. Numba's cache does not notice an edit
to a helper in another file, so a kernel and the helpers that it calls stay in one module.
"""

from collections.abc import Callable
from functools import partial
from typing import Any, TypeVar, cast

import numba
from numba.core.runtime import rtsys
from numba.extending import register_jitable

Function = TypeVar("Function", bound=Callable[..., Any])

_LAST_TESTED_NUMBA = (0, 68)
# Lets sums be reordered, so they vectorise. Infinities and NaN keep their meaning.
_REORDER_FLOATS = {"reassoc", "contract", "arcp", "nsz"}
_OPTIONS: dict[str, Any] = {
    "error_model": "numpy",
    "forceinline": True,
    "no_cfunc_wrapper": True,
    "_nrt": False,  # Counting references to arrays would slow the loops.
}
if numba.version_info.short <= _LAST_TESTED_NUMBA:
    from threadtopics.compiled.lean import LeanCompiler

    _OPTIONS["pipeline_class"] = LeanCompiler


def kernel(function: Function) -> Function:
    """Compile a loop over arrays. It checks no bounds: call it through a wrapper that does."""
    return _compile(function)


bare_kernel = kernel


def vector_kernel(function: Function) -> Function:
    """Like `kernel`, for loops whose float sums may be reordered."""
    return _compile(function, fastmath=_REORDER_FLOATS)


def inline_kernel(function: Function) -> Function:
    """A helper that only kernels call. It is compiled into each, and treats floats as they do."""
    return cast(Function, register_jitable(**_OPTIONS)(function))


def _compile(function: Function, **options: Any) -> Function:
    options |= _OPTIONS | {"nogil": True}
    try:
        compiled = numba.njit(cache=True, **options)(function)
    except RuntimeError:  # No folder is writable for the cache.
        return cast(Function, numba.njit(**options)(function))
    cache: Any = getattr(compiled, "_cache", None)
    if hasattr(cache, "_load_overload"):
        cache.load_overload = partial(_load_without_compiler, cache)
    return cast(Function, compiled)


def _load_without_compiler(cache: Any, signature: Any, context: Any) -> Any:
    """Numba would first set up its whole compiler and import SciPy, which takes half a second.

    Cached code needs only the runtime. A kernel that is not in the cache sets up the rest itself.
    """
    rtsys.initialize(context)
    try:
        return cache._load_overload(signature, context)
    except PermissionError:  # On Windows, while another process writes the file.
        return None
