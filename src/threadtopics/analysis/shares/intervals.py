"""95% intervals for shares, from leaving out one whole thread at a time (the jackknife).

The jackknife's variance becomes an effective number of independent messages, and that a Wilson
interval, which stays honest near 0 and 1. docs/methods/intervals.md gives the reasons.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from threadtopics.analysis.shares.cells import Parts, cells_of, runs_of

# A group in fewer threads has a share but no interval.
LEAST_THREADS = 5
_Z = 1.959964
# Taking the larger of two variances errs wide. This much of the floor centres the coverage.
_FLOOR = 2 / 3
# A category that no group has shown may have threads with this many times the usual replies.
_UNSEEN_SIZE = 10
# How far the floor rises for a category seen in few, large threads. Chosen by simulation.
_LARGE_THREADS_FLOOR = 10
# The most entries in a table of threads by groups or categories.
_LARGEST_TABLE = 2**22


@dataclass(frozen=True)
class Estimate:
    """Arrays of groups by categories. NaN where there is too little to say."""

    value: np.ndarray
    low: np.ndarray
    high: np.ndarray

    def widened_to(self, other: "Estimate") -> "Estimate":
        low, high = np.minimum(self.low, other.low), np.maximum(self.high, other.high)
        return Estimate(self.value, low, high)


class _Spread(NamedTuple):
    """Arrays of groups by categories."""

    variance: np.ndarray
    # The most that each share falls when one thread is left out.
    largest_fall: np.ndarray
    # The variance over p(1 - p) that the group's threads' sizes and purity imply. A small topic
    # whose large threads happen to be absent looks steadier than it is, so this is the floor.
    least_variance: np.ndarray
    # A thread counts toward a category by the share of it that the category has.
    threads: np.ndarray


class Tally:
    """The weight that each thread gives to each category in each group.

    A message weighs one over its number of `sharers`, or 1. If `once`, its sharers are the messages
    that its thread has in its group. One whose group, thread or category is -1 is left out.
    """

    def __init__(
        self,
        group: np.ndarray,
        thread: np.ndarray,
        category: np.ndarray,
        shape: tuple[int, int],
        sharers: np.ndarray | None = None,
        *,
        once: bool = False,
    ) -> None:
        self.shape, self._once = shape, once
        self._cells = cells_of(group, thread, category, shape, sharers)
        # Most tallies are one batch, which is then laid out only once.
        self._first = [Parts(cells, once=once) for cells in self._cells[:1]]
        self.messages, self.threads = np.zeros(shape, np.int64), np.zeros(shape[0], np.int64)
        totals = np.zeros(shape)
        for parts in self._batches():
            self.messages += parts.by_place(parts.cell_messages).astype(np.int64)
            self.threads += np.bincount(parts.group, minlength=shape[0])
            totals += parts.by_place(parts.cell_weight)
        self._total = totals.sum(axis=1)
        self.share = ratio(totals, self._total[:, None], np.nan)

    @cached_property
    def shares(self) -> Estimate:
        """For categories that can fill whole threads, such as topics."""
        return self._shares(self._missed_threads_variance())

    @cached_property
    def mixed_shares(self) -> Estimate:
        """For categories that every thread mixes, such as roles: no missed thread hides one."""
        return self._shares(self._spread.least_variance)

    def _shares(self, least_variance_above: np.ndarray) -> Estimate:
        share, spread = self.share, self._spread
        own = ratio(spread.variance, share * (1 - share), 0)
        own = np.maximum(own, _FLOOR * spread.least_variance)
        low, _ = wilson(share, own)
        _, high = wilson(share, np.maximum(own, least_variance_above))
        return self._estimate(share, np.minimum(low, share - spread.largest_fall).clip(0), high)

    def means(self, score: np.ndarray) -> Estimate:
        """Each group's mean, as one column, when each category has a `score` from 0 to 1."""
        mean, variance = (self.share * score).sum(axis=1), np.zeros(self.shape[0])
        for parts in self._batches():
            pull, size = self._effects(parts)
            pull = parts.by_part(pull * score[parts.category])
            variance += parts.by_group((pull - mean[parts.group] * size) ** 2)
        low, high = wilson(mean, ratio(variance, mean * (1 - mean), 0))
        return self._estimate(mean[:, None], low[:, None], high[:, None])

    def differences(self, baseline: int) -> Estimate:
        """Each group's shares less those of `baseline`, by Newcombe's way of joining intervals."""
        return self.differences_from([baseline])[0]

    def differences_from(self, baselines: Sequence[int]) -> list[Estimate]:
        return list(map(self._differences, baselines, self._covariances(baselines)))

    def _differences(self, baseline: int, covariance: np.ndarray) -> Estimate:
        shares, variance = self.shares, self._spread.variance
        below, above = shares.value - shares.low, shares.high - shares.value
        scale = np.sqrt(variance * variance[baseline])
        correlation = ratio(covariance, scale, 0).clip(-1, 1)

        def joined(first: np.ndarray, second: np.ndarray) -> np.ndarray:
            return np.sqrt((first**2 + second**2 - 2 * correlation * first * second).clip(0))

        value = shares.value - shares.value[baseline]
        # What one thread alone adds to either side must never exclude 0.
        alone = _Z * self._spread.largest_fall
        low = value - np.maximum(joined(below, above[baseline]), alone)
        high = value + np.maximum(joined(above, below[baseline]), alone[baseline])
        return Estimate(value, low.clip(-1), high.clip(max=1))

    def _batches(self) -> Iterator[Parts]:
        yield from self._first
        yield from (Parts(cells, once=self._once) for cells in self._cells[1:])

    def _effects(self, parts: Parts) -> tuple[np.ndarray, np.ndarray]:
        """Without a thread, a share falls by the pull of its cell less share x size of its part."""
        rest = self._total[parts.group] - parts.weight
        rest[rest <= 0] = np.inf
        return parts.cell_weight / rest[parts.part], parts.weight / rest

    @cached_property
    def _spread(self) -> _Spread:
        share = self.share
        variance, largest_fall, threads = np.zeros((3, *self.shape))
        mixed, paired, squares, unpaired_squares = np.zeros((4, self.shape[0]))
        for parts in self._batches():
            pull, size = self._effects(parts)
            at_mean = share.ravel()[parts.place] * size[parts.part]
            variance += parts.by_place(pull * (pull - 2 * at_mean))
            variance += share**2 * parts.by_group(size**2)[:, None]
            np.maximum.at(largest_fall.ravel(), parts.place, pull - at_mean)

            of_part = parts.cell_weight / parts.weight[parts.part]
            threads += parts.by_place(of_part)
            of_group = parts.weight / self._total[parts.group]
            mixed += parts.by_group(of_group * (1 - parts.by_part(of_part**2)))
            paired += parts.by_group(of_group * (1 - 1 / parts.messages))
            squares += parts.by_group(of_group**2)
            unpaired_squares += parts.by_group(of_group**2 / parts.messages)
        # 0 if each thread keeps to one category, 1 if its messages are unrelated.
        independence = ratio(mixed, paired * (1 - (share**2).sum(axis=1)), 0).clip(0, 1)
        least = (1 - independence) * squares + independence * unpaired_squares
        return _Spread(variance.clip(0), largest_fall, least[:, None], threads)

    def _missed_threads_variance(self) -> np.ndarray:
        """The least variance over p(1 - p) for an upper limit, since large threads may be missed.

        One thread more or less decides the share of a category whose threads are few and large,
        and the size of threads that were never seen is unknown. Both doubts fade with its threads.
        """
        threads, seen = self.threads[:, None].clip(1), self._spread.threads
        doubt = 1 / (1 + seen)
        # Each category's weight, counted in threads of its group's mean size.
        weight = np.nan_to_num(self.share) * threads
        floor = _FLOOR + _LARGE_THREADS_FLOOR * (ratio(weight, seen, 1) - 1).clip(0) * doubt
        mean_weight = ratio(self._total, self.threads, 1)[:, None]
        guess = 1 + (_UNSEEN_SIZE - 1) * (1 - 1 / mean_weight).clip(0)
        # The other groups' threads outvote the guess. A few threads understate a skewed size, and
        # squaring errs high only for categories that already look large.
        elsewhere = seen.sum(axis=0) - seen
        size_elsewhere = (ratio(weight.sum(axis=0) - weight, elsewhere, 1) ** 2).clip(1, guess)
        unseen_size = (guess + elsewhere * size_elsewhere) / (1 + elsewhere)
        return np.maximum(floor * self._spread.least_variance, unseen_size / threads * doubt)

    def _in_several_groups(self) -> Iterator[Parts]:
        """The threads that are, few enough at a time for tables with a row for each."""
        for cells in self._cells:
            (starts, lengths), group = runs_of(cells.thread), cells.group
            is_shared = np.repeat(group[starts] != group[starts + lengths - 1], lengths)
            for batch in cells[np.flatnonzero(is_shared)].batches(
                _LARGEST_TABLE // max(self.shape)
            ):
                yield Parts(batch, once=self._once)

    def _covariances(self, baselines: Sequence[int]) -> np.ndarray:
        """Of each group's shares with each baseline's, through the threads that they share."""
        n_groups, n_categories = self.shape
        covariances = np.zeros((len(baselines), *self.shape))
        for parts in self._in_several_groups():
            pull, size = self._effects(parts)
            starts, lengths = runs_of(parts.thread)
            row = np.repeat(np.arange(starts.size), lengths)
            sizes = np.zeros((starts.size, n_groups))
            sizes[row, parts.group] = size
            cell_row, cell_group = row[parts.part], parts.group[parts.part]
            for baseline, covariance in zip(baselines, covariances, strict=True):
                rows = row[np.flatnonzero(parts.group == baseline)]
                # How far each of the baseline's shares falls without each of its threads. The
                # first row, of zeros, is for all other threads.
                falls = np.outer(np.append(0, -sizes[rows, baseline]), self.share[baseline])
                first_entry = np.zeros(starts.size, np.intp)
                first_entry[rows] = np.arange(n_categories, falls.size, n_categories)
                entry = first_entry[cell_row] + parts.category
                own = np.flatnonzero(cell_group == baseline)
                falls.ravel()[entry[own]] += pull[own]
                covariance += parts.by_place(pull * falls.ravel()[entry])
                covariance -= self.share * np.einsum("tg,tc->gc", sizes[rows], falls[1:])
        for baseline, covariance in zip(baselines, covariances, strict=True):
            covariance[baseline] = self._spread.variance[baseline]
        return covariances

    def _estimate(self, value: np.ndarray, low: np.ndarray, high: np.ndarray) -> Estimate:
        few = (self.threads < LEAST_THREADS)[:, None]
        return Estimate(value, np.where(few, np.nan, low), np.where(few, np.nan, high))


def wilson(share: np.ndarray, inverse_count: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    stretch = _Z**2 * inverse_count
    middle = (share + stretch / 2) / (1 + stretch)
    half = np.sqrt(stretch * share * (1 - share) + stretch**2 / 4) / (1 + stretch)
    return (middle - half).clip(0, share), (middle + half).clip(share, 1)


def ratio(top: np.ndarray, bottom: np.ndarray, otherwise: float) -> np.ndarray:
    return np.divide(top, bottom, out=np.full(top.shape, float(otherwise)), where=bottom > 0)
