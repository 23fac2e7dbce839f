"""95% intervals for shares, from leaving out one whole thread at a time (the jackknife).

The jackknife's variance becomes an effective number of independent messages, and that a Wilson
interval, which stays honest near 0 and 1. docs/methods/intervals.md gives the reasons.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

# A group in fewer threads has a share but no interval.
LEAST_THREADS = 5
_Z = 1.959964
# Taking the larger of two variances errs wide. This much of the floor centres the coverage.
_FLOOR = 2 / 3
# A category that no group has shown may have threads with this many times the usual replies.
_UNSEEN_SIZE = 10
# How far the floor rises for a category seen in few, large threads. Chosen by simulation.
_LARGE_THREADS_FLOOR = 10


@dataclass(frozen=True)
class Estimate:
    """Arrays of groups by categories. NaN where there is too little to say."""

    value: np.ndarray
    low: np.ndarray
    high: np.ndarray

    def widened_to(self, other: "Estimate") -> "Estimate":
        low, high = np.minimum(self.low, other.low), np.maximum(self.high, other.high)
        return Estimate(self.value, low, high)


class Tally:
    """The weight that each thread gives to each category in each group.

    A *cell* is a group, thread and category that occur together; a *part* is all that a thread
    has in one group. Both are kept sorted, so no sum depends on the order of the messages.
    A message weighs one over its number of `sharers`, or 1.
    """

    def __init__(
        self,
        group: np.ndarray,
        thread: np.ndarray,
        category: np.ndarray,
        shape: tuple[int, int],
        sharers: np.ndarray | None = None,
    ) -> None:
        self.shape = n_groups, n_categories = shape
        self._n_threads = int(thread.max(initial=0)) + 1
        key = (group.astype(np.int64) * self._n_threads + thread) * n_categories + category
        key, cell_messages, cell_weight = _summed(key, sharers)
        self._category = (key % n_categories).astype(np.int32)
        key //= n_categories
        starts = _run_starts(key)
        self._part = np.repeat(np.arange(starts.size, dtype=np.int32), _gaps(starts, key.size))
        self._group = (key[starts] // self._n_threads).astype(np.int32)
        self._thread = (key[starts] % self._n_threads).astype(np.int32)
        del key, starts

        part_weight = np.bincount(self._part, cell_weight)
        self.threads = np.bincount(self._group, minlength=n_groups)
        totals = self._by_category(cell_weight)
        total = totals.sum(axis=1, keepdims=True)
        self._share = ratio(totals, total, np.nan)
        self._least_variance = self._expected_variance(cell_messages, cell_weight, part_weight)
        del cell_messages
        self._mean_weight = ratio(total, self.threads[:, None], 1)
        # A thread counts toward a category by the share of it that the category has.
        self._category_threads = self._by_category(cell_weight / part_weight[self._part])
        # Without a thread, a share falls by `_pull` of its cell less share x `_size` of its part.
        rest = total[self._group, 0] - part_weight
        self._size = ratio(part_weight, rest, 0)
        self._pull = ratio(cell_weight, rest[self._part], 0)

    @cached_property
    def shares(self) -> Estimate:
        """For categories that can fill whole threads, such as topics."""
        return self._shares(self._missed_threads_variance())

    @cached_property
    def mixed_shares(self) -> Estimate:
        """For categories that every thread mixes, such as roles: no missed thread hides one."""
        return self._shares(self._least_variance[:, None])

    def _shares(self, least_variance_above: np.ndarray) -> Estimate:
        share, spread = self._share, self._share * (1 - self._share)
        own = np.maximum(ratio(self._variance, spread, 0), _FLOOR * self._least_variance[:, None])
        low, _ = wilson(share, own)
        _, high = wilson(share, np.maximum(own, least_variance_above))
        return self._estimate(share, np.minimum(low, share - self._largest_fall).clip(0), high)

    def means(self, score: np.ndarray) -> Estimate:
        """Each group's mean, as one column, when each category has a `score` from 0 to 1."""
        mean = (self._share * score).sum(axis=1)
        pull = np.bincount(self._part, self._pull * score[self._category])
        variance = self._by_group((pull - mean[self._group] * self._size) ** 2)
        low, high = wilson(mean, ratio(variance, mean * (1 - mean), 0))
        return self._estimate(mean[:, None], low[:, None], high[:, None])

    def differences(self, baseline: int) -> Estimate:
        """Each group's shares less those of `baseline`, by Newcombe's way of joining intervals."""
        shares = self.shares
        below, above = shares.value - shares.low, shares.high - shares.value
        scale = np.sqrt(self._variance * self._variance[baseline])
        correlation = ratio(self._covariance(baseline), scale, 0).clip(-1, 1)

        def joined(first: np.ndarray, second: np.ndarray) -> np.ndarray:
            return np.sqrt((first**2 + second**2 - 2 * correlation * first * second).clip(0))

        value = shares.value - shares.value[baseline]
        # What one thread alone adds to either side must never exclude 0.
        alone = _Z * self._largest_fall
        low = value - np.maximum(joined(below, above[baseline]), alone)
        high = value + np.maximum(joined(above, below[baseline]), alone[baseline])
        return Estimate(value, low.clip(-1), high.clip(max=1))

    @cached_property
    def _largest_fall(self) -> np.ndarray:
        """The most that each share falls when one thread is left out."""
        place, largest = self._places(), np.zeros(self._share.size)
        falls = self._pull - self._share.ravel()[place] * self._size[self._part]
        np.maximum.at(largest, place, falls)
        return largest.reshape(self.shape)

    @cached_property
    def _variance(self) -> np.ndarray:
        return (
            self._by_category(self._pull**2)
            - 2 * self._share * self._by_category(self._pull * self._size[self._part])
            + self._share**2 * self._by_group(self._size**2)[:, None]
        ).clip(0)

    def _expected_variance(
        self, cell_messages: np.ndarray, cell_weight: np.ndarray, part_weight: np.ndarray
    ) -> np.ndarray:
        """For each group, the variance over p(1 - p) that its threads' sizes and purity imply.

        A small topic whose large threads happen to be absent looks steadier to the jackknife
        than it is, so this is the floor.
        """
        part = part_weight / self._by_group(part_weight)[self._group]
        pairs = 1 - 1 / np.bincount(self._part, cell_messages)
        mixture = 1 - np.bincount(self._part, cell_weight**2) / part_weight**2
        if_independent = self._by_group(part * pairs) * (1 - (self._share**2).sum(axis=1))
        # 0 if each thread keeps to one category, 1 if its messages are unrelated.
        independence = ratio(self._by_group(part * mixture), if_independent, 0).clip(0, 1)
        return self._by_group(part**2 * (1 - independence[self._group] * pairs))

    def _missed_threads_variance(self) -> np.ndarray:
        """The least variance over p(1 - p) for an upper limit, since large threads may be missed.

        One thread more or less decides the share of a category whose threads are few and large,
        and the size of threads that were never seen is unknown. Both doubts fade with its threads.
        """
        threads, seen = self.threads[:, None].clip(1), self._category_threads
        doubt = 1 / (1 + seen)
        # Each category's weight, counted in threads of its group's mean size.
        weight = np.nan_to_num(self._share) * threads
        floor = _FLOOR + _LARGE_THREADS_FLOOR * (ratio(weight, seen, 1) - 1).clip(0) * doubt
        guess = 1 + (_UNSEEN_SIZE - 1) * (1 - 1 / self._mean_weight).clip(0)
        # The other groups' threads outvote the guess. A few threads understate a skewed size, and
        # squaring errs high only for categories that already look large.
        elsewhere = seen.sum(axis=0) - seen
        size_elsewhere = (ratio(weight.sum(axis=0) - weight, elsewhere, 1) ** 2).clip(1, guess)
        unseen_size = (guess + elsewhere * size_elsewhere) / (1 + elsewhere)
        return np.maximum(floor * self._least_variance[:, None], unseen_size / threads * doubt)

    def _covariance(self, baseline: int) -> np.ndarray:
        """Of each group's shares with the baseline's, through the threads that they share."""
        n_groups, n_categories = self.shape
        part_ends = np.searchsorted(self._group, np.arange(n_groups + 1))
        cell_ends = np.searchsorted(self._part, part_ends)

        def effects(group: int) -> tuple[np.ndarray, ...]:
            parts, cells = (slice(*ends[group : group + 2]) for ends in (part_ends, cell_ends))
            size = np.zeros(self._n_threads)
            size[self._thread[parts]] = self._size[parts]
            thread = self._thread[self._part[cells]].astype(np.int64)
            return size, thread, self._category[cells], self._pull[cells]

        covariance = np.zeros(self.shape)
        base_size, base_thread, base_category, base_pull = effects(baseline)
        base_key, base_share = base_thread * n_categories + base_category, self._share[baseline]
        for group, share in enumerate(self._share):
            size, thread, category, pull = effects(group)
            key = thread * n_categories + category
            match = np.searchsorted(base_key, key).clip(max=base_key.size - 1)
            both = np.where(base_key[match] == key, base_pull[match], 0)
            with_base = pull * (both - base_share[category] * base_size[thread])
            covariance[group] = np.bincount(category, with_base, n_categories) - share * (
                np.bincount(base_category, base_pull * size[base_thread], n_categories)
                - base_share * (size * base_size).sum()
            )
        return covariance

    def _estimate(self, value: np.ndarray, low: np.ndarray, high: np.ndarray) -> Estimate:
        few = (self.threads < LEAST_THREADS)[:, None]
        return Estimate(value, np.where(few, np.nan, low), np.where(few, np.nan, high))

    def _by_group(self, of_parts: np.ndarray) -> np.ndarray:
        return np.bincount(self._group, of_parts, self.shape[0])

    def _by_category(self, of_cells: np.ndarray) -> np.ndarray:
        return np.bincount(self._places(), of_cells, np.prod(self.shape)).reshape(self.shape)

    def _places(self) -> np.ndarray:
        """Of each cell, in a flat table of groups by categories."""
        return self._group[self._part] * np.int64(self.shape[1]) + self._category


