import tracemalloc

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from scipy.spatial.distance import cdist

from threadtopics.analysis.similarity import metrics
from threadtopics.analysis.similarity.similarity import (
    METRICS,
    ComparedTopics,
    nearest_topics,
    similarity_between,
    similarity_within,
)
from threadtopics.row_maths import to_unit_rows

N_WORDS = 20
VECTORS = to_unit_rows(np.random.default_rng(0).normal(size=(N_WORDS, 4)))
weights = arrays(
    np.float32,
    st.tuples(st.integers(1, 5), st.just(N_WORDS)),
    elements=st.sampled_from([0, 0, 2**-20, 1, 3, 1e6]),
)


def topics_of(table):
    return ComparedTopics(table, np.ones(N_WORDS), VECTORS)


@pytest.mark.parametrize("same", [True, False])
def test_metrics_match_scipy_over_several_chunks_of_words(same):
    random = np.random.default_rng(0)
    tables = random.gamma(0.1, 50, (2, 6, 5000)).round().astype(np.float32)
    first = tables[0]
    second = first if same else tables[1, :4]
    p, q = (table / table.sum(axis=1, keepdims=True, dtype=float) for table in (first, second))
    assert metrics.cosine(first, second) == pytest.approx(1 - cdist(p, q, "cosine"), abs=1e-9)
    divergence = cdist(p, q, "jensenshannon") ** 2 / np.log(2)
    assert metrics.jensen_shannon(first, second) == pytest.approx(1 - divergence, abs=1e-5)
    distance = cdist(np.sqrt(p), np.sqrt(q)) / np.sqrt(2)
    assert metrics.hellinger(first, second) == pytest.approx(1 - distance, abs=1e-6)


def test_wem_matches_its_formula():
    def distance(first, second):
        return 15 * np.mean([min(1 - a @ b for b in second) for a in first])

    topics = [VECTORS[:15], VECTORS[12:], VECTORS[3:5]]
    expected = [[(distance(a, b) + distance(b, a)) / 2 for b in topics] for a in topics]
    assert 15 * (1 - metrics.word_embedding(topics, topics)) == pytest.approx(
        np.array(expected), abs=1e-5
    )


@pytest.mark.parametrize("metric", METRICS)
@given(weights, weights)
def test_metrics_are_symmetric_and_bounded(metric, first, second):
    there = similarity_between(topics_of(first), topics_of(second), metric)
    back = similarity_between(topics_of(second), topics_of(first), metric)
    assert there == pytest.approx(back.T, abs=1e-5)
    assert (there <= 1).all()
    assert (there >= (-1 if METRICS[metric].needs_vectors else 0)).all()


@pytest.mark.parametrize("metric", METRICS)
@given(weights)
def test_a_topic_is_identical_to_its_double_unless_it_is_empty(metric, table):
    found = similarity_between(topics_of(table), topics_of(2 * table), metric).diagonal()
    assert found == pytest.approx(table.any(axis=1).astype(float), abs=1e-5)


def test_combined_is_cosine_for_a_topic_without_vectors():
    topics = ComparedTopics(
        np.array([[3.0, 4, 0], [0, 4, 3], [0, 1, 0]]), np.ones(3), np.diag([1.0, 0, 1])
    )
    assert similarity_within(topics, "combined")[0] == pytest.approx([1, (0.64 + 0) / 2, 0.8])


@given(weights)
def test_a_topic_is_never_its_own_nearest(table):
    nearest = nearest_topics(similarity_within(topics_of(table), "cosine"), 10)
    assert nearest.shape == (len(table), len(table) - 1)
    assert not (nearest == np.arange(len(table))[:, None]).any()


@pytest.mark.parametrize("metric", METRICS)
def test_no_metric_copies_the_table_of_words(metric):
    table = np.random.default_rng(0).random((20, 100_000), np.float32)
    topics = ComparedTopics(table, np.ones(100_000), np.tile(VECTORS, (5_000, 1)))
    tracemalloc.start()
    similarity_within(topics, metric)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < table.nbytes / 2
