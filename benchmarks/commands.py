"""Each command and its twin in Python, over the default fit: python -m benchmarks.commands

A command runs in a new process, and its twin in one that has made the same call before. Each
gets a fresh copy of the run, so nothing that an earlier call stored helps it. These are wall
times, so run it on a quiet machine.
"""

import argparse
import contextlib
import shutil
import sys
import tempfile
from collections.abc import Callable
from functools import partial
from importlib.resources import files
from pathlib import Path
from typing import NamedTuple

import polars as pl

import threadtopics
from benchmarks.datasets import path_of
from benchmarks.generate import generate
from benchmarks.measure import COMMAND, Measured, measure, seconds
from benchmarks.tables import show

# Nothing was made faster with crosswoz in view.
SETS = ("demo", "reddit2015", "within/gun_control", "weibo_reposts", "crosswoz", "million")
MESSAGE = "The battery of my phone drains overnight."
_APPLY_ONE = f"""
import polars, statistics, threadtopics, timeit
run = threadtopics.load("fitted")
message = polars.DataFrame({{"text": [{MESSAGE!r}]}})
print(statistics.median(timeit.repeat(lambda: run.apply(message).messages, number=1, repeat=9)))
"""


class Command(NamedTuple):
    line: str
    twin: Callable[[threadtopics.Run], object]


COMMANDS = [
    Command("topics run", lambda run: run.topics),
    Command("themes run", lambda run: run.themes),
    Command("rename run 0 name", lambda run: run.rename(0, "name")),
    Command("merge run 0 1", lambda run: run.merge(0, 1)),
    Command("split run 0 -k 2", lambda run: run.split(0, 2)),
    Command("messages run --search one", lambda run: run.find_messages("one")),
    Command("threads run", lambda run: run.threads()),
    Command("report run", lambda run: run.report()),
    Command("evaluate run", lambda run: run.evaluate()),
    Command("similar run", lambda run: run.similar().matrix),
    Command("export run -o out", lambda run: run.export("out")),
    Command("apply run message.csv -o out", lambda run: run.apply("message.csv", "out")),
]


def input_of(name: str, folder: Path) -> Path:
    if name == "demo":
        return Path(str(files("threadtopics") / "demo_data" / "made-up-forum.csv"))
    if name != "million":
        return path_of(name).absolute()
    generate(1_000_000, path := folder / "million.jsonl.zst")
    return path


def run_command(*arguments: object, **env: str) -> Measured:
    return measure([*COMMAND, *arguments], env)


def on_a_copy(work: Callable[[], float], repeats: int) -> float:
    """The best of some times, after a call that may compile."""
    times = []
    for _ in range(1 + repeats):
        for folder in ("run", "out"):
            shutil.rmtree(folder, ignore_errors=True)
        shutil.copytree("fitted", "run")
        times.append(work())
    return min(times[1:])


def time_set(source: Path, repeats: int, release: Path | None) -> dict[str, float]:
    """Figures by name, from a working folder that holds nothing else."""

    def fits(**env: str) -> tuple[Measured, Measured]:
        """The first, which compiles, and the best of the later ones."""
        env["NUMBA_CACHE_DIR"] = str(Path("cache").absolute())
        first, *later = (
            run_command("fit", source, "-o", "fitted", "--force", **env) for _ in range(1 + repeats)
        )
        return first, min(later, key=lambda each: each.seconds)

    def apply_one(**env: str) -> float:
        return float(measure([sys.executable, "-c", _APPLY_ONE], env).stdout)

    if release:
        old_fit, old_apply = fits(PYTHONPATH=str(release))[1], apply_one(PYTHONPATH=str(release))
    first, fit = fits()
    figures = {
        "default fit, s": fit.seconds,
        "default fit, peak MB": fit.peak_mb,
        "one message, warm, ms": 1_000 * (one := apply_one()),
    }
    if release:
        figures["fit over the release's"] = fit.seconds / old_fit.seconds
        figures["its CPU over the release's"] = fit.cpu_seconds / old_fit.cpu_seconds
        figures["one message over the release's"] = one / old_apply
    twin = partial(seconds, lambda: threadtopics.fit(source, output="out"))
    times = {"first fit after installing": first.seconds, "fit in Python": on_a_copy(twin, repeats)}
    pl.DataFrame({"text": [MESSAGE]}).write_csv("message.csv")
    for command in COMMANDS:
        name, *_ = line = command.line.split()
        times[name] = on_a_copy(lambda line=line: run_command(*line).seconds, repeats)
        twin = partial(seconds, lambda twin=command.twin: twin(threadtopics.load("run")))
        times[f"{name} in Python"] = on_a_copy(twin, repeats)
    return figures | {name: time / fit.seconds for name, time in times.items()}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--sets", nargs="+", default=SETS)
    parser.add_argument("--repeats", type=int, default=2)
    parser.add_argument("--release", type=Path, help="The src folder of a release to compare with.")
    options = parser.parse_args()
    release, columns = options.release and options.release.absolute(), {}
    for name in options.sets:
        with tempfile.TemporaryDirectory() as folder:
            source = input_of(name, Path(folder))
            with contextlib.chdir(folder):
                figures = time_set(source, options.repeats, release)
        columns |= {"figure": list(figures), name: list(figures.values())}
    show("Times are over the default fit, unless a row says otherwise", pl.DataFrame(columns), 2)


if __name__ == "__main__":
    main()
