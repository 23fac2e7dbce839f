"""The messages that most resemble one."""

from collections.abc import Callable
from functools import partial

import numpy as np

from threadtopics.corpus.corpus import Corpus
from threadtopics.progress import progress
from threadtopics.store.stored_run import StoredRun

MOST_ALIKE = 200
# In words. Without it, a message of one shared word would beat a sentence that shares three.
_PADDING = 4


def most_alike(run: StoredRun, row: int) -> np.ndarray:
    """Up to MOST_ALIKE rows, the most alike first. A message without known words has none."""
    blocks = run.blocks
    home = next(index for index in range(len(blocks)) if row in blocks.rows(index))
    likeness = _likeness_to(run, blocks[home], int(np.argmax(blocks.rows(home) == row)))
    best_rows, best = np.empty(0, np.int64), np.empty(0)
    with progress("Comparing messages", len(blocks)) as advance:
        for index, block in enumerate(blocks):
            rows, scores = blocks.rows(index), likeness(block)
            kept = (scores > 0) & (rows != row)
            best_rows, best = np.append(best_rows, rows[kept]), np.append(best, scores[kept])
            first = np.argsort(-best, kind="stable")[:MOST_ALIKE]
            best_rows, best = best_rows[first], best[first]
            advance(1)
    return best_rows


def _likeness_to(run: StoredRun, block: Corpus, message: int) -> Callable[[Corpus], np.ndarray]:
    """By the model's vectors if it has any. Else by shared words, the rarer counting for more."""
    from threadtopics.models.leadbp.model import LeadBP

    if isinstance(model := run.fitted.model, LeadBP):
        reader = model.parameters().reader
        vectors_of = partial(reader.embedding.of_messages, tuning=reader.tuning)
        if (vector := vectors_of(block)[message]).any():
            return lambda other: vectors_of(other) @ vector * _substance(other)
    counts = run.vocabulary.counts
    weights = np.log(counts.sum() / np.maximum(counts, 1)) ** 2
    words = block.word_ids[block.offsets[message] : block.offsets[message + 1]]
    shared = np.where(np.isin(np.arange(weights.size), words), weights, 0)
    return lambda other: _by_words(other, shared, weights) * _substance(other)


def _substance(block: Corpus) -> np.ndarray:
    return np.sqrt(block.lengths / (block.lengths + _PADDING))


def _by_words(block: Corpus, shared: np.ndarray, weights: np.ndarray) -> np.ndarray:
    size = block.n_messages
    message = block.message_of
    is_shared = shared[block.word_ids] > 0
    # A shared word counts once, however often it is repeated.
    pairs = np.unique(message[is_shared] * block.n_words + block.word_ids[is_shared])
    sharer, word = np.divmod(pairs, block.n_words)
    lengths = np.bincount(message, weights[block.word_ids], size)
    return np.bincount(sharer, shared[word], size) / np.sqrt(np.maximum(lengths, 1e-9))
