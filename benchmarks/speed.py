"""LeadBP's time beside tomotopy's on the same cores: python -m benchmarks.speed

These are wall times, so run it on a quiet machine.
"""

import argparse
import tempfile
import time
from pathlib import Path
from statistics import median

import polars as pl

from benchmarks import datasets
from benchmarks.contenders import TOMOTOPY_SWEEPS, pooled_lda
from benchmarks.datasets import Dataset
from benchmarks.measure import COMMAND, Measured, measure, seconds
from benchmarks.tables import show
from threadtopics.corpus.blocks import Blocks
from threadtopics.models.leadbp import LeadBP

REPEATS, TURNS = 3, 45


class TimedBlocks(Blocks):
    seconds_in_rounds = 0.0

    def round(self, *arguments):
        started = time.perf_counter()
        totals = super().round(*arguments)
        self.seconds_in_rounds += time.perf_counter() - started
        return totals


def time_leadbp(dataset: Dataset, jobs: int) -> tuple[float, float]:
    """The time of a fit, and that of its rounds on one core over `jobs`: medians of turns."""
    fits, gains = [], []
    for _ in range(TURNS):
        alone, together = (TimedBlocks(Blocks.cut(dataset.corpus).parts, n) for n in (1, jobs))
        LeadBP(dataset.n_labels).fit(alone)
        fits.append(seconds(LeadBP(dataset.n_labels).fit, together))
        gains.append(alone.seconds_in_rounds / together.seconds_in_rounds)
    return median(fits), median(gains)


def time_tomotopy(dataset: Dataset, jobs: int) -> float:
    model = pooled_lda(dataset.corpus, dataset.n_labels, seed=0)
    return seconds(lambda: model.train(TOMOTOPY_SWEEPS, workers=jobs))


def time_command(dataset: Dataset, jobs: int) -> tuple[Measured, Measured]:
    """`fit` from file to report: the first run, which compiles, and the best of the later ones."""
    with tempfile.TemporaryDirectory() as folder:
        command = [*COMMAND, "fit", datasets.path_of(dataset.name)]
        command += ["-o", Path(folder, "run"), "-k", dataset.n_labels, "--jobs", jobs]
        env = {"NUMBA_CACHE_DIR": str(Path(folder, "cache")), "PYTHONDONTWRITEBYTECODE": ""}
        first, *later = (measure(command, env) for _ in range(1 + REPEATS))
    return first, min(later, key=lambda run: run.seconds)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--sets", nargs="+", default=["reddit2015", "june"])
    parser.add_argument("--jobs", type=int, default=2)
    options = parser.parse_args()
    columns = {}
    for dataset in map(datasets.load, options.sets):
        fit, gain = time_leadbp(dataset, options.jobs)
        peer = time_tomotopy(dataset, options.jobs)
        first, command = time_command(dataset, options.jobs)
        figures = {
            "tomotopy's training, s": peer,
            "LeadBP's fit, s": fit,
            "tomotopy over the fit": peer / fit,
            "whole command, s": command.seconds,
            "tomotopy over the command": peer / command.seconds,
            "first command, s": first.seconds,
            "rounds on one core over all": gain,
            "command's peak memory, MB": command.peak_mb,
        }
        columns |= {"figure": list(figures), dataset.name: list(figures.values())}
    show(f"On {options.jobs} cores", pl.DataFrame(columns), 2)


if __name__ == "__main__":
    main()
