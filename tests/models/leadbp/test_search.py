import numpy as np
import pytest

from tests.models.planted import matched_share, planted_corpus
from threadtopics.models.leadbp.linear_algebra import Sparse, main_axes
from threadtopics.models.leadbp.start.clustering import Clustering
from threadtopics.models.leadbp.start.matrix import tabulate
from threadtopics.models.leadbp.tuning import Tuning

CORPUS, TRUTH = planted_corpus(4, shift=0)
MATRIX = tabulate(CORPUS, lambda size: CORPUS.thread_of, 0, 4)
THREAD_TRUTH = TRUTH[CORPUS.thread_starts[:-1]]


def test_the_main_axes_are_those_of_an_exact_svd():
    dense = np.zeros((MATRIX.n_documents, MATRIX.n_words))
    dense[MATRIX.rows, MATRIX.words] = MATRIX.weights
    _, values, right = np.linalg.svd(dense, full_matrices=False)
    sparse = Sparse(MATRIX.starts, MATRIX.words, MATRIX.weights, MATRIX.n_words)
    axes, found = main_axes([sparse], 3, np.random.default_rng(0))
    np.testing.assert_allclose(found[::-1], values[1:4], rtol=0.01)
    np.testing.assert_allclose(axes @ axes.T, right[1:4].T @ right[1:4], atol=0.005)


def test_unused_columns_lie_on_no_axis_and_change_none():
    narrow = Sparse(MATRIX.starts, MATRIX.words, MATRIX.weights, MATRIX.n_words)
    wide = narrow._replace(columns=3 * narrow.columns, n_columns=3 * narrow.n_columns)
    (axes, _), (spread, _) = (main_axes([m], 3, np.random.default_rng(0)) for m in (narrow, wide))
    assert not spread[np.arange(len(spread)) % 3 > 0].any()
    np.testing.assert_allclose(spread[::3] @ spread[::3].T, axes @ axes.T, atol=0.005)


def test_a_sweep_matches_plain_python():
    clusters = np.random.default_rng(0).integers(18, size=MATRIX.n_documents)
    clustering = Clustering(MATRIX, clusters, 18, Tuning())
    votes = MATRIX.n_messages**0.3 * MATRIX.sizes.sum() / (MATRIX.n_messages**0.3 @ MATRIX.sizes)
    held = np.zeros((MATRIX.n_documents, MATRIX.n_words))
    held[MATRIX.rows, MATRIX.words] = MATRIX.weights
    weights, held = held, held * votes[:, None] / 2
    odds = 3.6 * MATRIX.sizes.mean() / (MATRIX.sizes.mean() + 6)
    background = odds * (held.sum(axis=0) + 1e-3) / (held.sum(axis=0) + 1e-3).sum()
    prior = np.log(np.bincount(clusters, minlength=18) + 1)
    for document in range(MATRIX.n_documents):
        held[document] = 0
        chances = np.eye(18)[clusters].T @ held + 0.15
        chances /= chances.sum(axis=1, keepdims=True)
        if (clusters == clusters[document]).sum() > 1:
            clusters[document] = (prior + np.log(chances + background) @ weights[document]).argmax()
        chance = chances[clusters[document]]
        held[document] = votes[document] * weights[document] * chance / (chance + background)
    clustering.sweep(1)
    np.testing.assert_array_equal(clustering.clusters, clusters)
    np.testing.assert_allclose(clustering.counts, held.T @ np.eye(18)[clusters], atol=1e-3)


def test_merging_joins_the_parts_of_a_subject_and_keeps_their_counts():
    clustering = Clustering(
        MATRIX, THREAD_TRUTH * 3 + np.arange(MATRIX.n_documents) % 3, 12, Tuning()
    )
    before = clustering.counts.sum(axis=1)
    clustering.merge(4)
    assert matched_share(clustering.clusters, THREAD_TRUTH) == 1
    assert clustering.counts.sum(axis=1) == pytest.approx(before, rel=1e-5)
