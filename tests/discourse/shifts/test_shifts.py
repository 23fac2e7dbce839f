import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.linear_model import LogisticRegression

from tests.models.leadbp.test_passes import forests
from tests.models.planted import make_corpus
from threadtopics.discourse.logistic import logistic, train_logistic
from threadtopics.discourse.shifts.relations import sum_relatives, vector_features


def cosine(left, right):
    return left @ right / np.sqrt((left @ left) * (right @ right) + 1e-8)


@given(forests(12), st.integers(0, 1000))
def test_relations_match_plain_walks_of_the_tree(parent, seed):
    random, size = np.random.default_rng(seed), len(parent)
    corpus = make_corpus(parent, [[]] * size, 1, thread_starts=[0, size])
    vectors, substance = random.normal(size=(size, 5)).astype("f4"), random.random(size, "f4")
    own = vectors * substance[:, None]

    def above(message):
        source = parent[message]
        return np.zeros(5) if source < 0 else own[source] + 0.6 * above(source)

    def below(message):
        replies = [reply for reply in range(size) if parent[reply] == message]
        passed = sum((own[reply] + 0.6 * below(reply) for reply in replies), np.zeros(5))
        return passed / max(len(replies), 1) ** 0.5

    for found, walk in zip(sum_relatives(corpus, own), (above, below), strict=True):
        np.testing.assert_allclose(found, [walk(message) for message in range(size)], atol=1e-5)
    features = vector_features(corpus, vectors, substance)
    for reply in np.flatnonzero(corpus.parent >= 0):
        expected = {
            "near_parent": cosine(own[reply], own[parent[reply]]),
            "near_ancestors": cosine(own[reply], above(reply)),
            "near_thread": cosine(own[reply], own.sum(axis=0) - own[reply]),
            "near_branch": cosine(own[reply] + 0.6 * below(reply), above(reply)),
        }
        assert {name: features[name][reply] for name in expected} == pytest.approx(
            expected, abs=1e-3
        )


def examples(size, slope):
    random = np.random.default_rng(0)
    features = {"substance": random.normal(size=size), "noise": random.normal(size=size)}
    return features, random.random(size) < 1 / (1 + np.exp(1 - slope * features["substance"]))


def test_training_is_logistic_regression():
    features, shifts = examples(5000, 2)
    table = np.column_stack(list(features.values()))
    expected = LogisticRegression(C=1 / 20, tol=1e-8).fit(table, shifts).predict_proba(table)[:, 1]
    found = logistic(train_logistic([features], [shifts]), features)
    np.testing.assert_allclose(found, expected, atol=2e-3)


def test_a_few_marks_move_the_given_weights_little_and_many_overrule_them():
    near = {"bias": -1.0, "substance": 2.0, "noise": 0.0}
    few, many = (train_logistic(*zip(examples(size, -2), strict=True), near) for size in (10, 5000))
    assert few["substance"] > 1.4
    assert many["substance"] < -1.5
