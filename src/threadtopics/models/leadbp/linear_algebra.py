"""Sparse products, a randomised SVD and k-means, on rows that are padded to whole lanes.

With SciPy's `svds` the model takes three times as long, which adds about half to the default
command. SciPy's sparse products alone would add a twentieth, import included.
"""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from threadtopics.compiled import unrolled_kernel
from threadtopics.models.simd.lanes import (
    LANES,
    filled,
    load32,
    padded,
    padded_copy,
    padded_zeros,
    store,
)
from threadtopics.offsets import offsets_of
from threadtopics.parallel import ordered_map
from threadtopics.row_maths import to_unit_rows
from threadtopics.sparse import sum_rows

# A randomised SVD finds its last few axes poorly.
_SPARE_AXES = 6
_POWER_STEPS = 3
_K_MEANS_STEPS, _STEPS_AFTER_MERGING = 6, 3
_DRAWS_OF_CENTRES = 16
_POINTS_AT_A_TIME = 2048
_COLUMNS_AT_A_TIME = 2 * LANES


class Sparse(NamedTuple):
    """A matrix whose row r has the entries starts[r]:starts[r + 1]."""

    starts: np.ndarray
    columns: np.ndarray
    values: np.ndarray
    n_columns: int

    def checked(self) -> "Sparse":
        """As the kernel takes it. Unsigned indices spare it a test for negative ones."""
        starts, columns = (np.asarray(index, np.uint32) for index in (self.starts, self.columns))
        n_entries = min(columns.size, self.values.size)
        if starts.max() > n_entries or columns.max(initial=0) >= self.n_columns:
            raise ValueError("an entry lies outside the matrix")
        return Sparse(starts, columns, np.asarray(self.values, np.float32), self.n_columns)


def sum_by_group(
    points: np.ndarray, groups: np.ndarray, weights: np.ndarray, n_groups: int
) -> np.ndarray:
    # NumPy sorts small integers by counting, which is much faster.
    order = np.argsort(groups.astype(np.min_scalar_type(n_groups)), kind="stable")
    offsets = offsets_of(np.bincount(groups, minlength=n_groups))
    return sum_rows(points, order, weights[order], offsets)


def main_axes(
    parts: Iterable[Sparse], n_axes: int, random: np.random.Generator, jobs: int = 1
) -> tuple[np.ndarray, np.ndarray]:
    """Each column's place on the main axes of the parts' rows, and their singular values.

    The very first axis is left out, as it is what all rows share.
    """
    parts = [part.checked() for part in parts]
    shape = max(part.n_columns for part in parts), padded(n_axes + _SPARE_AXES)
    basis, is_used = random.random(shape, np.float32), np.zeros(shape[0], bool)
    for part in parts:
        is_used[part.columns] = True
    # A few threads, such as an update's, use little of the vocabulary. The rest lies on no axis.
    if is_narrowed := 0 < 2 * is_used.sum() < is_used.size:
        place = np.cumsum(is_used, dtype=np.uint32) - np.uint32(1)
        basis, parts = basis[is_used], [p._replace(columns=place[p.columns]) for p in parts]
    basis -= np.float32(0.5)

    def stepped(columns: np.ndarray) -> np.ndarray:
        dense = padded_copy(columns, np.float32)
        product = padded_zeros(*dense.shape, dtype=np.float32)
        for part in parts:
            _multiply_twice(part.starts, part.columns, part.values, dense, product)
        return product

    for _ in range(_POWER_STEPS):
        slices = np.hsplit(basis, range(_COLUMNS_AT_A_TIME, shape[1], _COLUMNS_AT_A_TIME))
        basis = np.hstack(list(ordered_map(stepped, slices, jobs)))
        # These are the singular values to the fourth power, smallest first.
        powers, axes = np.linalg.eigh((basis.T @ basis).astype(float))
        powers = np.maximum(powers, powers[-1] * 1e-7 + 1e-30)
        basis = basis @ (axes / np.sqrt(powers)).astype(np.float32)
    kept = slice(-n_axes - 1, -1)
    places = basis[:, kept]
    if is_narrowed:
        places = np.zeros((is_used.size, n_axes), np.float32)
        places[is_used] = basis[:, kept]
    return places, (powers[kept] ** 0.25).astype(np.float32)


def k_means(
    points: np.ndarray,
    weights: np.ndarray,
    n_clusters: int,
    random: np.random.Generator,
    jobs: int = 1,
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
    return _settle(points, weights, centres, _K_MEANS_STEPS, jobs)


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


def _settle(
    points: np.ndarray, weights: np.ndarray, centres: np.ndarray, steps: int, jobs: int = 1
) -> np.ndarray:
    batches = np.array_split(points, 1 + len(points) // _POINTS_AT_A_TIME)

    def nearest(batch: np.ndarray) -> np.ndarray:
        return (batch @ centres.T).argmax(axis=1)

    for _ in range(steps):
        clusters = np.concatenate(list(ordered_map(nearest, batches, jobs)))
        centres = to_unit_rows(sum_by_group(points, clusters, weights, len(centres)))
    return clusters


@unrolled_kernel
def _multiply_twice(
    starts: np.ndarray, columns: np.ndarray, values: np.ndarray, dense: np.ndarray, out: np.ndarray
) -> None:
    """Add the sparse matrix's transpose times itself times `dense`, a row at a time."""
    for row in range(starts.size - 1):
        for lane in range(0, dense.shape[1], LANES):
            product = filled(np.float32(0))
            for entry in range(starts[row], starts[row + 1]):
                product += load32(dense[columns[entry]], lane) * values[entry]
            for entry in range(starts[row], starts[row + 1]):
                target = out[columns[entry]]
                store(target, lane, load32(target, lane) + product * values[entry])
