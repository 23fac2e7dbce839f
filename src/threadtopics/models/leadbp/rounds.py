"""One round of LeadBP on one block of threads."""

from typing import NamedTuple

import numpy as np

from threadtopics.models.blocks import Arrays, Counts, Rows
from threadtopics.models.leadbp import kernels
from threadtopics.models.leadbp.kernels import LEADER, Held, Words
from threadtopics.models.leadbp.pieces import Pieces, cut_pieces
from threadtopics.text.corpus import Corpus

TEMPER = 0.7
MIXTURE_PRIOR = 0.03
NOTHING_HELD = Held(np.zeros((2, 0), np.int16), np.zeros((2, 0), np.float32))


class Shared(NamedTuple):
    """All that a block needs to know of the model."""

    words: Words
    leader_scale: float
    piece_tokens: int


def fit_block(block: Corpus, state: Arrays, shared: Shared) -> tuple[Arrays, Counts]:
    words, n_topics = shared.words, shared.words.totals.size
    pieces = cut_pieces(block, shared.piece_tokens)
    weights = (1 / np.sqrt(pieces.counts))[pieces.token_entries]
    held = Held(state["topics"], state["shares"]) if state else NOTHING_HELD
    beliefs = weigh_evidence(block, pieces, weights, words, held)
    topics, roles = pass_beliefs(block, beliefs, shared.leader_scale, state)

    weights /= np.repeat(np.sqrt(block.copies, dtype=np.float32), block.lengths)
    word_weights = np.bincount(block.word_ids, weights, block.n_words)
    present = np.flatnonzero(word_weights)
    counts = np.zeros((present.size, n_topics), np.float32)
    new = Held(topics, np.zeros((2, block.n_tokens), np.float32))
    kernels.count_words(
        pieces, block.offsets, weights, words, held, _table(pieces, n_topics),
        np.empty(n_topics, np.float32), roles, new, np.cumsum(word_weights > 0) - 1, counts,
    )  # fmt: skip
    return {"topics": topics, "shares": new.shares, "leads": roles[LEADER]}, {
        "counts": Rows(present, counts, block.n_words),
        "word_weights": word_weights,
    }


def weigh_evidence(
    block: Corpus, pieces: Pieces, weights: np.ndarray, words: Words, held: Held
) -> np.ndarray:
    n_topics = words.totals.size
    evidence = np.zeros((block.n_messages, 2 * n_topics), np.float32)
    kernels.weigh_evidence(
        pieces, block.offsets, weights * np.float32(TEMPER), words, held, _table(pieces, n_topics),
        _table(pieces, 2 * n_topics), np.empty(n_topics, np.float32), evidence,
    )  # fmt: skip
    return evidence


def pass_beliefs(
    block: Corpus, beliefs: np.ndarray, leader_scale: float, state: Arrays
) -> tuple[np.ndarray, np.ndarray]:
    n_topics = beliefs.shape[1] // 2
    has_replies = np.diff(block.thread_starts) > 1
    mixture_of = (np.cumsum(has_replies) * has_replies)[block.thread_of]
    mixtures = np.full((has_replies.sum() + 1, n_topics), MIXTURE_PRIOR, np.float32)
    if state:
        cells = mixture_of * n_topics + state["topics"]
        np.add.at(mixtures.reshape(-1), cells.ravel(), state["leads"].ravel())
        mixtures[0] = 1
    mixtures /= mixtures.sum(axis=1, keepdims=True)
    kernels.pass_beliefs(
        block.parent, block.leader * np.float32(leader_scale), mixtures, mixture_of, beliefs,
        np.empty(n_topics, np.float32),
    )  # fmt: skip
    topics = np.empty((2, block.n_messages), np.int16)
    roles = np.empty((2, 2, block.n_messages), np.float32)
    kernels.keep_two(beliefs, topics, roles)
    return topics, roles


def _table(pieces: Pieces, width: int) -> np.ndarray:
    return np.empty((np.diff(pieces.entry_starts).max(initial=0), width), np.float32)
