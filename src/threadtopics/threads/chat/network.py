"""A small neural network that gives each candidate parent a chance."""

from typing import NamedTuple

import numpy as np

from threadtopics.row_maths import softmax

# Few enough at a time that the layers stay in the processor's cache.
_MESSAGES_IN_CACHE = 128


class Choices(NamedTuple):
    """Some messages, each with the same number of candidates, of which the first is itself."""

    # Messages by candidates by features.
    pairs: np.ndarray
    # Messages by candidates: rows of the table of message features, and which are no padding.
    candidates: np.ndarray
    valid: np.ndarray


class Network(NamedTuple):
    """Two hidden layers of rectified units. The first sees the pair and both its messages."""

    pair: np.ndarray
    message: np.ndarray
    candidate: np.ndarray
    first_bias: np.ndarray
    second: np.ndarray
    second_bias: np.ndarray
    output: np.ndarray

    def layers(
        self, choices: Choices, of_candidates: np.ndarray, of_messages: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Both hidden layers, with a row for each pair, and the chances.

        It is given the features of each candidate and of each message, times their weights.
        """
        pairs, _, valid = choices
        first = pairs.reshape(valid.size, -1) @ self.pair
        first += of_candidates
        first.reshape(*valid.shape, -1)[:] += (of_messages + self.first_bias)[:, None]
        first.clip(0, np.inf, out=first)  # Three times as fast as `maximum`.
        second = first @ self.second
        second += self.second_bias
        second.clip(0, np.inf, out=second)
        score = np.where(valid, (second @ self.output).reshape(valid.shape), -np.inf)
        return first, second, softmax(score)

    def chances(self, choices: Choices, messages: np.ndarray) -> np.ndarray:
        """`choices` has a row for each row of `messages`, the table of their features."""
        as_candidate, as_message = messages @ self.candidate, messages @ self.message
        chance = np.empty(choices.valid.shape, np.float32)
        for start in range(0, len(messages), _MESSAGES_IN_CACHE):
            rows = slice(start, start + _MESSAGES_IN_CACHE)
            part = Choices(*(array[rows] for array in choices))
            of_candidates = as_candidate.take(part.candidates.ravel(), axis=0)
            chance[rows] = self.layers(part, of_candidates, as_message[rows])[2]
        return chance
