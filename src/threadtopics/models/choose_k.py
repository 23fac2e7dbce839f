"""The number of topics, when the user gives none.

Threads are clustered into too many topics, which are merged step by step. At each step every
thread is predicted from the topics of all the others.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial

import numpy as np
from threadpoolctl import threadpool_limits

from threadtopics.corpus.blocks import Blocks
from threadtopics.models.leadbp.documents import cut_giant_threads
from threadtopics.models.leadbp.linear_algebra import Sparse, k_means, main_axes
from threadtopics.models.leadbp.start.clustering import Clustering
from threadtopics.models.leadbp.start.matrix import DocumentTerms, tabulate, take_sample
from threadtopics.models.leadbp.tuning import Tuning
from threadtopics.models.simd.lanes import padded_copy
from threadtopics.offsets import offsets_of
from threadtopics.row_maths import to_unit_rows

MOST_TOPICS = 120
# Prediction is nearly flat around its best, and fewer topics are easier to read.
ENOUGH_GAIN = 0.985

_SAMPLE_TOKENS = 250_000
# With fewer threads than this, parts of threads are held out instead.
_LEAST_DOCUMENTS = 30
_SHRINK = 1.25
_MOST_BY_RULE = 10
_AXES = 64
_TUNING = Tuning()


@dataclass(frozen=True)
class KChoice:
    n_topics: int
    # A clause for the user, to follow "Chose K topics: ".
    reason: str
    # Whether the messages showed no difference in subject, so that a rule of thumb decided.
    is_guess: bool = False


def choose_k(blocks: Blocks) -> KChoice:
    """The fewest topics that predict held-out threads nearly as well as any number does.

    It takes no seed. Prediction is so flat near its best that another start can move K by half,
    and fits that differ in their seed alone should be comparable.
    """
    sample = take_sample(blocks, _SAMPLE_TOKENS)
    cut = partial(cut_giant_threads, sample, trunk_tokens=_TUNING.trunk_tokens)
    matrix = tabulate(
        sample, cut, max(sample.n_tokens // (2 * _LEAST_DOCUMENTS), 100), _LEAST_DOCUMENTS
    )
    n_distinct = round(matrix.originality.sum())
    most = min(MOST_TOPICS, n_distinct // 2)
    with threadpool_limits(1, "blas"):
        gains = dict(_gains(matrix, most, blocks.jobs)) if most > 2 else {}
    if not gains or max(gains.values()) <= 0:
        reason = "a rule of thumb, as the messages share too few words to show how many they hold"
        return KChoice(int(np.clip(round(n_distinct**0.5), 1, _MOST_BY_RULE)), reason, True)
    best = max(gains, key=lambda n_topics: gains[n_topics])
    # Between the numbers that were tried, so that a hair's difference does not move K a whole step.
    tried = sorted(gains)
    numbers = np.arange(tried[0], best + 1)
    curve = np.interp(numbers, tried, [gains[n_topics] for n_topics in tried])
    chosen = int(numbers[(curve >= ENOUGH_GAIN * gains[best]).argmax()])
    reason = (
        f"of 2 to {most}, the fewest that predict held-out text "
        f"at least {ENOUGH_GAIN:.1%} as well as the best number ({best}) does"
    )
    return KChoice(chosen, reason)


def _gains(matrix: DocumentTerms, most: int, jobs: int) -> Iterator[tuple[int, float]]:
    """For falling numbers of topics, how much better than one topic they predict a word."""
    alone = Clustering(matrix, np.zeros(matrix.n_documents), 1, _TUNING).sweep(3)
    clustering = Clustering(matrix, _first_clusters(matrix, most, jobs), most, _TUNING)
    clustering.sweep(2)
    best = 0.0
    while True:
        gain = clustering.sweep(1) - alone
        yield clustering.n_clusters, gain
        best = max(best, gain)
        if clustering.n_clusters == 2 or 0 < gain < 0.9 * best:
            return
        clustering.merge(int(clustering.n_clusters / _SHRINK))


def _first_clusters(matrix: DocumentTerms, n_clusters: int, jobs: int) -> np.ndarray:
    """By k-means on the main axes of the tf-idf, in which long documents weigh more."""
    random, rows = np.random.default_rng(0), matrix.rows
    uses = np.bincount(matrix.words)
    idf = np.log((2 + matrix.n_documents) / (1 + uses))
    values = matrix.weights * idf[matrix.words]
    values *= (matrix.sizes**0.4 / np.sqrt(np.bincount(rows, values**2)))[rows]
    order, starts = np.argsort(matrix.words, kind="stable"), offsets_of(uses)
    by_word = Sparse(starts, rows[order], values[order], matrix.n_documents)
    axes, singular_values = main_axes([by_word], _AXES, random, jobs)
    points = to_unit_rows(padded_copy(axes * singular_values, np.float32))
    return k_means(points, np.sqrt(matrix.sizes) * matrix.originality, n_clusters, random)
