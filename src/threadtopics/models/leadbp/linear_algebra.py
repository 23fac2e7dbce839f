"""Sparse products, a randomised SVD and k-means, on rows that are padded to whole lanes.

With SciPy's `svds` the model takes three times as long, which adds about half to the default
command. SciPy's sparse products alone would add a twentieth, import included.
"""

from typing import NamedTuple

import numpy as np

from threadtopics.compiled import kernel
from threadtopics.models.simd.lanes import LANES, load32, padded, padded_copy, padded_zeros, store
from threadtopics.parallel import ordered_map
from threadtopics.row_maths import to_unit_rows

# A randomised SVD finds its last few axes poorly.
_SPARE_AXES = 6
_POWER_STEPS = 3
_K_MEANS_STEPS, _STEPS_AFTER_MERGING = 6, 3
_DRAWS_OF_CENTRES = 16
_POINTS_AT_A_TIME = 2048
_COLUMNS_AT_A_TIME = 2 * LANES


class Sparse(NamedTuple):
    """A matrix given entry by entry."""

    rows: np.ndarray
    columns: np.ndarray
    values: np.ndarray
    shape: tuple[int, int]

    def transposed(self) -> "Sparse":
        return Sparse(self.columns, self.rows, self.values, self.shape[::-1])

    def above(self, other: "Sparse") -> "Sparse":
        rows, n_rows = (
            np.append(self.rows, other.rows + self.shape[0]),
            self.shape[0] + other.shape[0],
        )
        columns, values = (
            np.append(self.columns, other.columns),
            np.append(self.values, other.values),
        )
        return Sparse(rows, columns, values, (n_rows, self.shape[1]))

    def times(self, dense: np.ndarray) -> np.ndarray:
        if dense.shape != (self.shape[1], padded(dense.shape[1])):
            raise ValueError("the dense matrix needs a row of whole lanes for each column")
        product = padded_zeros(self.shape[0], dense.shape[1], dtype=np.float32)
        rows, columns = (np.asarray(index, np.uint32) for index in (self.rows, self.columns))
        if rows.size and (rows.max() >= self.shape[0] or columns.max() >= self.shape[1]):
            raise ValueError("an entry lies outside the matrix")
        _multiply(rows, columns, np.asarray(self.values, np.float32), dense, product)
        return product


def sum_by_group(
    points: np.ndarray, groups: np.ndarray, weights: np.ndarray, n_groups: int
) -> np.ndarray:
    return Sparse(groups, np.arange(len(points)), weights, (n_groups, len(points))).times(points)


def main_axes(
    matrix: Sparse, n_axes: int, random: np.random.Generator, jobs: int = 1
) -> tuple[np.ndarray, np.ndarray]:
    """Each column's place on the main axes, and their singular values.

    The very first axis is left out, as it is what all rows share.
    """
    shape = matrix.shape[1], padded(n_axes + _SPARE_AXES)
    basis = random.random(shape, np.float32) - np.float32(0.5)

    def stepped(columns: np.ndarray) -> np.ndarray:
        return matrix.transposed().times(matrix.times(padded_copy(columns, np.float32)))

    for _ in range(_POWER_STEPS):
        slices = np.hsplit(basis, range(_COLUMNS_AT_A_TIME, shape[1], _COLUMNS_AT_A_TIME))
        basis = np.hstack(list(ordered_map(stepped, slices, jobs)))
        # These are the singular values to the fourth power, smallest first.
        powers, axes = np.linalg.eigh((basis.T @ basis).astype(float))
        powers = np.maximum(powers, powers[-1] * 1e-7 + 1e-30)
        basis = basis @ (axes / np.sqrt(powers)).astype(np.float32)
    kept = slice(-n_axes - 1, -1)
    return basis[:, kept], (powers[kept] ** 0.25).astype(np.float32)


def k_means(
    points: np.ndarray, weights: np.ndarray, n_clusters: int, random: np.random.Generator
) -> np.ndarray:
    """The cluster of each unit vector. Centres are drawn far from those drawn before."""
    if len(points) <= n_clusters:
        return np.arange(len(points))
    centres = np.zeros((n_clusters, points.shape[1]), np.float32)
    distance = np.ones(len(points))
    for drawn in np.array_split(centres, min(n_clusters, _DRAWS_OF_CENTRES)):
        odds = distance**2 * weights + 1e-12
        drawn[:] = points[random.choice(len(points), len(drawn), False, odds / odds.sum())]
        distance = np.minimum(distance, 1 - (drawn @ points.T).max(axis=0))
    return _settle(points, weights, centres, _K_MEANS_STEPS)


def merge_clusters(
    points: np.ndarray, weights: np.ndarray, clusters: np.ndarray, n_clusters: int
) -> np.ndarray:
    """Join clusters of unit vectors until this many are left, a third at a time.

    A merge costs the two's cosine distance times the root of their harmonic size.
    """
    while (present := clusters.max() + 1) > n_clusters:
        sums = sum_by_group(points, clusters, weights, present)
        sizes, centres = np.bincount(clusters, weights) + 1e-6, to_unit_rows(sums.copy())
        cost = (1 - centres @ centres.T) / np.sqrt(1 / sizes[:, None] + 1 / sizes)
        np.fill_diagonal(cost, np.inf)
        is_left = np.ones(present, bool)
        for _ in range(present - max(n_clusters, present * 2 // 3)):
            kept, gone = divmod(int(cost.argmin()), present)
            sums[kept], sizes[kept] = sums[kept] + sums[gone], sizes[kept] + sizes[gone]
            centres[kept], is_left[gone] = to_unit_rows(sums[[kept]])[0], False
            anew = (1 - centres @ centres[kept]) / np.sqrt(1 / sizes + 1 / sizes[kept])
            cost[kept] = cost[:, kept] = np.where(is_left, anew, np.inf)
            cost[kept, kept] = cost[gone] = cost[:, gone] = np.inf
        clusters = _settle(points, weights, centres[is_left], _STEPS_AFTER_MERGING)
    return clusters


def _settle(points: np.ndarray, weights: np.ndarray, centres: np.ndarray, steps: int) -> np.ndarray:
    batches = np.array_split(points, 1 + len(points) // _POINTS_AT_A_TIME)
    for _ in range(steps):
        clusters = np.concatenate([(batch @ centres.T).argmax(axis=1) for batch in batches])
        centres = to_unit_rows(sum_by_group(points, clusters, weights, len(centres)))
    return clusters


@kernel
def _multiply(
    rows: np.ndarray, columns: np.ndarray, values: np.ndarray, dense: np.ndarray, out: np.ndarray
) -> None:
    for entry in range(values.size):
        target, source, value = out[rows[entry]], dense[columns[entry]], values[entry]
        for lane in range(0, source.size, LANES):
            store(target, lane, load32(target, lane) + load32(source, lane) * value)
