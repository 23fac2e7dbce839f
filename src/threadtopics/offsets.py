"""Runs of items that lie end to end in one array."""

import numpy as np


def offsets_of(lengths: np.ndarray) -> np.ndarray:
    """Where each of consecutive runs starts, and where the last ends."""
    offsets = np.zeros(len(lengths) + 1, np.int64)
    np.cumsum(lengths, out=offsets[1:])
    return offsets


def sum_runs(values: np.ndarray, offsets: np.ndarray) -> np.ndarray:
    """The sum of each run. The last one ends with the values."""
    if values.dtype == bool:
        return np.diff(np.searchsorted(np.flatnonzero(values), offsets))
    sums = np.zeros(offsets.size - 1, values.dtype)
    is_filled = np.diff(offsets) > 0
    sums[is_filled] = np.add.reduceat(values, offsets[:-1][is_filled])
    return sums
