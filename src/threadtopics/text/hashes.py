"""Find the few of many 64-bit hashes that matter."""

import numpy as np

_SIEVE_BITS = 20


def frequent(hashes: np.ndarray, times: int) -> tuple[np.ndarray, np.ndarray]:
    """The sorted hashes that occur at least so many times, and how often they do."""
    ordered = np.sort(hashes)
    later = ordered[times - 1 :]
    found, extra = np.unique(later[later == ordered[: later.size]], return_counts=True)
    return found, extra + times - 1


def look_up(hashes: np.ndarray, known: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Which of the hashes are among the sorted `known` ones, and their places there."""

    def first_bits(some: np.ndarray) -> np.ndarray:
        return (some.view(np.uint64) >> np.uint64(64 - _SIEVE_BITS)).view(np.int64)

    # The first bits rule out nearly all at a tenth of the cost of a search.
    sieve = np.zeros(1 << _SIEVE_BITS, bool)
    sieve[first_bits(known)] = True
    likely = np.flatnonzero(sieve.take(first_bits(hashes)))
    places = np.searchsorted(known, hashes[likely]).clip(max=known.size - 1)
    is_known = known[places] == hashes[likely]
    return likely[is_known], places[is_known]
