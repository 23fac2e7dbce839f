"""Progress and warnings, on standard error."""

import logging
import sys
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

from threadtopics.parallel import stop_if_abandoned

logger = logging.getLogger("threadtopics")

_BAR_AFTER_SECONDS = 0.7
_LINE_EVERY_SECONDS = 20.0
# The pace is timed from this long after the first step, so that neither a slow start nor the
# steps that a resumed fit skips count toward the time left.
_WARM_UP_SECONDS = 1.0
_one_at_a_time = threading.Lock()
_showing: "list[_Meter]" = []


@contextmanager
def progress(label: str, total: float | None = None) -> Iterator[Callable[[float], None]]:
    """Yield `advance(amount)`. Work that lasts gets a bar on a terminal and log lines elsewhere.

    Only the outermost of nested or concurrent calls shows anything.
    """
    if not _one_at_a_time.acquire(blocking=False):
        yield lambda amount: stop_if_abandoned()
        return
    meter = _Meter(label, total)
    _showing.append(meter)
    try:
        yield meter.advance
    finally:
        _showing.clear()
        meter.close()
        _one_at_a_time.release()


def under_way() -> tuple[str, float | None] | None:
    """For another thread to show: the label of the present work, and the share that is done."""
    for meter in _showing[:]:
        return meter.label, min(meter.done / meter.total, 1) if meter.total else None
    return None


class _Meter:
    def __init__(self, label: str, total: float | None) -> None:
        self.label, self.total = label, total
        self.done = 0.0
        self.started = self.last_line = time.monotonic()
        self.on_terminal = sys.stderr.isatty()
        self.bar: Any = None
        self.turn = threading.Lock()
        self.first_step: float | None = None
        self.paced_from = (self.started, self.done)

    def advance(self, amount: float) -> None:
        stop_if_abandoned()
        with self.turn:  # Several threads may be reading files.
            self._advance(amount)

    def _advance(self, amount: float) -> None:
        self.done += amount
        now = time.monotonic()
        if self.first_step is None:
            self.first_step = now
        if now - self.first_step < _WARM_UP_SECONDS:
            self.paced_from = (now, self.done)
        if self.on_terminal and now - self.started > _BAR_AFTER_SECONDS:
            self.bar = self.bar or self._start_bar()
            self.bar.update(self.bar.task_ids[0], completed=self.done, state=self._state(now))
        elif now - self.last_line > _LINE_EVERY_SECONDS:
            self.last_line = now
            logger.info("%s: %s", self.label, self._state(now))

    def close(self) -> None:
        if self.bar:
            self.bar.stop()

    def _state(self, now: float) -> str:
        if not self.total or not self.done:
            return f"{self.done:,.0f} so far"
        share = min(self.done / self.total, 1.0)
        then, done_then = self.paced_from
        if self.done == done_then:
            return f"{share:.0%}"
        pace = (now - then) / (self.done - done_then)
        minutes, seconds = divmod(round(pace * self.total * (1 - share)), 60)
        return f"{share:.0%}, {minutes}:{seconds:02} left"

    def _start_bar(self) -> Any:
        from rich.console import Console
        from rich.progress import BarColumn, Progress, TextColumn

        bar = Progress(
            TextColumn("{task.description}", markup=False),
            BarColumn(),
            TextColumn("{task.fields[state]}"),
            console=Console(stderr=True),
            transient=True,
            redirect_stdout=False,
        )
        bar.add_task(self.label, total=self.total, state="")
        bar.start()
        return bar
