"""The product of a sparse and a dense matrix. SciPy's takes longer to import than a fit uses it."""

import numpy as np

from threadtopics.compiled import kernel


def sum_rows(
    table: np.ndarray,
    rows: np.ndarray,
    weights: np.ndarray,
    offsets: np.ndarray,
    precision: type = np.float32,
) -> np.ndarray:
    """For each run of `rows` between two `offsets`, the weighted sum of those rows of `table`."""
    if rows.size and not 0 <= rows.min() <= rows.max() < len(table):
        raise ValueError("a row lies outside the table")
    if offsets.min() < 0 or offsets.max() > min(rows.size, weights.size):
        raise ValueError("a run lies outside the rows")
    sums: np.ndarray = np.zeros((offsets.size - 1, table.shape[1]), precision)
    table, weights = (np.require(each, precision, ["C", "W"]) for each in (table, weights))
    _add(table, weights, np.require(rows, np.int32, ["C", "W"]), offsets.astype(np.int64), sums)
    return sums


@kernel
def _add(
    table: np.ndarray, weights: np.ndarray, rows: np.ndarray, offsets: np.ndarray, sums: np.ndarray
) -> None:
    for run in range(offsets.size - 1):
        total = sums[run]
        for place in range(offsets[run], offsets[run + 1]):
            row, weight = table[rows[place]], weights[place]
            for column in range(total.size):
                total[column] += weight * row[column]
