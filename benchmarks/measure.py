"""The time of a call, and the time and peak memory of a child process on Linux or macOS."""

import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

COMMAND = [sys.executable, "-m", "threadtopics"]


@dataclass(frozen=True)
class Measured:
    seconds: float
    cpu_seconds: float
    # Resident memory of the largest single process, the child or one that it waited for.
    peak_mb: float
    stdout: str


def measure(command: Sequence[object], env: Mapping[str, str] | None = None) -> Measured:
    """Run a command that must succeed. `env` is added to this process's environment."""
    with tempfile.NamedTemporaryFile("r") as figures:
        # A child starts out with its parent's peak, so a small process stands in between.
        finished = subprocess.run(
            [sys.executable, "-I", __file__, figures.name, *map(str, command)],
            env=os.environ | dict(env or {}),
            stdout=subprocess.PIPE,
            text=True,
            check=True,
        )
        return Measured(*map(float, figures.read().split()), finished.stdout)


def timed(work: Callable[..., object], *arguments: object) -> tuple[float, float]:
    """The wall and CPU seconds of a call in this process."""
    wall, cpu = time.perf_counter(), time.process_time()
    work(*arguments)
    return time.perf_counter() - wall, time.process_time() - cpu


def seconds(work: Callable[..., object], *arguments: object) -> float:
    return timed(work, *arguments)[0]


def cpu_seconds(work: Callable[..., object], *arguments: object) -> float:
    return timed(work, *arguments)[1]


def _watch(figures: str, *command: str) -> int:
    started = time.perf_counter()
    _, status, usage = os.wait4(os.posix_spawnp(command[0], command, os.environ), 0)
    wall = time.perf_counter() - started
    peak_mb = usage.ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10)
    with Path(figures).open("w") as file:
        print(wall, usage.ru_utime + usage.ru_stime, peak_mb, file=file)
    return os.waitstatus_to_exitcode(status)


if __name__ == "__main__":
    sys.exit(_watch(*sys.argv[1:]))
