"""Which threads fit no topic. It is learned after the model, and suits any model.

A thread's score is the mean, over its words, of the root of the word's probability in the topic
that best suits the word's message, so a thread may mix known subjects. An unknown word counts 0.
The root stands between the probability itself, which a few common words would decide, and its
logarithm, which rare words would. With an encoder, the score is multiplied by how close the
thread's vectors lie to those of the fit.
"""

import math
from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from threadtopics.compiled import vector_kernel
from threadtopics.corpus.blocks import Arrays
from threadtopics.corpus.corpus import CENTRALITY, UNKNOWN_WORDS, Corpus
from threadtopics.models.leadbp.documents import pool_words

SAMPLE_TOKENS = 1_000_000

# The share of new threads on the fit's own subjects that may be marked.
_FALSE_ALARMS = 0.04
# A marked thread also scores less than this part of what is usual for its length.
_MOST_OF_USUAL = 0.6
# The share of the fit's own messages that may be marked.
_MOST_IN_FIT = 0.005
# A thread with no more words than this says too little to be marked.
_FEW_WORDS = 2
_LEAST_CENTRALITY = 0.1
_THREADS_A_LENGTH = 150
_ARRAYS = ("lengths", "thresholds", "most_unknown")


@dataclass(frozen=True, eq=False)
class UnlikeTest:
    topic_word: np.ndarray
    # Rising numbers of words in a thread, and the least score that passes at each.
    lengths: np.ndarray
    thresholds: np.ndarray
    # A thread without a known word is marked only if it is longer than any such in the fit.
    most_unknown: np.ndarray

    def marks(self, corpus: Corpus) -> np.ndarray:
        """Whether each thread fits no topic. That depends on the thread alone."""
        lengths = words_in_threads(corpus)
        too_low = self._scores(corpus) < self._threshold_at(lengths)
        return too_low & (_has_known_word(corpus) | (lengths > self.most_unknown))

    def arrays(self) -> Arrays:
        return {f"unlike.{name}": getattr(self, name) for name in _ARRAYS}

    @staticmethod
    def restore(topic_word: np.ndarray, arrays: Mapping[str, np.ndarray]) -> "UnlikeTest | None":
        if "unlike.lengths" not in arrays:
            return None
        test = UnlikeTest(topic_word, *(arrays[f"unlike.{name}"] for name in _ARRAYS))
        if test.lengths.shape != test.thresholds.shape:
            raise ValueError("the thresholds do not fit their lengths")
        return test

    def _threshold_at(self, lengths: np.ndarray) -> np.ndarray:
        # A score is a mean over words, so its spread falls with the root of their number.
        return np.interp(-(lengths.clip(1) ** -0.5), -(self.lengths**-0.5), self.thresholds)

    @cached_property
    def _by_word(self) -> tuple[np.ndarray, np.ndarray]:
        """Words by topics, and the factor that turns the root of a count into a probability's."""
        totals = self.topic_word.sum(axis=1, dtype=float).clip(1)
        return np.array(self.topic_word.T, np.float32, order="C"), (totals**-0.5).astype(np.float32)

    def _scores(self, corpus: Corpus, taken_off: np.ndarray | None = None) -> np.ndarray:
        """Each thread's score. For each token, `taken_off` lowers its word's counts."""
        counts, scales = self._by_word
        taken_off = np.zeros(corpus.n_tokens) if taken_off is None else taken_off
        if corpus.n_words != len(counts) or taken_off.size != corpus.n_tokens:
            raise ValueError("the threads have another vocabulary")
        best, by_topic = np.zeros(corpus.n_messages), np.empty_like(scales)
        taken_off = taken_off.astype(np.float32)
        _sum_roots(corpus.offsets, corpus.word_ids, taken_off, counts, scales, by_topic, best)
        sums = np.add.reduceat(best, corpus.thread_starts[:-1])
        return sums / words_in_threads(corpus).clip(1) * _centrality(corpus)


