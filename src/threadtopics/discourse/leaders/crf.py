"""A linear-chain CRF over every root-to-leaf path of a forest at once (Li et al., 2015).

Labels are 0 for a follower and 1 for a leader, and a root leads. Paths through a message share
its forward values, and the backward recursion is linear, so one pass down and one pass up give
sums over all paths exactly.
"""

from dataclasses import dataclass

import numpy as np

from threadtopics.compiled import unrolled_kernel
from threadtopics.errors import InputError

FOLLOWER, LEADER, UNLABELLED = 0, 1, -1
# Beyond this a label is certain, and products of potentials could overflow.
_LARGEST_SCORE = 50.0


@dataclass(frozen=True)
class Paths:
    """Scaled forward-backward values, with a row for each message."""

    parent: np.ndarray
    potentials: np.ndarray
    forward: np.ndarray
    scale: np.ndarray
    # Summed over the paths through the message, of which there are `count`.
    backward: np.ndarray
    count: np.ndarray

    def leader_probability(self) -> np.ndarray:
        """The mean of a message's marginal over the paths through it."""
        mean = self.forward[:, LEADER] * self.backward[:, LEADER] / self.count
        return np.where(self.parent < 0, 1, np.minimum(mean, 1))

    def log_partition(self) -> float:
        """Summed over all paths."""
        return float((self.count * np.log(self.scale)).sum())

    def expected_pairs(self) -> np.ndarray:
        """For each reply, how many paths are expected to give (its parent, it) each label pair."""
        weight = (self.parent >= 0) / self.scale
        above = self.forward[self.parent] * weight[:, None]
        return above[:, :, None] * self.potentials * self.backward[:, None, :]


def potentials_of(scores: np.ndarray, transition: np.ndarray) -> np.ndarray:
    """[message, parent's label, own label], from each message's score for leading."""
    potentials = np.tile(np.exp(transition), (scores.size, 1, 1))
    potentials[:, :, LEADER] *= np.exp(scores.clip(-_LARGEST_SCORE, _LARGEST_SCORE))[:, None]
    return potentials


def sum_paths(parent: np.ndarray, potentials: np.ndarray) -> Paths:
    parent = check_parents(parent)
    size = parent.size
    if potentials.shape != (size, 2, 2):
        raise InputError("Each message needs a potential for every pair of labels.")
    potentials = np.require(potentials, np.float64, ["C", "W"])
    forward, backward = np.zeros((size, 2)), np.zeros((size, 2))
    scale, count = np.ones(size), np.zeros(size)
    _down_and_up(parent, potentials, forward, scale, backward, count)
    return Paths(parent, potentials, forward, scale, backward, count)


def check_parents(parent: np.ndarray) -> np.ndarray:
    stray = (parent < -1) | (parent >= np.arange(parent.size))
    if stray.any():
        raise InputError(f"Message {stray.argmax()} must come after its parent.")
    return np.require(parent, np.int32, ["C", "W"])


@unrolled_kernel
def _down_and_up(
    parent: np.ndarray,
    potentials: np.ndarray,
    forward: np.ndarray,
    scale: np.ndarray,
    backward: np.ndarray,
    count: np.ndarray,
) -> None:
    for message in range(parent.size):
        above = parent[message]
        if above < 0:
            forward[message, LEADER] = 1.0
            continue
        follows = leads = 0.0
        for label in range(2):
            follows += forward[above, label] * potentials[message, label, FOLLOWER]
            leads += forward[above, label] * potentials[message, label, LEADER]
        scale[message] = follows + leads
        forward[message, FOLLOWER] = follows / scale[message]
        forward[message, LEADER] = leads / scale[message]
    for message in range(parent.size - 1, -1, -1):
        if count[message] == 0:  # A leaf ends one path.
            count[message] = backward[message, FOLLOWER] = backward[message, LEADER] = 1.0
        above = parent[message]
        if above >= 0:
            count[above] += count[message]
            for label in range(2):
                backward[above, label] += (
                    potentials[message, label, FOLLOWER] * backward[message, FOLLOWER]
                    + potentials[message, label, LEADER] * backward[message, LEADER]
                ) / scale[message]
