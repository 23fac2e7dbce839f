"""The blocks of an updated run, from the earlier run's and those of the threads just read."""

from collections.abc import Callable
from dataclasses import replace
from functools import lru_cache
from pathlib import Path

import numpy as np

from threadtopics.corpus.corpus import Corpus, join_corpora
from threadtopics.offsets import offsets_of
from threadtopics.parallel import ordered_map
from threadtopics.pipeline.linking import block_cuts
from threadtopics.progress import progress
from threadtopics.store.block_files import (
    BlockFiles,
    block_path,
    load_block,
    load_block_column,
    save_block,
)
from threadtopics.threads.forest import Forest


def weave(
    forest: Forest,
    sources: list[tuple[Path, np.ndarray]],
    adapt: Callable[[Corpus], Corpus],
    folder: Path,
    jobs: int,
) -> BlockFiles:
    """Write the blocks of `forest`, with each message as the last source that has it gives it.

    A source is a block's file, and the row here of each row that it names. `adapt` gives a block
    the vocabulary and the further arrays of the whole.
    """
    source_of, place_of = np.zeros((2, forest.row.size), np.int32)
    for index, (path, row_here) in enumerate(sources):
        rows = row_here[load_block_column(path, "rows")]
        source_of[rows], place_of[rows] = index, np.arange(rows.size)

    # All have their threads in the order of one hash, so a block draws on only a few.
    @lru_cache(maxsize=6)
    def source(index: int) -> Corpus:
        return adapt(load_block(sources[index][0]))

    cuts = block_cuts(forest)

    def with_sources(index: int) -> tuple[int, dict[int, Corpus]]:
        first, stop = forest.thread_starts[cuts[index : index + 2]]
        return index, {i: source(i) for i in np.unique(source_of[forest.row[first:stop]])}

    def write(drawn: tuple[int, dict[int, Corpus]]) -> None:
        index, blocks = drawn
        starts = forest.thread_starts[cuts[index] : cuts[index + 1] + 1]
        span = slice(starts[0], starts[-1])
        rows, parent = forest.row[span], np.maximum(forest.parent[span] - starts[0], -1)
        origin = source_of[rows]
        parts = [_taken(each, place_of[rows[origin == i]]) for i, each in blocks.items()]
        block = _taken(join_corpora(parts), np.argsort(np.argsort(origin, kind="stable")))
        leader = np.where(parent < 0, 1, block.leader)
        block = replace(block, thread_starts=starts - starts[0], parent=parent, leader=leader)
        save_block(block_path(folder, index), block, rows.astype(np.int32), forest.depth[span])

    with progress("Joining the corpus", cuts.size - 1) as advance:
        for _ in ordered_map(write, map(with_sources, range(cuts.size - 1)), jobs):
            advance(1)
    return BlockFiles(folder, cuts.size - 1)


def _taken(corpus: Corpus, messages: np.ndarray) -> Corpus:
    """These messages in this order, without their links."""
    lengths = corpus.lengths[messages]
    offsets = offsets_of(lengths)
    tokens = np.repeat(corpus.offsets[messages] - offsets[:-1], lengths) + np.arange(offsets[-1])
    return Corpus(
        np.array([0, messages.size]),
        np.full(messages.size, -1),
        offsets,
        corpus.word_ids[tokens],
        corpus.leader[messages],
        corpus.copies[messages],
        corpus.n_words,
        {name: array[messages] for name, array in corpus.further.items()},
    )
