"""Count messages so that each message, each thread or each author counts once."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import reduce

import numpy as np
import polars as pl

from threadtopics.analysis.shares.cells import sharers_of
from threadtopics.analysis.shares.intervals import Estimate, Tally
from threadtopics.errors import SettingError, option
from threadtopics.store.stored_run import StoredRun

WEIGHTS = ("message", "thread", "author")


@dataclass(frozen=True)
class Counted:
    """Messages by group and category."""

    # By thread, and for author weights by author as well: one person writes in many threads.
    tallies: list[Tally]

    @property
    def messages(self) -> np.ndarray:
        return self.tallies[0].messages

    @property
    def share(self) -> np.ndarray:
        """The values of `shares`, without the work of their intervals."""
        return self.tallies[0].share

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
        return self.differences_from([baseline])[0]

    def differences_from(self, baselines: Sequence[int]) -> list[Estimate]:
        by_tally = (tally.differences_from(baselines) for tally in self.tallies)
        return [reduce(Estimate.widened_to, each) for each in zip(*by_tally, strict=True)]

    def means(self, score: np.ndarray) -> Estimate:
        return self._widest(lambda tally: tally.means(score))

    def _widest(self, estimate: Callable[[Tally], Estimate]) -> Estimate:
        return reduce(Estimate.widened_to, map(estimate, self.tallies))


class Weighting:
    """Who wrote each message of a run, and where."""

    def __init__(self, run: StoredRun, weight: str, thread: np.ndarray | None = None) -> None:
        """`thread` is the run's column, if it has been read already."""
        if weight not in WEIGHTS:
            raise SettingError(f"There is no weight '{weight}'; choose message, thread or author.")
        self._weight = weight
        self._thread = numbers(run, "thread") if thread is None else thread
        self._author = author_numbers(run) if weight == "author" else None

    def count(
        self,
        group: np.ndarray,
        category: np.ndarray,
        shape: tuple[int, int],
        rows: np.ndarray | slice = slice(None),
    ) -> Counted:
        """Count the messages at `rows`, but for those whose group or category is -1."""
        thread = self._thread[rows]
        if self._author is None:
            return Counted([Tally(group, thread, category, shape, once=self._weight == "thread")])
        author = self._author[rows]
        group = np.where((author < 0) | (category < 0), -1, group)
        by_thread = Tally(group, thread, category, shape, sharers_of(group, author))
        return Counted([by_thread, Tally(group, author, category, shape, once=True)])

    def select(
        self, group: np.ndarray, wanted: np.ndarray | bool, rows: np.ndarray | slice
    ) -> tuple[np.ndarray, list[np.ndarray], np.ndarray | None]:
        """Which of `rows` count, their threads and perhaps authors, and their `Tally` sharers."""
        kept = (group >= 0) & wanted
        if self._author is not None:
            kept &= self._author[rows] >= 0
        units = [unit[rows][kept] for unit in (self._thread, self._author) if unit is not None]
        return (
            kept,
            units,
            None if self._weight == "message" else sharers_of(group[kept], units[-1]),
        )


def weightings_of(run: StoredRun) -> dict[str, Weighting]:
    """By weight, all that the run allows."""
    thread, weights = numbers(run, "thread"), WEIGHTS if has_authors(run) else WEIGHTS[:2]
    return {weight: Weighting(run, weight, thread) for weight in weights}


def numbers(run: StoredRun, column: str, dtype: type[pl.DataType] = pl.Int32) -> np.ndarray:
    """A column of the run's structure, with -1 for null."""
    return array_of(run.scan_structure().select(pl.col(column).cast(dtype).fill_null(-1)))


def array_of(column: pl.LazyFrame) -> np.ndarray:
    return column.collect(engine="streaming").to_series().to_numpy()


def topic_places(run: StoredRun, column: str) -> np.ndarray:
    """For a column of topic ids, each one's place in `run.topic_ids`, or -1."""
    return places_by_id(run).astype(np.int32)[numbers(run.by_topic(), column, pl.Int16)]


def places_by_id(run: StoredRun) -> np.ndarray:
    """For each id of `run.by_topic()`, and for -1, the place in `run.topic_ids`, or -1."""
    topics = run.by_topic().topics
    places = np.full(run.by_topic().topic_ids[-1] + 2, -1, np.int16)
    places[topics["topic"].to_numpy()] = run.topic_ids.searchsorted(topics[run.level].to_numpy())
    return places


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
    return distinct_numbers(run.scan_messages().select(value="author"))


def distinct_numbers(values: pl.LazyFrame) -> np.ndarray:
    """For a column `value`, numbers from 0 that are equal where the values are. Null is -1."""
    # In the order of the hashes, which unlike that of the rows is always the same.
    value = pl.col("value")
    hashes = values.select(pl.when(value.is_not_null()).then(value.hash()))
    ranks = hashes.drop_nulls().unique().sort("value").with_row_index().collect(engine="streaming")
    ranked = hashes.join(ranks.lazy(), "value", "left", maintain_order="left")
    return array_of(ranked.select(pl.col("index").cast(pl.Int32).fill_null(-1)))
