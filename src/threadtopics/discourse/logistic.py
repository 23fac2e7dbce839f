"""Logistic regression on named features, for the shift detector and for LeadBP's calibration."""

from collections.abc import Sequence

import numpy as np

# By name, with a value for each message. Weights have the same names, and a constant "bias".
Features = dict[str, np.ndarray]

# The precision of the Gaussian prior on the weight of each standardised feature.
_PENALTY = 20.0
_NEWTON_STEPS = 12
# The optimiser's last digits differ between machines.
_DECIMALS = 4
_FOLDS = 5


def logistic(weights: dict[str, float], features: Features) -> np.ndarray:
    score = np.full(len(next(iter(features.values()))), weights["bias"], np.float64)
    # A matrix product would round a message's sum differently by its place in the block.
    for name in sorted(weights.keys() - {"bias"}):
        score += weights[name] * features[name]
    return (1 / (1 + np.exp(-score.clip(-15, 15)))).astype(np.float32)


def at_rows(features: Features, rows: np.ndarray) -> Features:
    return {name: values[rows] for name, values in features.items()}


def train_logistic(
    features: Sequence[Features], marks: Sequence[np.ndarray], near: dict[str, float] | None = None
) -> dict[str, float]:
    """The weights, from the messages of some communities and whether each is marked.

    Where they say little, the weights stay `near` those given, so a few marks do no harm.
    """
    names, is_marked = list(features[0]), np.concatenate(marks).astype(float)
    columns = [np.concatenate([part[name] for part in features]) for name in names]
    table = np.column_stack([np.ones(is_marked.size), *columns]).astype(float)
    start = np.array([(near or {}).get(name, 0) for name in ["bias", *names]], float)
    # The bias is all but free, so that it takes up the rate of the marks.
    precision = np.append(1e-2, _PENALTY * table[:, 1:].var(axis=0) + 1e-2)
    weights = start.copy()
    for _ in range(_NEWTON_STEPS):
        chance = 1 / (1 + np.exp(-(table @ weights).clip(-30, 30)))
        gradient = table.T @ (chance - is_marked) + precision * (weights - start)
        # A floor under the curvature keeps a step from overshooting where the start is far off.
        curvature = (table.T * np.maximum(chance * (1 - chance), 0.05)) @ table
        weights -= np.linalg.solve(curvature + np.diag(precision), gradient)
    return dict(zip(["bias", *names], (weights.round(_DECIMALS) + 0.0).tolist(), strict=True))


def held_out_logistic(
    features: Features, is_marked: np.ndarray, threads: np.ndarray, near: dict[str, float]
) -> np.ndarray | None:
    """Each message's probability under weights that never saw its thread. None for one thread."""
    fold = np.unique(threads, return_inverse=True)[1] % _FOLDS
    if not fold.any():
        return None
    probability = np.empty(fold.size)
    for held in np.unique(fold):
        weights = train_logistic([at_rows(features, fold != held)], [is_marked[fold != held]], near)
        probability[fold == held] = logistic(weights, at_rows(features, fold == held))
    return probability
