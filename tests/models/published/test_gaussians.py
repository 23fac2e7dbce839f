import numpy as np
import pytest
from sklearn.mixture import GaussianMixture

from threadtopics.models.published.gaussians import fit_gaussians, start_from_k_means


@pytest.mark.filterwarnings("ignore:Best performing initialization")
@pytest.mark.parametrize("steps", [1, 3, 1000])
def test_it_ends_where_scikit_learn_does_from_the_same_start(steps):
    random = np.random.default_rng(0)
    points = random.normal(size=(300, 4)) * [1, 2, 3, 1] + 2 * random.integers(3, size=(300, 1))
    start = start_from_k_means(points, 3, seed=0)
    clusters = [points[members > 0] for members in start.T]
    expected = GaussianMixture(
        3,
        covariance_type="diag",
        max_iter=steps,
        weights_init=start.mean(axis=0),
        means_init=[cluster.mean(axis=0) for cluster in clusters],
        precisions_init=[1 / (cluster.var(axis=0) + 1e-6) for cluster in clusters],
    ).fit(points)
    log_density, weights = fit_gaussians(points, start, steps)
    np.testing.assert_allclose(weights, expected.weights_)
    np.testing.assert_allclose(
        np.log(np.exp(log_density) @ weights), expected.score_samples(points)
    )


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("points", [[[1.0], [-1.0]] * 3, [[0.0, 0.0]] * 6])
def test_more_gaussians_than_distinct_points(points):
    points = np.array(points, np.float32)
    log_density, weights = fit_gaussians(points, start_from_k_means(points, 4, seed=0), 10)
    assert np.isfinite(log_density).all() and (weights > 0).all()
    assert weights.sum() == pytest.approx(1)
