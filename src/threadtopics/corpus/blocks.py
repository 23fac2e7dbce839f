"""A corpus in blocks of whole threads, and the rounds that a model runs over them."""

from bisect import bisect_left
from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from typing import Any

import numpy as np

from threadtopics.compiled import kernel
from threadtopics.corpus.corpus import Corpus, join_corpora
from threadtopics.parallel import ordered_map

Arrays = dict[str, np.ndarray]


@dataclass(frozen=True)
class Rows:
    """A block's part of a table of counts: `values[i]` adds to row `index[i]`, each row once."""

    index: np.ndarray
    values: np.ndarray
    n_rows: int

    def add_to(self, table: np.ndarray) -> None:
        """Indexing with numpy would copy the rows twice, and hold up the other threads."""
        fits = self.values.shape == (self.index.size, table.shape[1])
        if not fits or ((self.index < 0) | (self.index >= len(table))).any():
            raise ValueError("these rows do not belong to the table")
        _add_rows(table, self.index, np.require(self.values, requirements=["C", "W"]))


@kernel
def _add_rows(table: np.ndarray, index: np.ndarray, values: np.ndarray) -> None:
    for place in range(index.size):
        row, added = table[index[place]], values[place]
        for column in range(row.size):
            row[column] += added[column]


Counts = dict[str, np.ndarray | Rows]
# (block, its state, what all blocks share) -> (its new state, counts). It is a module-level
# function and changes none of its arguments, so it can run again, or on another machine.
Step = Callable[[Corpus, Arrays, Any], tuple[Arrays, Counts]]
# The part of a state that a step could compute again. It is lost when the state goes to disk.
AT_HAND = "at_hand"


class Blocks:
    """Blocks in memory. Subclasses keep them on disk or on a cluster, and can resume.

    A fit is resumed by running it again: `round` and `remember` then return stored results.
    So a model makes the same calls in the same order for the same data and seed.
    """

    def __init__(self, parts: Sequence[Corpus], jobs: int = 1) -> None:
        self.parts = parts
        self.jobs = jobs
        self.n_words = parts[0].n_words
        self.n_messages = self.n_threads = self.n_tokens = 0
        self.word_counts = np.zeros(self.n_words, np.int64)
        self._tokens_before = []
        for part in parts:
            self._tokens_before.append(self.n_tokens)
            self.n_messages += part.n_messages
            self.n_threads += part.n_threads
            self.n_tokens += part.n_tokens
            self.word_counts += np.bincount(part.word_ids, minlength=self.n_words)
        self._states: list[Arrays] = [{} for _ in range(len(parts))]
        # Its threads start with the first round, and end when the blocks are let go.
        self._pool = ThreadPoolExecutor(jobs)

    @staticmethod
    def cut(corpus: Corpus, jobs: int = 1) -> "Blocks":
        """Cut a corpus that is in memory."""
        return Blocks(list(corpus.batches(block_messages(corpus.n_messages))), jobs)

    def whole(self) -> Corpus:
        """All blocks as one corpus in memory."""
        return join_corpora(list(self.parts))

    def sample(self, tokens: int) -> Corpus:
        return first_threads(self.parts, tokens)

    def remember(self, compute: Callable[[], Arrays]) -> Arrays:
        """The result of a costly stage, which a resumed fit need not compute again."""
        return compute()

    def round(
        self,
        step: Step,
        shared: Any,
        advance: Callable[[float], None] = lambda share: None,
        tokens: int | None = None,
    ) -> Arrays:
        """Run `step` on every block, or on the first that reach `tokens`, and sum its counts.

        They are summed in block order. A block's state is empty unless it was in the last round.
        `advance` gets the share of the round just finished.
        """

        def run(index: int) -> Counts:
            self._states[index], counts = step(self.parts[index], self._states[index], shared)
            return counts

        n_blocks = self._reaching(tokens)
        self._states[n_blocks:] = [{} for _ in self._states[n_blocks:]]
        results = ordered_map(run, range(n_blocks), self.jobs, pool=self._pool)
        return self._sum(results, n_blocks, advance)

    def _reaching(self, tokens: int | None) -> int:
        return bisect_left(self._tokens_before, tokens) if tokens else len(self.parts)

    def _sum(
        self, results: Iterable[Counts], n_blocks: int, advance: Callable[[float], None]
    ) -> Arrays:
        totals: Arrays = {}
        for counts in results:
            for name, part in counts.items():
                if isinstance(part, Rows):
                    if name not in totals:
                        shape = (part.n_rows, *part.values.shape[1:])
                        totals[name] = np.zeros(shape, part.values.dtype)
                    part.add_to(totals[name])
                elif name in totals:
                    totals[name] += part
                else:
                    totals[name] = np.array(part)
            advance(1 / n_blocks)
        return totals


def first_threads(parts: Iterable[Corpus], tokens: int) -> Corpus:
    """The first threads that reach this many tokens. Their order is a hash, so they are fair."""
    taken = []
    for part in parts:
        reached = int(np.searchsorted(part.offsets[part.thread_starts], tokens))
        taken.append(part if reached >= part.n_threads else part.threads(0, max(reached, 1)))
        tokens -= part.n_tokens
        if tokens <= 0:
            break
    return join_corpora(taken)


def block_messages(n_messages: int) -> int:
    """Messages in a block: enough blocks to share among cores, each small enough for memory."""
    return int(np.clip(-(-n_messages // 4), 2_000, 50_000))
