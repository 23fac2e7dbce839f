"""The wall time and peak memory of a child process, on Linux or macOS."""

import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path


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
        seconds, cpu_seconds, peak_mb = map(float, figures.read().split())
    return Measured(seconds, cpu_seconds, peak_mb, finished.stdout)


def _watch(figures: str, *command: str) -> int:
    started = time.perf_counter()
    _, status, usage = os.wait4(os.posix_spawnp(command[0], command, os.environ), 0)
    seconds = time.perf_counter() - started
    peak_mb = usage.ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10)
    with Path(figures).open("w") as file:
        print(seconds, usage.ru_utime + usage.ru_stime, peak_mb, file=file)
    return os.waitstatus_to_exitcode(status)


if __name__ == "__main__":
    sys.exit(_watch(*sys.argv[1:]))
