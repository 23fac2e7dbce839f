import numpy as np
import pytest

from tests.models.planted import matched_share, planted_corpus
from threadtopics.models.leadbp.axes import main_axes
from threadtopics.models.leadbp.clustering import Clustering
from threadtopics.models.leadbp.table import tabulate

CORPUS, TRUTH = planted_corpus(4, shift=0)
TABLE = tabulate(CORPUS, 4)
THREAD_TRUTH = TRUTH[CORPUS.thread_starts[:-1]]


def test_the_main_axes_are_those_of_an_exact_svd():
    table = np.zeros((TABLE.n_pieces, TABLE.n_words))
    table[TABLE.rows, TABLE.words] = TABLE.weights
    table *= np.log((2 + len(table)) / (1 + (table > 0).sum(axis=0)))
    table *= (TABLE.sizes**0.4 / np.linalg.norm(table, axis=1))[:, None]
    left, values, _ = np.linalg.svd(table, full_matrices=False)
    exact = (left * values)[:, 1:4]
    exact /= np.linalg.norm(exact, axis=1, keepdims=True)
    points = main_axes(TABLE, 4, np.random.default_rng(0))
    np.testing.assert_allclose(points @ points.T, exact @ exact.T, atol=0.02)


def test_a_sweep_matches_plain_python():
    clusters = np.random.default_rng(0).integers(18, size=TABLE.n_pieces)
    clustering = Clustering(TABLE, clusters, 18)
    votes = TABLE.n_messages**0.3 * TABLE.sizes.sum() / (TABLE.n_messages**0.3 @ TABLE.sizes)
    held = np.zeros((TABLE.n_pieces, TABLE.n_words))
    held[TABLE.rows, TABLE.words] = TABLE.weights
    weights, held = held, held * votes[:, None] / 2
    background = 3 * (held.sum(axis=0) + 1e-3) / (held.sum(axis=0) + 1e-3).sum()
    prior = np.log(np.bincount(clusters, minlength=18) + 1)
    for piece in range(TABLE.n_pieces):
        held[piece] = 0
        chances = np.eye(18)[clusters].T @ held + 0.07
        chances /= chances.sum(axis=1, keepdims=True)
        if (clusters == clusters[piece]).sum() > 1:
            clusters[piece] = (prior + np.log(chances + background) @ weights[piece]).argmax()
        chance = chances[clusters[piece]]
        held[piece] = votes[piece] * weights[piece] * chance / (chance + background)
    clustering.sweep(1)
    np.testing.assert_array_equal(clustering.clusters, clusters)
    np.testing.assert_allclose(clustering.counts, held.T @ np.eye(18)[clusters], atol=1e-3)


def test_merging_joins_the_parts_of_a_subject_and_keeps_their_counts():
    clustering = Clustering(TABLE, THREAD_TRUTH * 3 + np.arange(TABLE.n_pieces) % 3, 12)
    before = clustering.counts.sum(axis=1)
    clustering.merge(4)
    assert matched_share(clustering.clusters, THREAD_TRUTH) == 1
    assert clustering.counts.sum(axis=1) == pytest.approx(before, rel=1e-5)
