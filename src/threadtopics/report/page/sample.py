"""The threads from which the page quotes: the first blocks, which are in hash order."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import polars as pl

from threadtopics.analysis.shares.weighting import numbers
from threadtopics.corpus.corpus import Corpus
from threadtopics.store.stored_run import StoredRun

_LEAST_MESSAGES, _MOST_MESSAGES = 20_000, 150_000
_THREADS_A_TOPIC = 100


@dataclass(frozen=True)
class LabelledBlock:
    """A block's messages with their rows and topics. A topic of -1 is none."""

    corpus: Corpus
    rows: np.ndarray
    topic: np.ndarray
    own_topic: np.ndarray
    # A random number for each message, fixed by its place in the block and so by its id's hash.
    lot: np.ndarray


class Sample:
    """`first` is enough blocks for most needs, and `rest()` reads on."""

    def __init__(self, run: StoredRun) -> None:
        self._blocks = run.blocks
        self._topic, self._own_topic = (numbers(run, n, pl.Int16) for n in ("topic", "own_topic"))
        self.first: list[LabelledBlock] = []
        self.messages = threads = 0
        for block in self.rest():
            self.first.append(block)
            self.messages += block.rows.size
            threads += block.corpus.n_threads
            is_varied = threads >= _THREADS_A_TOPIC * run.topics.height
            if self.messages >= (_LEAST_MESSAGES if is_varied else _MOST_MESSAGES):
                break

    def rest(self) -> Iterator[LabelledBlock]:
        for index in range(len(self.first), len(self._blocks)):
            rows = self._blocks.rows(index)
            lot = np.random.default_rng(index).random(rows.size)
            yield LabelledBlock(
                self._blocks[index], rows, self._topic[rows], self._own_topic[rows], lot
            )
