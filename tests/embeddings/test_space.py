import numpy as np
import pytest
from scipy.sparse import csr_array

from threadtopics.embeddings.space import VectorOrigin, learn_space


@pytest.mark.parametrize(("n_texts", "n_words"), [(200, 30), (30, 200)])
def test_the_prediction_from_words_is_a_ridge_regression(n_texts, n_words):
    random = np.random.default_rng(0)
    counts = (random.random((n_texts, n_words)) < 0.2).astype(np.float32)
    vectors = random.normal(size=(n_texts, 8))
    space = learn_space(VectorOrigin(), 64, 0.5, vectors)
    space = space.with_regression(csr_array(counts), vectors, counts.sum(axis=0))
    features = counts * space.idf
    features /= np.linalg.norm(features, axis=1, keepdims=True) + 1e-12
    normal = features.T @ features + 2 * np.eye(n_words)
    expected = np.linalg.solve(normal, features.T @ space.reduce(vectors))
    np.testing.assert_allclose(space.word_vectors, expected, atol=0.01)
