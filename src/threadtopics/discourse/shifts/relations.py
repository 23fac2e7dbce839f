"""How a reply relates to its ancestors and its thread."""

import math
from functools import reduce

import numpy as np

from threadtopics.compiled import inline_kernel, vector_kernel
from threadtopics.corpus.corpus import Corpus
from threadtopics.discourse.logistic import Features
from threadtopics.discourse.roles.classifier import ROLES, role_chances
from threadtopics.row_maths import row_maxima, row_products, softmax
from threadtopics.sparse import sum_rows

# What an ancestor or a descendant counts for, with each further step away.
_DECAY = 0.6
_DEEPEST = 10
# The sums for a whole block would need new memory, and getting it holds up the other threads.
_MESSAGES_AT_A_TIME = 4_000
# About how common each role is.
_USUAL_ROLES = np.array([0.13, 0.42, 0.08, 0.15, 0.22], np.float32)


def sum_relatives(
    corpus: Corpus, rows: np.ndarray, decay: float = _DECAY
) -> tuple[np.ndarray, np.ndarray]:
    """For each message, the decayed sums of the rows of its ancestors and of its descendants.

    Replies count by one over the root of their number, so that a crowd does not drown the post.
    """
    if len(rows) != corpus.n_messages:
        raise ValueError("each message needs a row")
    rows = np.ascontiguousarray(rows, np.float32)
    replies = np.bincount(corpus.parent + 1, minlength=corpus.n_messages + 1)[1:]
    voice = (1 / np.sqrt(np.maximum(replies, 1))).astype(np.float32)
    above, below = np.zeros((2, *rows.shape), np.float32)
    _sum_relatives(corpus.parent, rows, voice, np.float32(decay), above, below)
    return above, below


def sum_by_thread(corpus: Corpus, rows: np.ndarray) -> np.ndarray:
    every = np.arange(corpus.n_messages)
    return sum_rows(rows, every, np.ones_like(every), corpus.thread_starts)


def blend(corpus: Corpus, rows: np.ndarray, decay: float) -> np.ndarray:
    """Each message's row, plus a part of those up and down its tree."""
    blended, below = sum_relatives(corpus, rows, decay)
    blended += below
    blended *= np.float32(decay)
    blended += rows
    return blended


def vector_features(corpus: Corpus, vectors: np.ndarray, substance: np.ndarray) -> Features:
    """What is known of a reply before any topic is. A root's values mean nothing."""
    parent, first = corpus.parent, 0
    cosines, depth = np.zeros((4, corpus.n_messages), np.float32), np.zeros_like(parent)
    for batch in corpus.batches(_MESSAGES_AT_A_TIME):
        rows = slice(first, first := first + batch.n_messages)
        cosines[:, rows], depth[rows] = _nearness(batch, vectors[rows] * substance[rows, None])
    near = dict(zip(("parent", "ancestors", "thread", "branch"), cosines, strict=True))
    return {
        "substance": substance,
        "parent_substance": substance[parent],
        "log_depth": np.log(depth.clip(1, _DEEPEST), dtype=np.float32),
        "parent_near_ancestors": near["ancestors"][parent],
        **{f"near_{name}": cosine for name, cosine in near.items()},
        "surely_near_thread": near["thread"] * substance,
    } | _role_features(corpus)


def _nearness(corpus: Corpus, weighted: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each reply's four cosines, and its depth."""
    above, below = sum_relatives(corpus, weighted)
    threads = sum_by_thread(corpus, weighted)
    cosines, depth = np.zeros((4, corpus.n_messages), np.float32), np.zeros_like(corpus.parent)
    _cosines(corpus.parent, corpus.thread_of, weighted, above, below, threads, cosines, depth)
    return cosines, depth


def _role_features(corpus: Corpus) -> Features:
    """A joke after a statement has often left the subject, and an agreement rarely.

    All are 0 for a message without a role, as in a language that has none.
    """
    chances = role_chances(corpus).astype(np.float32).T
    unusual = chances - _USUAL_ROLES[:, None] * chances.any(axis=0)
    own, parents = (
        dict(zip(ROLES, rows, strict=True)) for rows in (unusual, unusual[:, corpus.parent])
    )
    return (
        own
        | {f"parent_{role}": chance for role, chance in parents.items()}
        | {
            "both_banter": own["banters"] * parents["banters"],
            "answers": own["tells"] * parents["asks"],
            "same_role": reduce(np.add, (own[role] * parents[role] for role in ROLES)),
        }
    )


def topic_features(corpus: Corpus, evidence: np.ndarray, beliefs: np.ndarray) -> Features:
    """From each message's own log evidence and its final probabilities: messages by topics."""
    parent = corpus.parent
    evidence = evidence - row_maxima(evidence)
    above, _ = sum_relatives(corpus, evidence)
    own, threads = softmax(evidence), sum_by_thread(corpus, beliefs)
    threads /= threads.sum(axis=1, keepdims=True)
    for_ancestors = evidence[np.arange(parent.size), above.argmax(axis=1)]
    return {
        "log_topics": np.full(parent.size, np.log(beliefs.shape[1]), np.float32),
        # How much better the reply fits its own best topic than its ancestors' best.
        "gain": np.log1p(-for_ancestors),
        "agrees_with_ancestors": _agreement(own, softmax(above)),
        "agrees_with_parent": _agreement(own, own[parent]),
        "fits_parents_topic": _agreement(own, beliefs[parent]),
        "thread_focus": (threads**2).sum(axis=1)[corpus.thread_of],
    }


def _agreement(left: np.ndarray, right: np.ndarray) -> np.ndarray:
    """The log chance that a topic drawn from each is the same."""
    return np.log(row_products(left, right) + np.float32(0.01))


@vector_kernel
def _sum_relatives(
    parent: np.ndarray,
    rows: np.ndarray,
    voice: np.ndarray,
    decay: np.float32,
    above: np.ndarray,
    below: np.ndarray,
) -> None:
    for message in range(parent.size):
        source = parent[message]
        if source >= 0:
            for column in range(rows.shape[1]):
                above[message, column] = rows[source, column] + decay * above[source, column]
    for message in range(parent.size - 1, -1, -1):
        target = parent[message]
        if target >= 0:
            for column in range(rows.shape[1]):
                passed = rows[message, column] + decay * below[message, column]
                below[target, column] += voice[target] * passed


@vector_kernel
def _cosines(
    parent: np.ndarray,
    thread_of: np.ndarray,
    own: np.ndarray,
    above: np.ndarray,
    below: np.ndarray,
    threads: np.ndarray,
    cosines: np.ndarray,
    depth: np.ndarray,
) -> None:
    for message in range(parent.size):
        source = parent[message]
        if source >= 0:
            depth[message] = depth[source] + 1
            vector, ancestors = own[message], above[message]
            cosines[0, message] = _cosine(vector, own[source], vector, 0.0)
            cosines[1, message] = _cosine(vector, ancestors, vector, 0.0)
            cosines[2, message] = _cosine(vector, threads[thread_of[message]], vector, -1.0)
            cosines[3, message] = _cosine(ancestors, vector, below[message], _DECAY)


@inline_kernel
def _cosine(left: np.ndarray, right: np.ndarray, added: np.ndarray, times: float) -> float:
    """Of `left` with `right + times * added`; 0 if either is nothing."""
    product = left_square = right_square = np.float32(0)
    for axis in range(left.size):
        value = right[axis] + np.float32(times) * added[axis]
        product += left[axis] * value
        left_square += left[axis] * left[axis]
        right_square += value * value
    return float(product / math.sqrt(left_square * right_square + 1e-8))
