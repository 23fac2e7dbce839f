"""From scores to probabilities."""

import numpy as np


def softmax(logs: np.ndarray) -> np.ndarray:
    """Of each row."""
    weights = np.exp(logs - row_maxima(logs))
    weights /= np.einsum("ij->i", weights)[:, None]
    return weights


def row_maxima(table: np.ndarray) -> np.ndarray:
    """As a column. On short rows, `max` takes three times as long."""
    return np.take_along_axis(table, table.argmax(axis=1)[:, None], axis=1)


def row_products(left: np.ndarray, right: np.ndarray) -> np.ndarray:
    return np.einsum("ij,ij->i", left, right)
