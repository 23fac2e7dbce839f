"""Count messages so that each message, each thread or each author counts once."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import reduce

import numpy as np
import polars as pl

from threadtopics.analysis.shares.intervals import Estimate, Tally
from threadtopics.errors import SettingError, option
from threadtopics.store.stored_run import StoredRun

WEIGHTS = ("message", "thread", "author")


@dataclass(frozen=True)
class Counted:
    """Messages by group and category."""

    messages: np.ndarray
    # By thread, and for author weights by author as well: one person writes in many threads.
    tallies: list[Tally]

    @property
    def threads(self) -> np.ndarray:
        return self.tallies[0].threads

    @property
    def has_intervals(self) -> np.ndarray:
        """For each group. The estimates decide it, so that no caller counts threads or authors."""
        return ~np.isnan(self.shares().low).all(axis=1)

    def shares(self) -> Estimate:
        return self._widest(lambda tally: tally.shares)

    def mixed_shares(self) -> Estimate:
        return self._widest(lambda tally: tally.mixed_shares)

    def differences(self, baseline: int) -> Estimate:
        return self._widest(lambda tally: tally.differences(baseline))

    def means(self, score: np.ndarray) -> Estimate:
        return self._widest(lambda tally: tally.means(score))

    def _widest(self, estimate: Callable[[Tally], Estimate]) -> Estimate:
        return reduce(Estimate.widened_to, map(estimate, self.tallies))


class Weighting:
    """Who wrote each message of a run, and where."""

    def __init__(self, run: StoredRun, weight: str) -> None:
        if weight not in WEIGHTS:
            raise SettingError(f"There is no weight '{weight}'; choose message, thread or author.")
        self._weight = weight
        self._thread = numbers(run, "thread")
        self._author = author_numbers(run) if weight == "author" else None

    def count(
        self,
        group: np.ndarray,
        category: np.ndarray,
        shape: tuple[int, int],
        rows: np.ndarray | slice = slice(None),
    ) -> Counted:
        """Count the messages at `rows`, but for those whose group or category is -1."""
        kept, units, sharers = self.select(group, category >= 0, rows)
        group, category = group[kept], category[kept]
        messages = np.bincount(group * np.int64(shape[1]) + category, minlength=np.prod(shape))
        tallies = [Tally(group, unit, category, shape, sharers) for unit in units]
        return Counted(messages.reshape(shape), tallies)

    def select(
        self, group: np.ndarray, wanted: np.ndarray | bool, rows: np.ndarray | slice
    ) -> tuple[np.ndarray, list[np.ndarray], np.ndarray | None]:
        """Which of `rows` count, their threads and perhaps authors, and their `Tally` sharers."""
        kept = (group >= 0) & wanted
        if self._author is not None:
            kept &= self._author[rows] >= 0
        units = [unit[rows][kept] for unit in (self._thread, self._author) if unit is not None]
        return kept, units, None if self._weight == "message" else _sharers(group[kept], units[-1])


def numbers(run: StoredRun, column: str) -> np.ndarray:
    """A column of the run's structure, with -1 for null."""
    return run.scan_structure().select(pl.col(column).fill_null(-1)).collect()[column].to_numpy()


def topic_places(run: StoredRun, column: str) -> np.ndarray:
    """For a column of topic ids, each one's place in `run.topic_ids`, or -1."""
    places = np.full(run.topic_ids[-1] + 2, -1, np.int32)
    places[run.topic_ids] = np.arange(run.topic_ids.size)
    return places[numbers(run, column)]


def has_authors(run: StoredRun) -> bool:
    messages = run.scan_messages()
    if "author" not in messages.collect_schema():
        return False
    return bool(messages.select(pl.col("author").count()).collect(engine="streaming").item())


def author_numbers(run: StoredRun) -> np.ndarray:
    """A number for each message's author, or -1."""
    if not has_authors(run):
        raise SettingError(
            "The messages have no authors, so they cannot be weighted by author; name that column "
            f"with {option('author')} when fitting."
        )
    author = pl.col("author")
    hashes = run.scan_messages().select(pl.when(author.is_not_null()).then(author.hash()))
    ranks = hashes.collect(engine="streaming").to_series().rank("dense")
    return (ranks.cast(pl.Int32) - 1).fill_null(-1).to_numpy()


def _sharers(group: np.ndarray, unit: np.ndarray) -> np.ndarray:
    """For each message, how many its thread or author has in its group."""
    key = group * np.int64(unit.max(initial=0) + 1) + unit
    return pl.DataFrame({"key": key}).select(pl.len().over("key")).to_series().to_numpy()
