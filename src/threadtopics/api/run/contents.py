"""What a run holds: its topics, words and messages."""

from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any, NamedTuple, Self, cast

import numpy as np
import polars as pl

from threadtopics.api.results import RowCounts
from threadtopics.store.files.damage import damage_reported
from threadtopics.store.files.layout import MANIFEST
from threadtopics.store.stored_run import StoredRun


class ProbabilityBlock(NamedTuple):
    """Some whole threads: their `rows` in `run.messages`, and those rows of the probabilities."""

    rows: np.ndarray
    probabilities: np.ndarray


class Contents:
    def __init__(self, path: str | Path) -> None:
        self._stored = StoredRun(Path(path).expanduser())
        self._stored.check_files()
        self._folder = self._stored.path = self._stored.path.absolute()
        self._opened: tuple[Path, bytes] | None = self._version()
        self._write_page: Callable[[Any], object] | None = None

    @classmethod
    def _unfinished(cls, stored: StoredRun) -> Self:
        run = cls.__new__(cls)
        run._stored, run._folder = stored, Path(stored.path)
        run._opened = run._write_page = None
        return run

    @property
    def path(self) -> Path:
        """The run's folder."""
        write_page, self._write_page = self._write_page, None
        if write_page:
            self._opened_run()
            write_page(self)
        return self._folder

    @property
    def stored(self) -> StoredRun:
        """Internal: the folder as it is now, even if the command line has edited it since."""
        return self._opened_run()

    @property
    def topics(self) -> pl.DataFrame:
        """A row for each topic, with its id (`topic`), `name`, `messages`, `share` and `words`.

        `threads` counts the threads that it occurs in, and `largest_thread_share` is the share of
        its messages in the largest of them. `theme` is the id of its broader theme, and `code`
        is its code, if it came from a codebook.
        """
        return self.stored.topics

    @property
    def themes(self) -> pl.DataFrame:
        """A row for each `theme`, with the columns of `topics` and the ids of its `topics`."""
        run = self._opened_run()
        members = pl.Series(run.topic_map.themes.values(), dtype=pl.List(pl.Int32))
        return run.by_theme().topics.select("theme", pl.exclude("topic", "theme"), topics=members)

    @property
    def messages(self) -> pl.DataFrame:
        """Every message with its topic, in input order. It is read from disk at each use."""
        return self.scan_messages().collect()

    def scan_messages(self) -> pl.LazyFrame:
        """`messages`, for runs that are too large for memory.

        >>> run.scan_messages().filter(topic=2).head(3).collect().height
        3
        """
        return self._labelled.scan_messages()

    @property
    def vocabulary(self) -> list[str]:
        """The words that the model knows, in the order of the columns of `topic_word`."""
        return list(self.stored.vocabulary.words)

    @property
    def topic_word(self) -> np.ndarray:
        """Each word's probability in each topic, unsmoothed, with the rows of `topics`.

        A row sums to 1, or to 0 if its topic drew no word.
        """
        weights = self.stored.topic_word
        return weights / np.maximum(weights.sum(axis=1, keepdims=True), np.float32(1e-30))

    def probabilities(self) -> np.ndarray:
        """Each topic's probability for each message: the rows of `messages` by those of `topics`.

        A row sums to 1, and its largest value is the message's `probability`. A message without a
        topic has a row of NaN. For a large run, use `probability_blocks`.

        >>> run.probabilities().shape == (run.messages.height, run.topics.height)
        True
        """
        table = np.empty((self.ledger["messages"], self._labelled.topic_ids.size), np.float32)
        for rows, probabilities in self.probability_blocks():
            table[rows] = probabilities
        return table

    def probability_blocks(self) -> Iterator[ProbabilityBlock]:
        """`probabilities` in blocks of whole threads, so that memory holds one block at a time.

        >>> sum(np.nansum(block.probabilities, axis=0) for block in run.probability_blocks()).shape
        (6,)
        """
        from threadtopics.workflows.probabilities import probability_blocks

        return map(ProbabilityBlock._make, probability_blocks(self._labelled))

    @property
    def manifest(self) -> dict[str, Any]:
        """The content of manifest.json: the settings, input hashes, versions and edits."""
        return self.stored.manifest.to_json()

    @property
    def ledger(self) -> RowCounts:
        """What became of every row of the input."""
        return cast(RowCounts, self._labelled.manifest.ledger)

    def __fspath__(self) -> str:
        """So that a run will do wherever its folder does."""
        return str(self.path)

    @property
    def _labelled(self) -> StoredRun:
        """`stored`, for what needs only the labels and not a finished folder."""
        return self.stored if self._opened else self._stored

    def _opened_run(self) -> StoredRun:
        if not self._opened:
            self._stored.finish()
        if self._opened != (version := self._version()):
            self._stored, self._opened = StoredRun(self._folder), version
        return self._stored

    def _version(self) -> tuple[Path, bytes]:
        with damage_reported(self._folder / MANIFEST):
            return self._folder, (self._folder / MANIFEST).read_bytes()
