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
        total, first, stop = sums[run], offsets[run], offsets[run + 1]
        # Four rows at a time, still added in order, as a narrow row costs less than its loop.
        rest = stop - (stop - first) % 4
        for place in range(first, rest, 4):
            a, b = table[rows[place]], table[rows[place + 1]]
            c, d = table[rows[place + 2]], table[rows[place + 3]]
            of_a, of_b = weights[place], weights[place + 1]
            of_c, of_d = weights[place + 2], weights[place + 3]
            for column in range(total.size):
                so_far = total[column] + of_a * a[column] + of_b * b[column]
                total[column] = so_far + of_c * c[column] + of_d * d[column]
        for place in range(rest, stop):
            row, weight = table[rows[place]], weights[place]
            for column in range(total.size):
                total[column] += weight * row[column]