def learn_unlike_test(
    topic_word: np.ndarray, word_counts: np.ndarray, sample: Corpus
) -> UnlikeTest:
    """Set the thresholds by threads that the topics were fitted on, each judged as if it were new.

    `word_counts` has the uses of each word in all of those threads.
    """
    lengths, has_known = words_in_threads(sample), _has_known_word(sample)
    test = UnlikeTest(topic_word, np.ones(1), np.zeros(1), lengths[~has_known].max(initial=0))
    own = uses_in_own_thread(sample)
    # The topics hold only a part of a word's uses, where a model has a background.
    taken_off = own * (topic_word.sum(axis=0) / word_counts.clip(1))[sample.word_ids]
    # Without this thread, a word could have been too rare for the vocabulary.
    taken_off[word_counts[sample.word_ids] - own < word_counts.min()] = np.inf
    as_new = test._scores(sample, taken_off)

    judged = np.flatnonzero(lengths > _FEW_WORDS)
    by_length = judged[np.argsort(lengths[judged], kind="stable")]
    bands = np.array_split(by_length, np.clip(judged.size // _THREADS_A_LENGTH, 1, 8))
    found = {np.median(lengths[band]): _threshold(as_new[band]) for band in bands if band.size}
    test = replace(
        test, lengths=np.array([_FEW_WORDS, *found]), thresholds=np.array([0, *found.values()])
    )

    least = test._threshold_at(lengths) * has_known
    ratios = np.where(least > 0, test._scores(sample) / least.clip(1e-30), np.inf)
    worst_first = np.argsort(ratios)
    marked = np.cumsum(np.diff(sample.thread_starts)[worst_first])
    first_kept = worst_first[np.searchsorted(marked, _MOST_IN_FIT * sample.n_messages, "right")]
    return replace(test, thresholds=test.thresholds * min(0.999 * ratios[first_kept], 1))


def words_in_threads(corpus: Corpus) -> np.ndarray:
    """The number of words in each thread, known or not."""
    lengths = corpus.lengths + corpus.further.get(UNKNOWN_WORDS, 0)
    return np.add.reduceat(lengths, corpus.thread_starts[:-1])


def uses_in_own_thread(corpus: Corpus) -> np.ndarray:
    """For each token, how often its thread uses that word."""
    threads = pool_words(corpus, corpus.thread_of)
    firsts = np.repeat(threads.entry_starts[:-1], corpus.thread_lengths)
    entries = threads.token_entries + firsts
    return np.bincount(entries).take(entries)


def _has_known_word(corpus: Corpus) -> np.ndarray:
    return corpus.thread_lengths > 0


def _threshold(scores: np.ndarray) -> float:
    """A new score falls below the i-th of n with a chance of i / (n + 1). The 0th is taken as 0."""
    rising = np.append(0, np.sort(scores))
    rare = np.interp(_FALSE_ALARMS * rising.size, np.arange(rising.size), rising)
    return float(min(rare, _MOST_OF_USUAL * np.median(scores)))


def _centrality(corpus: Corpus) -> np.ndarray:
    """Each thread's mean, in which longer messages count more. It is 1 without an encoder."""
    if CENTRALITY not in corpus.further:
        return np.ones(corpus.n_threads)
    weights, firsts = corpus.lengths**0.5, corpus.thread_starts[:-1]
    sums = np.add.reduceat(weights * corpus.further[CENTRALITY], firsts)
    return (sums / np.add.reduceat(weights, firsts).clip(1)).clip(_LEAST_CENTRALITY)


@vector_kernel
def _sum_roots(
    starts: np.ndarray,
    word_ids: np.ndarray,
    taken_off: np.ndarray,
    counts: np.ndarray,
    scales: np.ndarray,
    sums: np.ndarray,
    best: np.ndarray,
) -> None:
    for message in range(best.size):
        for topic in range(sums.size):
            sums[topic] = 0
        for token in range(starts[message], starts[message + 1]):
            row, less = counts[word_ids[token]], taken_off[token]
            for topic in range(sums.size):
                sums[topic] += math.sqrt(max(row[topic] - less, np.float32(0)))
        for topic in range(sums.size):
            best[message] = max(best[message], sums[topic] * scales[topic])
