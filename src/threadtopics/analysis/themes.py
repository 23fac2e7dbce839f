"""Group topics into broad themes: those that share conversations, or failing that words."""

import operator
from collections.abc import Iterable
from functools import reduce
from typing import NamedTuple

import numpy as np
import polars as pl

from threadtopics.analysis.shares.cells import runs_of
from threadtopics.analysis.top_words import top_word_ids

EVIDENCE = ("thread", "topic", "own_topic")
# Topics join if they meet this many times as often as chance would have it. At the usual 1,
# related subjects such as beer and coffee become one theme.
_RESOLUTION = 1.5
# How much shared words count beside each of the two kinds of evidence from threads.
_WORD_WEIGHT = 0.2
# Unrelated topics share about a twentieth of their words, and parts of one subject over a fifth.
_LEAST_OVERLAP = 0.15
# How many standard errors above chance the number of shared threads must lie.
_LEAST_ERRORS = 3
_COMMONEST_WORDS = 5_000
_LEADING_WORDS = 10
_MESSAGES_AT_A_TIME = 500_000


class _Meetings(NamedTuple):
    """Sums over threads. Two topics meet when one thread has messages of both, and when a message
    of one would go to the other by its own words, which is much the commoner.
    """

    n_threads: int
    # The number of messages of each topic.
    sizes: np.ndarray
    # Topics by topics: the weight of each kind of meeting, and the threads that hold both.
    by_topic: np.ndarray
    by_own_topic: np.ndarray
    threads: np.ndarray

    def plus(self, other: "_Meetings") -> "_Meetings":
        return _Meetings(*map(operator.add, self, other))


def find_themes(
    structure: Iterable[pl.DataFrame],
    ids: np.ndarray,
    topic_word: np.ndarray,
    n_themes: int | None = None,
) -> dict[int, int]:
    """The theme of each of the rising topic `ids`, numbered from 0 with the largest first.

    `structure` is `StoredRun.scan_structure` in batches. Without `n_themes`, the data decides.
    """
    labels = pl.concat(batch.select(EVIDENCE).drop_nulls("topic") for batch in structure)
    n_parts = 1 + labels.height // _MESSAGES_AT_A_TIME
    parts = (labels.filter(pl.col("thread") % n_parts == part) for part in range(n_parts))
    met = reduce(_Meetings.plus, (_meetings(part, ids) for part in parts))
    links, sizes = _topic_links(met, topic_word), met.sizes
    # By size, and not by a topic's links: one that keeps to itself must not join on a few.
    chance = np.outer(sizes + 1, sizes + 1) / (sizes + 1).sum() ** 2
    # Links are shares of all links, so where no topics are related, stray ones look strong.
    trusted = links * (_share_words(topic_word) | _share_threads(met))
    if n_themes is None:
        theme = _communities(trusted - _RESOLUTION * chance)
    else:
        theme = _so_many_communities(trusted, links, chance, n_themes)
    if n_themes is None and not theme.any():
        theme = np.arange(ids.size)  # One theme of everything would say nothing.
    rank = np.argsort(np.argsort(-np.bincount(theme, sizes), kind="stable"))
    return dict(zip(ids.tolist(), rank[theme].tolist(), strict=True))


def _meetings(labels: pl.DataFrame, ids: np.ndarray) -> _Meetings:
    given = thread, topic, messages = _by_thread(labels, "topic", ids)
    starts, n_topics = runs_of(thread)
    # A thread's pairs together weigh the root of its size, so that no giant thread decides.
    weight = messages * np.repeat(np.add.reduceat(messages, starts) ** -1.5, n_topics)

    def pairs_with(others: tuple[np.ndarray, ...]) -> tuple[np.ndarray, np.ndarray]:
        """For each pair in a thread, its place in a table of topics by topics, and its weight."""
        their_thread, other, their_messages = others
        first = their_thread.searchsorted(thread)
        n = their_thread.searchsorted(thread, "right") - first
        theirs = np.arange(n.sum()) + np.repeat(first - (n.cumsum() - n), n)
        place = np.repeat(topic * ids.size, n) + other[theirs]
        return place, np.repeat(weight, n) * their_messages[theirs]

    def table(place: np.ndarray, weight: np.ndarray | None = None) -> np.ndarray:
        return np.bincount(place, weight, ids.size**2).reshape(ids.size, -1)

    by_own_topic = table(*pairs_with(_by_thread(labels, "own_topic", ids)))
    pairs, sizes = pairs_with(given), np.bincount(topic, messages, ids.size).astype(np.int64)
    return _Meetings(starts.size, sizes, table(*pairs), by_own_topic, table(pairs[0]))


