"""Find the few of many 64-bit hashes that matter."""

import numpy as np
import polars as pl

# Runs of words are hashed as polynomials in this odd number, modulo 2 ** 64.
BASE = np.uint64(0x9E3779B97F4A7C15)
# The sieve has about this many cells for each known hash.
_CELLS_A_HASH, _MOST_SIEVE_BITS = 128, 20


def frequent(hashes: np.ndarray, times: int) -> tuple[np.ndarray, np.ndarray]:
    """The sorted hashes that occur at least so many times, and how often they do."""
    ordered = np.sort(hashes)
    later = ordered[times - 1 :]
    found, extra = np.unique(later[later == ordered[: later.size]], return_counts=True)
    return found, extra + times - 1


def look_up(hashes: np.ndarray, known: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Which of the hashes are among the sorted `known` ones, and their places there."""
    bits = min((_CELLS_A_HASH * known.size + 1).bit_length(), _MOST_SIEVE_BITS)

    def first_bits(some: np.ndarray) -> np.ndarray:
        return (some.view(np.uint64) >> np.uint64(64 - bits)).view(np.int64)

    # The first bits rule out nearly all at a tenth of the cost of a search.
    sieve = np.zeros(1 << bits, bool)
    sieve[first_bits(known)] = True
    likely = np.flatnonzero(sieve.take(first_bits(hashes)))
    places = np.searchsorted(known, hashes[likely]).clip(max=known.size - 1)
    is_known = known[places] == hashes[likely]
    return likely[is_known], places[is_known]


class WordTable:
    """A row of values for each of some words, filled in from its cells. The rest are zero."""

    def __init__(
        self, words: pl.Series, columns: np.ndarray | int, values: np.ndarray, width: int
    ) -> None:
        self._hashes, rows = np.unique(words.hash().to_numpy(), return_inverse=True)
        self._rows = np.zeros((self._hashes.size, width), values.dtype)
        self._rows[rows, columns] = values
        self._given = words, columns, values, width

    def __reduce__(self) -> tuple[type, tuple[object, ...]]:
        """A copy hashes its words anew, as another release of polars gives other hashes."""
        return WordTable, self._given

    def rows_of(self, words: pl.Series) -> tuple[np.ndarray, np.ndarray]:
        """The places of the words that it has, and their rows."""
        found, places = look_up(words.hash().to_numpy(), self._hashes)
        return found, self._rows[places]
