"""Arithmetic within each row of a table."""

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


def to_unit_rows(table: np.ndarray) -> np.ndarray:
    """In place. A row of zeros stays."""
    table /= np.sqrt(row_products(table, table))[:, None] + np.float32(1e-20)
    return table


def by_group(by_topic: np.ndarray, groups: np.ndarray) -> np.ndarray:
    """Sum the last axis by the group of each topic."""
    if np.array_equal(groups, np.arange(groups.size)):
        return by_topic
    order = np.argsort(groups, kind="stable")
    present, starts = np.unique(groups[order], return_index=True)
    sums = np.zeros((*by_topic.shape[:-1], present[-1] + 1), np.float32)
    sums[..., present] = np.add.reduceat(by_topic[..., order], starts, axis=-1)
    return sums