def _by_thread(labels: pl.DataFrame, column: str, ids: np.ndarray) -> tuple[np.ndarray, ...]:
    """The rising threads, each with the place in `ids` and the messages of one of its topics."""
    known = labels.select("thread", column).drop_nulls()
    thread, topic = (each.to_numpy().astype(np.int64) for each in known)
    pairs, messages = np.unique(thread << 32 | topic, return_counts=True)
    return pairs >> 32, ids.searchsorted(pairs & 2**32 - 1), messages


def _topic_links(met: _Meetings, topic_word: np.ndarray) -> np.ndarray:
    """Topics by topics: how strongly each two belong together. Symmetric, and 0 on the diagonal."""
    weights = topic_word[:, :_COMMONEST_WORDS].astype(np.float64)
    shares = weights / np.maximum(weights.sum(axis=0), 1e-9) ** 0.75
    in_threads = _as_links(met.by_topic) + _as_links(met.by_own_topic)
    return _as_links(in_threads + _WORD_WEIGHT * _as_links(shares @ shares.T)).round(12)


def broad_word_ids(topic_word: np.ndarray, places: np.ndarray, counts: np.ndarray) -> np.ndarray:
    """The words that many of the topics at `places` use, and few other topics."""
    weights = topic_word[:, :_COMMONEST_WORDS]
    ours = weights[places]
    breadth = np.sqrt(ours).sum(axis=0) * ours.sum(axis=0) / np.maximum(weights.sum(axis=0), 1e-9)
    return top_word_ids(breadth[None] ** 2, counts[: breadth.size], _LEADING_WORDS)[0]


def _share_words(topic_word: np.ndarray) -> np.ndarray:
    """Whether each two topics' words overlap enough, by the Bhattacharyya coefficient."""
    weights = topic_word[:, :_COMMONEST_WORDS].astype(np.float64)
    roots = np.sqrt(weights / np.maximum(weights.sum(axis=1, keepdims=True), 1e-9))
    return roots @ roots.T >= _LEAST_OVERLAP


def _share_threads(met: _Meetings) -> np.ndarray:
    """Whether clearly more threads hold both of two topics than would if they were independent."""
    both = met.threads
    expected = np.outer(both.diagonal(), both.diagonal()) / max(met.n_threads, 1)
    # The root of a count has a standard error of a half.
    return np.sqrt(both) - np.sqrt(expected) > _LEAST_ERRORS / 2


def _as_links(meetings: np.ndarray) -> np.ndarray:
    links = meetings + meetings.T
    np.fill_diagonal(links, 0)
    return links / (links.sum() or 1)


def _communities(gains: np.ndarray) -> np.ndarray:
    """Move single topics, and then whole groups, until the modularity stops rising.

    `gains` is what putting each two topics together adds to it.
    """
    group = np.arange(len(gains))
    while True:
        group = _moved(gains, group)
        joined = _moved(_between(gains, group), np.arange(group.max() + 1))
        if joined.max() == group.max():
            return group
        group = joined[group]


def _so_many_communities(
    trusted: np.ndarray, links: np.ndarray, chance: np.ndarray, n: int
) -> np.ndarray:
    """Too many at a finer resolution, and then the closest joined, on however little evidence."""
    finer = (_communities(trusted - _RESOLUTION * 1.5**step * chance) for step in range(12))
    group = next((found for found in finer if found.max() + 1 >= n), np.arange(len(links)))
    while group.max() + 1 > n:
        lift = _between(links, group) / _between(chance, group)
        np.fill_diagonal(lift, -1)
        first, second = divmod(int(lift.argmax()), len(lift))
        group = np.unique(np.where(group == second, first, group), return_inverse=True)[1]
    return group


def _moved(gains: np.ndarray, group: np.ndarray) -> np.ndarray:
    """Each node goes to its best group, which may be an empty one, until none moves."""
    gains, group, has_moved = gains - np.diag(gains.diagonal()), group.copy(), True
    while has_moved:
        has_moved = False
        for node, row in enumerate(gains):
            by_group = np.bincount(group, row, len(gains))
            if by_group.max() > by_group[group[node]] + 1e-12:
                group[node], has_moved = by_group.argmax(), True
    return np.unique(group, return_inverse=True)[1]


def _between(table: np.ndarray, group: np.ndarray) -> np.ndarray:
    """The table's rows and columns summed by group."""
    order = np.argsort(group, kind="stable")
    starts = np.searchsorted(group[order], np.arange(group.max() + 1))
    return np.add.reduceat(np.add.reduceat(table[order], starts)[:, order], starts, axis=1)
