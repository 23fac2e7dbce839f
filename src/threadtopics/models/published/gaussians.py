"""A mixture of Gaussians with diagonal covariances, fitted by expectation maximisation."""

import warnings
from typing import NamedTuple

import numpy as np
from scipy.cluster.vq import kmeans2
from scipy.spatial.distance import cdist
from scipy.special import logsumexp

# Added to every variance, so that a Gaussian with one point keeps a width.
_LEAST_VARIANCE = 1e-6
# EM stops when a step adds less than this to the mean log likelihood of a point.
_LEAST_GAIN = 1e-3
_K_MEANS_STEPS = 50


class Gaussians(NamedTuple):
    # Points by Gaussians.
    log_density: np.ndarray
    weights: np.ndarray


def start_from_k_means(points: np.ndarray, n_gaussians: int, seed: int) -> np.ndarray:
    """A `membership` in which each point belongs wholly to its cluster."""
    centres = _spread_centres(points, n_gaussians, np.random.default_rng(seed))
    # With fewer distinct points than clusters, some stay empty. EM can bear that.
    with warnings.catch_warnings(action="ignore"):
        _, clusters = kmeans2(points, centres, _K_MEANS_STEPS, minit="matrix")
    return np.eye(n_gaussians)[clusters]


def fit_gaussians(points: np.ndarray, membership: np.ndarray, most_steps: int) -> Gaussians:
    """Start from `membership`, which is each point's share in each Gaussian."""
    points, fit = points.astype(np.float64), -np.inf
    gaussians = _likeliest(points, membership)
    for _ in range(most_steps):
        joint = gaussians.log_density + np.log(gaussians.weights)
        log_likelihood = logsumexp(joint, axis=1, keepdims=True)
        gaussians = _likeliest(points, np.exp(joint - log_likelihood))
        before, fit = fit, log_likelihood.mean()
        if fit - before < _LEAST_GAIN:
            break
    return gaussians


def _spread_centres(points: np.ndarray, number: int, random: np.random.Generator) -> np.ndarray:
    """Greedy k-means++: draw a few points far from the centres so far, and keep the best."""
    centres = [points[random.integers(len(points))]]
    distance = cdist(centres, points, "sqeuclidean")[0]
    while len(centres) < number:
        odds = distance + 1e-12
        drawn = random.choice(points, 2 + int(np.log(number)), p=odds / odds.sum())
        with_each = np.minimum(distance, cdist(drawn, points, "sqeuclidean"))
        best = with_each.sum(axis=1).argmin()
        centres.append(drawn[best])
        distance = with_each[best]
    return np.array(centres)


def _likeliest(points: np.ndarray, membership: np.ndarray) -> Gaussians:
    # A Gaussian may be left without points.
    sizes = membership.sum(axis=0) + 1e-15
    shares = (membership / sizes).T
    means = shares @ points
    variances = shares @ points**2 - means**2 + _LEAST_VARIANCE
    # (point - mean)^2 / variance, multiplied out so that no table has three axes.
    distances = points**2 @ (1 / variances).T - 2 * points @ (means / variances).T
    constants = (means**2 / variances + np.log(2 * np.pi * variances)).sum(axis=1)
    return Gaussians(-0.5 * (distances + constants), sizes / sizes.sum())
