"""The decorators that compile our hot loops.

A kernel makes no array: its wrapper passes in what it needs. Numba's cache does not notice an edit
to a helper in another file, so a kernel and the helpers that it calls stay in one module.
"""

import threading
from collections.abc import Callable
from typing import Any, TypeVar, cast

Function = TypeVar("Function", bound=Callable[..., Any])

# Lets sums be reordered, so they vectorise. Infinities and NaN keep their meaning.
_REORDER_FLOATS = {"reassoc", "contract", "arcp", "nsz"}
_unregistered_helpers: list[Callable[..., Any]] = []
_one_at_a_time = threading.Lock()
# Each is called when a kernel is not in numba's cache.
before_compiling: list[Callable[[], None]] = []


class _Kernel:
    """Stands in for numba's dispatcher, so that a command that runs no kernel loads no numba."""

    def __init__(self, function: Callable[..., Any], **options: Any) -> None:
        self._function, self._options, self._dispatcher = function, options, None

    def __call__(self, *arguments: Any) -> Any:
        return self._loaded()(*arguments)

    def __getattr__(self, name: str) -> Any:
        if name == "_numba_type_":  # The cache keeps no code that could be compiled into a caller.
            raise AttributeError("a kernel can call only an inline_kernel")
        return getattr(self._loaded(), name)

    def _loaded(self) -> Any:
        with _one_at_a_time:
            if self._dispatcher is None:
                from threadtopics.compiled.dispatchers import dispatcher_of, register_helper

                while _unregistered_helpers:
                    register_helper(_unregistered_helpers.pop())
                self._dispatcher = dispatcher_of(self._function, **self._options)
        return self._dispatcher


def kernel(function: Function) -> Function:
    """Compile a loop over arrays. It checks no bounds: call it through a wrapper that does."""
    return cast(Function, _Kernel(function))


def unrolled_kernel(function: Function) -> Function:
    """Like `kernel`, for short loops that run faster unrolled. It takes longer to compile."""
    return cast(Function, _Kernel(function, unrolls=True))


def vector_kernel(function: Function) -> Function:
    """Like `unrolled_kernel`, for loops whose float sums may be reordered."""
    return cast(Function, _Kernel(function, unrolls=True, fastmath=_REORDER_FLOATS))


def inline_kernel(function: Function) -> Function:
    """A helper that only kernels call. It is compiled into each, and treats floats as they do."""
    _unregistered_helpers.append(function)
    return function