def wilson(share: np.ndarray, inverse_count: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    stretch = _Z**2 * inverse_count
    middle = (share + stretch / 2) / (1 + stretch)
    half = np.sqrt(stretch * share * (1 - share) + stretch**2 / 4) / (1 + stretch)
    return (middle - half).clip(0, share), (middle + half).clip(share, 1)


def _summed(key: np.ndarray, sharers: np.ndarray | None) -> tuple[np.ndarray, ...]:
    """The distinct keys, rising, with the count and weight of each. Overwrites `key`."""
    if sharers is None:
        key.sort()
    else:
        # The weight rides in the key, as one plain sort is several times faster than an argsort.
        occurs = np.bincount(sharers, minlength=1) > 0
        sizes = np.flatnonzero(occurs)
        key *= sizes.size
        key += (occurs.cumsum() - 1)[sharers]
        key.sort()
        weight = (1 / sizes)[key % sizes.size]
        key //= sizes.size
    starts = _run_starts(key)
    counts = _gaps(starts, key.size).astype(np.float64)
    return key[starts], counts, counts if sharers is None else np.add.reduceat(weight, starts)


def _run_starts(rising: np.ndarray) -> np.ndarray:
    is_new = np.ones(rising.size, bool)
    is_new[1:] = rising[1:] != rising[:-1]
    return np.flatnonzero(is_new)


def _gaps(starts: np.ndarray, end: int) -> np.ndarray:
    return np.diff(starts, append=end)


def ratio(top: np.ndarray, bottom: np.ndarray, otherwise: float) -> np.ndarray:
    return np.divide(top, bottom, out=np.full(top.shape, float(otherwise)), where=bottom > 0)
