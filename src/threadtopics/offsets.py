"""Runs of items that lie end to end in one array."""

import numpy as np


def offsets_of(lengths: np.ndarray) -> np.ndarray:
    """Where each of consecutive runs starts, and where the last ends."""
    offsets = np.zeros(len(lengths) + 1, np.int64)
    np.cumsum(lengths, out=offsets[1:])
    return offsets


def spans(n_items: int, size: int) -> list[slice]:
    """Consecutive runs of this size that cover the items. There is at least one."""
    return [slice(first, first + size) for first in range(0, max(n_items, 1), size)]


def sum_runs(values: np.ndarray, offsets: np.ndarray) -> np.ndarray:
    """The sum of each run. The last one ends with the values."""
    if values.dtype == bool:
        return np.diff(_set_before(values, offsets))
    sums = np.zeros(offsets.size - 1, values.dtype)
    is_filled = np.diff(offsets) > 0
    sums[is_filled] = np.add.reduceat(values, offsets[:-1][is_filled])
    return sums


def _set_before(flags: np.ndarray, places: np.ndarray) -> np.ndarray:
    """How many flags are set before each place. They are counted 64 at a time."""
    packed = np.packbits(flags, bitorder="little").tobytes() + bytes(8)
    words = np.frombuffer(packed, "<u8", len(packed) // 8)
    word, bit = places >> 6, (places & 63).astype(np.uint64)
    up_to_its_end = np.cumsum(np.bitwise_count(words), dtype=np.int64)[word]
    return up_to_its_end - np.bitwise_count(words[word] >> bit)
