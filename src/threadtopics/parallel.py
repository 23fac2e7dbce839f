"""Work spread over threads, with results in the order of the items."""

import os
import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor, wait
from typing import TypeVar

Item = TypeVar("Item")
Result = TypeVar("Result")

_this_thread = threading.local()


def available_cores() -> int:
    """The cores that this process may use."""
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def ordered_map(
    function: Callable[[Item], Result], items: Iterable[Item], jobs: int, waiting: int = 0
) -> Iterator[Result]:
    """Like `map`, on `jobs` threads. To bound memory, only `waiting` items are taken ahead.

    By default that is two for each thread.
    """
    if jobs == 1:
        yield from map(function, items)
        return
    abandoned = threading.Event()
    pool = ThreadPoolExecutor(
        jobs, initializer=setattr, initargs=(_this_thread, "abandoned", abandoned)
    )
    try:
        taken: deque[Future[Result]] = deque()
        for item in items:
            taken.append(pool.submit(function, item))
            if len(taken) >= (waiting or 2 * jobs):
                yield _result(taken.popleft())
        while taken:
            yield _result(taken.popleft())
    finally:
        abandoned.set()
        pool.shutdown(cancel_futures=True)


def _result(future: Future[Result]) -> Result:
    # Once polars is imported, Ctrl-C no longer wakes a thread that waits without a time limit.
    while not wait([future], timeout=0.2).done:
        pass
    return future.result()


def stop_if_abandoned() -> None:
    """Ends a long task of `ordered_map` once its caller was interrupted or has failed."""
    if hasattr(_this_thread, "abandoned") and _this_thread.abandoned.is_set():
        raise KeyboardInterrupt
