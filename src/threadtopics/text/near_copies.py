"""Messages that fill in one template, such as a bot's, and so weigh as repeats do."""

from typing import NamedTuple

import numpy as np

from threadtopics.text.hashes import frequent, look_up
from threadtopics.text.words import SplitText

_LEAST_WORDS, _MOST_WORDS = 5, 40
_LEAST_COPIES = 20
# Pairs reach over a blank of the template.
_STEPS = (1, 2, 3)
_AS_COMMON = 0.7
_LEAST_FIXED_WORDS, _LEAST_FIXED_SHARE = 4, 0.4


class CommonPairs(NamedTuple):
    """The sorted hashes of pairs of nearby words that many short messages have."""

    hashes: np.ndarray
    counts: np.ndarray


class _Words(NamedTuple):
    """The words that count in short messages, and the `lengths` of all messages in such words."""

    hashes: np.ndarray
    message: np.ndarray
    lengths: np.ndarray

    def pairs(self, step: int) -> np.ndarray:
        """The hash of each word with that so many further on, be it in another message."""
        return self.hashes[:-step] * np.uint64(3) + self.hashes[step:]


def common_pairs(text: SplitText, kept: np.ndarray) -> CommonPairs:
    return _common_pairs(_short_messages(text, kept))


def template_fingerprints(text: SplitText, kept: np.ndarray, common: CommonPairs) -> np.ndarray:
    """Equal for messages that have the same fixed words; 0 for those that fill in no template."""
    prints = np.zeros(text.n_messages, np.uint64)
    if common.hashes.size:
        words = _short_messages(text, kept)
        fixed = _fixed_words(words, common)
        np.add.at(prints, words.message[fixed], words.hashes[fixed])
    return prints


def fills_blanks(text: SplitText, kept: np.ndarray) -> np.ndarray:
    """The one-line messages whose fixed words have two or more blanks among them."""
    words = _short_messages(text, kept & text.by_token(text.sum_by_message(text.opens_line) == 1))
    fixed = _fixed_words(words, _common_pairs(words))
    message = words.message[fixed]
    opens_stretch = (np.diff(fixed, prepend=-2) > 1) | (np.diff(message, prepend=-1) > 0)
    return np.bincount(message[opens_stretch], minlength=text.n_messages) > 2


def _short_messages(text: SplitText, kept: np.ndarray) -> _Words:
    kept = kept & ~text.given
    lengths = text.sum_by_message(kept)
    is_short = (lengths >= _LEAST_WORDS) & (lengths <= _MOST_WORDS)
    hashes = text.hashes.take(text.ids.compress(kept & text.by_token(is_short)))
    message = np.repeat(np.arange(lengths.size, dtype=np.int32), lengths * is_short)
    return _Words(hashes, message, lengths)


def _common_pairs(words: _Words) -> CommonPairs:
    pairs = [words.pairs(step)[words.message[:-step] == words.message[step:]] for step in _STEPS]
    return CommonPairs(*frequent(np.concatenate(pairs), _LEAST_COPIES))


def _fixed_words(words: _Words, common: CommonPairs) -> np.ndarray:
    """Their places among the `words`, in order.

    A template's own pairs are all about as common as it is. Those with a blank are rarer.
    """
    pairs = []
    for step in _STEPS:
        first, places = look_up(words.pairs(step), common.hashes)
        found = np.array([first, first + step, common.counts[places]])
        pairs.append(found[:, words.message[first] == words.message[first + step]])
    first, second, counts = np.hstack(pairs)
    most = np.zeros(words.lengths.size, counts.dtype)
    np.maximum.at(most, words.message[first], counts)
    is_own = counts >= _AS_COMMON * most[words.message[first]]
    fixed = np.union1d(first[is_own], second[is_own])
    message = words.message[fixed]
    least = np.maximum(_LEAST_FIXED_WORDS, _LEAST_FIXED_SHARE * words.lengths)
    return fixed[(np.bincount(message, minlength=least.size) >= least)[message]]
