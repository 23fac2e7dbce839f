"""Run a command in a child process, so that someone is left to speak if memory runs out.

Polars, OpenBLAS and LLVM end the process when they get no memory, and the kernel kills it. This is
for Linux alone: Windows cannot fork, and on macOS the system's libraries are not safe after a fork.
"""

import mmap
import os
import signal
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from threadtopics.execution.memory import address_limit, room_left

_CUT_SHORT = (
    "Error: The command was cut short, most likely because memory ran out; allow more memory and "
    "run it again, which resumes any work that was saved."
)
_CLEAR_LINE_AND_SHOW_CURSOR = "\r\x1b[K\x1b[?25h"
_PR_SET_PDEATHSIG = 1
_ECHO_SECONDS = 0.5
_IDLE_SECONDS = 10
_THREAD_BYTES = 4 * 2**20


@contextmanager
def watched() -> Iterator[None]:
    """Only the child enters the block, which ends in `SystemExit`. No thread may be running yet."""
    if sys.platform != "linux":
        yield
        return
    heard = {signal.SIGINT, signal.SIGTERM, signal.SIGHUP, signal.SIGCHLD}
    has_exited, watcher = mmap.mmap(-1, 1), os.getpid()
    signal.signal(signal.SIGCHLD, signal.SIG_DFL)  # If it is ignored, the child's status is lost.
    mask = signal.pthread_sigmask(signal.SIG_BLOCK, heard)
    try:
        child = os.fork()
    except OSError:
        child = None  # The command then runs unwatched.
    if child:
        _end_like(_wait_for(child, heard), bool(has_exited[0]))
    if child == 0:
        _follow(watcher)
    signal.pthread_sigmask(signal.SIG_SETMASK, mask)
    if address_limit():
        # At the limit, polars' allocator would print a line for each try to start its thread.
        os.environ.setdefault("_RJEM_MALLOC_CONF", "background_thread:false")
        # Rust can wait for ever on its own lock if memory runs out while it prints a backtrace.
        os.environ["RUST_BACKTRACE"] = "0"
    try:
        yield
    except SystemExit:
        has_exited[0] = True
        raise


def _wait_for(child: int, heard: set[signal.Signals]) -> int:
    """Pass signals on. Polars may wait for ever for a thread that had no room: end that."""
    ticks_before = 0
    while not (ended := os.waitpid(child, os.WNOHANG))[0]:
        if received := signal.sigtimedwait(heard, _IDLE_SECONDS):
            if received.si_signo != signal.SIGCHLD:
                os.kill(child, received.si_signo)
        elif room_left(child) < _THREAD_BYTES:
            fields = Path(f"/proc/{child}/stat").read_bytes().rpartition(b")")[2].split()
            ticks = int(fields[11]) + int(fields[12])  # Of CPU time, in hundredths of a second.
            if ticks - ticks_before < _IDLE_SECONDS:  # It used under 1% of a core.
                os.kill(child, signal.SIGKILL)
            ticks_before = ticks
    return os.waitstatus_to_exitcode(ended[1])


def _end_like(code: int, has_exited: bool) -> None:
    """A negative `code` is the signal that ended the child."""
    has_crashed = code > 0 or -code in (signal.SIGSEGV, signal.SIGBUS)
    if not has_exited and (
        -code in (signal.SIGKILL, signal.SIGABRT) or (has_crashed and address_limit())
    ):
        with suppress(OSError):
            os.write(2, f"{_CLEAR_LINE_AND_SHOW_CURSOR * os.isatty(2)}{_CUT_SHORT}\n".encode())
        code = 1
    if code < 0:
        signal.signal(signal.SIGINT, signal.SIG_DFL)
        signal.pthread_sigmask(signal.SIG_SETMASK, ())
        signal.raise_signal(-code)
    os._exit(code if code >= 0 else 128 - code)


def _follow(watcher: int) -> None:
    """Die with the watcher, and hear Ctrl-C once, though it comes both directly and through it."""
    import ctypes

    ctypes.CDLL(None).prctl(_PR_SET_PDEATHSIG, signal.SIGKILL)
    if os.getppid() != watcher:
        os._exit(1)
    last = -_ECHO_SECONDS

    def interrupt(*_: object) -> None:
        nonlocal last
        if time.monotonic() - last >= _ECHO_SECONDS:
            last = time.monotonic()
            raise KeyboardInterrupt

    if signal.getsignal(signal.SIGINT) is signal.default_int_handler:
        signal.signal(signal.SIGINT, interrupt)
