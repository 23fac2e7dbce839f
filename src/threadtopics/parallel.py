"""Work spread over threads, with results in the order of the items."""

import os
import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor, wait
from contextlib import contextmanager, nullcontext
from itertools import chain, islice
from typing import TypeVar

Item = TypeVar("Item")
Result = TypeVar("Result")

_this_thread = threading.local()


def available_cores() -> int:
    """The cores that this process may use."""
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def ordered_map(
    function: Callable[[Item], Result],
    items: Iterable[Item],
    jobs: int,
    waiting: int = 0,
    pool: ThreadPoolExecutor | None = None,
) -> Iterator[Result]:
    """Like `map`, on `jobs` threads. To bound memory, only `waiting` items are taken ahead.

    By default that is two for each thread. Many short calls run faster on one `pool` of their own.
    """
    rest = iter(items)
    first = list(islice(rest, 2 if jobs > 1 else 0))
    # Through an iterator, so that the first items are let go once the next is taken.
    items, is_alone = chain(iter(first), rest), len(first) < 2
    del first
    # A new thread costs more than a small task, as polars compiles its patterns anew in each.
    if is_alone:
        yield from map(function, items)
        return
    abandoned = threading.Event()

    def run(item: Item) -> Result:
        _this_thread.abandoned = abandoned
        return function(item)

    taken: deque[Future[Result]] = deque()
    with nullcontext(pool) if pool else ThreadPoolExecutor(jobs) as threads:
        try:
            for item in items:
                taken.append(threads.submit(run, item))
                if len(taken) >= (waiting or 2 * jobs):
                    yield _take_result(taken)
            while taken:
                yield _take_result(taken)
        finally:
            abandoned.set()
            wait([future for future in taken if not future.cancel()])


@contextmanager
def beside(task: Callable[[], Result]) -> Iterator[Future[Result]]:
    """Do a short task on another thread during the block, which ends only when the task has."""
    with ThreadPoolExecutor(1) as thread:
        taken = deque([thread.submit(task)])
        yield taken[0]
        _take_result(taken)


def _take_result(taken: deque[Future[Result]]) -> Result:
    # Once polars is imported, Ctrl-C no longer wakes a thread that waits without a time limit.
    while not wait([taken[0]], timeout=0.2).done:
        pass
    return taken.popleft().result()


def stop_if_abandoned() -> None:
    """Ends a long task of `ordered_map` once its caller was interrupted or has failed."""
    if hasattr(_this_thread, "abandoned") and _this_thread.abandoned.is_set():
        raise KeyboardInterrupt
