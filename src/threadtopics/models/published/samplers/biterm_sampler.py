"""The collapsed Gibbs sampler of BTM. Biterms are read off the messages, never stored."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from threadtopics.compiled import inline_kernel, kernel
from threadtopics.corpus.blocks import Arrays
from threadtopics.corpus.corpus import Corpus
from threadtopics.models.published.samplers.chain import Sampler
from threadtopics.models.simd.draws import stay_or_move, sweep_key, uniform, word_ahead
from threadtopics.models.simd.lanes import (
    LANES,
    filled,
    keep_loops_rolled,
    load32,
    padded_zeros,
    prefetch,
    replaced,
    store,
)


def count_biterms(lengths: np.ndarray, window: int) -> np.ndarray:
    """How many pairs of tokens, less than `window` apart, messages of these lengths hold."""
    reach = np.minimum(lengths, window - 1)
    return reach * lengths - reach * (reach + 1) // 2


class _BitermCounts(NamedTuple):
    n_topics: int
    topic_prior: float
    word_prior: np.float32
    word_mass: float
    word_topic: np.ndarray
    biterms: np.ndarray
    # The part of a topic's weight that does not depend on the words; 0 in the padding.
    factors: np.ndarray
    weights: np.ndarray


@dataclass(eq=False)
class BitermSampler(Sampler):
    corpus: Corpus
    n_topics: int
    topic_prior: float
    word_prior: float
    window: int

    def random_assignments(self, random: np.random.Generator) -> Arrays:
        n_biterms = count_biterms(self.corpus.lengths, self.window).sum()
        return {"topic": random.integers(self.n_topics, size=n_biterms, dtype=np.int16)}

    def count(self) -> None:
        corpus, n_topics = self.corpus, self.n_topics
        self._topics = _BitermCounts(
            n_topics,
            float(self.topic_prior),
            np.float32(self.word_prior),
            float(corpus.n_words * self.word_prior),
            padded_zeros(corpus.n_words, n_topics),
            np.zeros(n_topics, np.int64),
            padded_zeros(n_topics, dtype=np.float32),
            padded_zeros(n_topics, dtype=np.float32),
        )
        self.word_topic = self._topics.word_topic[:, :n_topics]
        self.biterms = self._topics.biterms
        self._visit(counting=True, key=0)

    def sweep(self, random: np.random.Generator) -> None:
        self._visit(counting=False, key=sweep_key(random))

    def _visit(self, counting: bool, key: int) -> None:
        corpus, topic = self.corpus, self.assignments["topic"]
        _visit(corpus.offsets, corpus.word_ids, self.window, topic, self._topics, counting, key)


@kernel
def _visit(
    offsets: np.ndarray,
    word_ids: np.ndarray,
    window: int,
    topic: np.ndarray,
    topics: _BitermCounts,
    counting: bool,
    key: int,
) -> None:
    """Add every biterm to the counts, or else draw its topic anew."""
    keep_loops_rolled()
    for k in range(topics.n_topics):
        topics.factors[k] = _factor(topics, topics.biterms[k])
    biterm = 0
    for message in range(offsets.size - 1):
        stop = offsets[message + 1]
        for left in range(offsets[message], stop):
            prefetch(topics.word_topic[word_ahead(word_ids, left)])
            for right in range(left + 1, min(left + window, stop)):
                first, second, old = word_ids[left], word_ids[right], np.int64(topic[biterm])
                if counting:
                    _add(topics, first, second, old, 1)
                else:
                    topic[biterm] = _redraw(topics, first, second, old, uniform(key, biterm))
                biterm += 1


@inline_kernel
def _factor(topics: _BitermCounts, biterms: int) -> np.float32:
    tokens = 2 * biterms + topics.word_mass
    return np.float32((biterms + topics.topic_prior) / (tokens * (tokens + 1)))


@inline_kernel
def _add(topics: _BitermCounts, first: int, second: int, topic: np.int64, change: int) -> None:
    topics.word_topic[first, topic] += change
    topics.word_topic[second, topic] += change
    topics.biterms[topic] += change
    topics.factors[topic] = _factor(topics, topics.biterms[topic])


@inline_kernel
def _redraw(topics: _BitermCounts, first: int, second: int, old: np.int64, draw: float) -> np.int64:
    """Draw a biterm's topic anew. It stays in the counts unless it moves, which most do not."""
    keep_loops_rolled()
    in_first, in_second = topics.word_topic[first], topics.word_topic[second]
    twice = np.int32(first == second)
    own = (
        _factor(topics, topics.biterms[old] - 1)
        * (np.float32(in_first[old] - 1 - twice) + topics.word_prior)
        * (np.float32(in_second[old] - 1) + topics.word_prior)
    )
    sums = filled(np.float32(0))
    for start in range(0, in_first.size, LANES):
        weights = (
            (load32(in_first, start) + topics.word_prior)
            * (load32(in_second, start) + (topics.word_prior + np.float32(twice)))
            * load32(topics.factors, start)
        )
        weights = replaced(weights, old - start, 0)
        store(topics.weights, start, weights)
        sums += weights
    new = stay_or_move(old, own, topics.weights, sums, topics.n_topics, draw)
    if new == old:
        return old
    _add(topics, first, second, old, -1)
    _add(topics, first, second, new, 1)
    return new
