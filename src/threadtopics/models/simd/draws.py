"""What the compiled samplers share: random numbers, and the choice of an index by weight."""

import numpy as np

from threadtopics.compiled import inline_kernel
from threadtopics.models.simd.lanes import (
    LANES,
    bits_above,
    element,
    keep_loops_rolled,
    lowest_bit,
    running_sums,
    total,
)

_TOKENS_AHEAD = 16


def sweep_key(random: np.random.Generator) -> int:
    """The number from which `uniform` derives all the draws of one sweep."""
    return int(random.integers(2**62))


@inline_kernel
def uniform(key: int, index: int) -> float:
    """Draw number `index` of a sweep, in [0, 1). This is SplitMix64, which needs no state."""
    bits = np.uint64(key) + np.uint64(index) * np.uint64(0x9E3779B97F4A7C15)
    bits = (bits ^ (bits >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    bits = (bits ^ (bits >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return np.int64((bits ^ (bits >> np.uint64(31))) >> np.uint64(11)) * 2.0**-53


@inline_kernel
def word_ahead(word_ids: np.ndarray, token: int) -> int:
    """The word that a sweep will reach by the time its counts can be fetched."""
    return word_ids[min(token + _TOKENS_AHEAD, word_ids.size - 1)]


@inline_kernel
def locate(weights: np.ndarray, lane_sums: np.ndarray, target: float) -> int:
    """The index at which the weights, summed one lane after another, pass the target.

    `lane_sums` is the sum of the row's steps. Rounding may, very rarely, pick a weight of zero,
    so callers check that the index is no padding.
    """
    keep_loops_rolled()
    passed = running_sums(lane_sums)
    lane = lowest_bit(bits_above(passed, target) | 1 << (LANES - 1))
    beyond = element(passed, lane) - target
    # Counting back from the lane's end takes no branch that could be mispredicted.
    index = lane
    for later in range(weights.size - LANES + lane, lane, -LANES):
        beyond -= weights[later]
        index += LANES * (beyond <= 0)
    return index


@inline_kernel
def stay_or_move(
    old: np.int64,
    own: np.float32,
    others: np.ndarray,
    lane_sums: np.ndarray,
    n_topics: int,
    draw: float,
) -> np.int64:
    """Choose between the old topic, of weight `own`, and the others. Staying needs no search."""
    target = np.float32(draw) * (own + total(lane_sums)) - own
    if target < 0:
        return old
    new = np.int64(locate(others, lane_sums, target))
    return new if new < n_topics else old
