"""Messages summed by thread, group and category, and read back a few whole threads at a time.

A *cell* is a thread, group and category that occur together; a *part* is all that a thread has in
one group. Cells are kept sorted, so no sum depends on the order of the messages.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from threadtopics.errors import SettingError

# Bounds the memory that working out an interval takes.
_MESSAGES_AT_ONCE = 2**17


@dataclass(frozen=True)
class Cells:
    """Those of some whole threads."""

    shape: tuple[int, int]
    # Thread, group and category, in its bits from high to low.
    key: np.ndarray
    messages: np.ndarray
    # None if each message weighs 1.
    weight: np.ndarray | None

    @property
    def thread(self) -> np.ndarray:
        return self.key >> _bits(*self.shape)

    @property
    def group(self) -> np.ndarray:
        return _low_bits(self.key >> _bits(self.shape[1]), _bits(self.shape[0]))

    def __getitem__(self, chosen: np.ndarray | slice) -> "Cells":
        weight = None if self.weight is None else self.weight[chosen]
        return Cells(self.shape, self.key[chosen], self.messages[chosen], weight)

    def batches(self, size: int) -> Iterator["Cells"]:
        return (self[span] for span in _spans(self.key, _bits(*self.shape), size))


class Parts:
    """Cells laid out for sums. If `once`, each part weighs 1."""

    def __init__(self, cells: Cells, *, once: bool) -> None:
        self._shape = n_groups, n_categories = cells.shape
        key = cells.key >> _bits(n_categories)
        starts, lengths = runs_of(key)
        key = key[starts].astype(np.intp)
        # For each part.
        self.thread, self.group = key >> _bits(n_groups), _low_bits(key, _bits(n_groups))
        # For each cell. Its place is that in a flat table of groups by categories.
        self.part = np.repeat(np.arange(starts.size), lengths)
        self.category = _low_bits(cells.key, _bits(n_categories)).astype(np.intp)
        self.place = (self.group * n_categories)[self.part] + self.category
        self.cell_messages = self.cell_weight = cells.messages.astype(np.float64)

        self.messages = self.weight = self.by_part(self.cell_messages)
        if once:
            self.cell_weight = self.cell_messages / self.messages[self.part]
            self.weight = np.ones(starts.size)
        elif cells.weight is not None:
            self.cell_weight, self.weight = cells.weight, self.by_part(cells.weight)

    def by_part(self, of_cells: np.ndarray) -> np.ndarray:
        return np.bincount(self.part, of_cells)

    def by_group(self, of_parts: np.ndarray) -> np.ndarray:
        return np.bincount(self.group, of_parts, self._shape[0])

    def by_place(self, of_cells: np.ndarray) -> np.ndarray:
        n_groups, n_categories = self._shape
        return np.bincount(self.place, of_cells, n_groups * n_categories).reshape(self._shape)


def cells_of(
    group: np.ndarray,
    thread: np.ndarray,
    category: np.ndarray,
    shape: tuple[int, int],
    sharers: np.ndarray | None = None,
) -> list[Cells]:
    """Leaves out messages whose thread, group or category is -1. `sharers` is as for a `Tally`."""
    columns, sizes = [(group, shape[0]), (category, shape[1])], np.ones(1, np.intp)
    if sharers is not None:
        # The weight rides in the key, as one plain sort is several times faster than an argsort.
        occurs = np.zeros(sharers.max(initial=0) + 1, bool)
        occurs[sharers] = True
        sizes = np.flatnonzero(occurs)
        columns.append(((occurs.cumsum() - 1).astype(np.int16)[sharers], sizes.size))
    key = packed(thread, *columns)
    key.sort()
    key, weight_bits = key[key.searchsorted(key.dtype.type(0)) :], _bits(sizes.size)

    def summed(span: slice) -> Cells:
        cell = key[span] >> weight_bits
        starts, messages = runs_of(cell)
        weight = None
        if sharers is not None:
            weight = np.add.reduceat((1 / sizes)[_low_bits(key[span], weight_bits)], starts)
        narrowest = np.min_scalar_type(messages.max())
        return Cells(shape, cell[starts], messages.astype(narrowest), weight)

    # Each batch also fills tables of the whole shape.
    at_once = max(_MESSAGES_AT_ONCE, shape[0] * shape[1])
    return list(map(summed, _spans(key, _bits(*shape) + weight_bits, at_once)))


def sharers_of(group: np.ndarray, unit: np.ndarray) -> np.ndarray:
    """For each message, how many its thread or author has in its group. 1 if either is -1."""
    n_groups, size = int(group.max(initial=0)) + 1, group.size
    key = packed(unit, (group, n_groups), (np.arange(size, dtype=np.int32), size))
    key.sort()
    key, sharers = key[key.searchsorted(key.dtype.type(0)) :], np.ones(size, np.int32)
    for span in _spans(key, _bits(size), _MESSAGES_AT_ONCE):
        lengths = runs_of(key[span] >> _bits(size))[1]
        sharers[_low_bits(key[span], _bits(size))] = np.repeat(lengths, lengths)
    return sharers


def packed(first: np.ndarray, *columns: tuple[np.ndarray, int]) -> np.ndarray:
    """One key that sorts as the columns do, each given with the number that its values lie below.

    It is negative where any of them is.
    """
    bits = _bits(int(first.max(initial=0)) + 1, *(size for _, size in columns))
    if bits > 63:
        raise SettingError("There are too many groups for so many messages; choose fewer.")
    key: np.ndarray = first.astype(np.int32 if bits < 32 else np.int64)
    for column, size in columns:
        key <<= _bits(size)
        key |= column
    return key


def runs_of(rising: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Where each run of equal values starts, and its length."""
    is_edge = np.ones(rising.size + 1, bool)
    is_edge[1:-1] = rising[1:] != rising[:-1]
    edges = np.flatnonzero(is_edge)
    return edges[:-1], edges[1:] - edges[:-1]


def _spans(key: np.ndarray, bits_below: int, size: int) -> Iterator[slice]:
    """Of about `size` rising keys. Keys that differ only in the `bits_below` stay together."""
    starts = key.searchsorted(key[::size] >> bits_below << bits_below)
    return (slice(*ends) for ends in pairwise(sorted({*starts.tolist(), key.size})))


def _bits(*sizes: int) -> int:
    return sum(int(size - 1).bit_length() for size in sizes)


def _low_bits(key: np.ndarray, bits: int) -> np.ndarray:
    return key & ((1 << bits) - 1)
