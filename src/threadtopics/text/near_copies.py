"""Messages that fill in one template, such as a bot's, and so weigh as repeats do."""

from typing import NamedTuple

import numpy as np

from threadtopics.text.hashes import frequent, look_up
from threadtopics.text.words import SplitText

_LEAST_WORDS, _MOST_WORDS = 5, 40
_LEAST_COPIES = 20
# Pairs reach over a blank of the template.
_FARTHEST = 3
_AS_COMMON = 0.7
_LEAST_FIXED_WORDS, _LEAST_FIXED_SHARE = 4, 0.4


class CommonPairs(NamedTuple):
    """The sorted hashes of pairs of nearby words that many short messages have."""

    hashes: np.ndarray
    counts: np.ndarray


def common_pairs(text: SplitText, kept: np.ndarray) -> CommonPairs:
    return CommonPairs(*frequent(_pairs(text, kept)[2], _LEAST_COPIES))


def template_fingerprints(text: SplitText, kept: np.ndarray, common: CommonPairs) -> np.ndarray:
    """Equal for messages that have the same fixed words; 0 for those that fill in no template."""
    fixed, prints = _fixed_words(text, kept, common), np.zeros(text.n_messages, np.uint64)
    np.add.at(prints, text.message_of[fixed], text.hashes[text.ids[fixed]])
    return prints


def fills_blanks(text: SplitText, kept: np.ndarray) -> np.ndarray:
    """The one-line messages whose fixed words have two or more blanks among them."""
    kept = kept & text.by_token(text.sum_by_message(text.opens_line) == 1)
    fixed = _fixed_words(text, kept, common_pairs(text, kept))
    place, message = np.searchsorted(np.flatnonzero(kept), fixed), text.message_of[fixed]
    opens_stretch = (np.diff(place, prepend=-2) > 1) | (np.diff(message, prepend=-1) > 0)
    return np.bincount(message[opens_stretch], minlength=text.n_messages) > 2


def _fixed_words(text: SplitText, kept: np.ndarray, common: CommonPairs) -> np.ndarray:
    """Their tokens, in order.

    A template's own pairs are all about as common as it is. Those with a blank are rarer.
    """
    first, second, hashes = _pairs(text, kept)
    found, places = look_up(hashes, common.hashes)
    counts, message = common.counts[places], text.message_of[first[found]]
    most = np.zeros(text.n_messages, counts.dtype)
    np.maximum.at(most, message, counts)
    found = found[counts >= _AS_COMMON * most[message]]
    fixed = np.union1d(first[found], second[found])
    message = text.message_of[fixed]
    least = np.maximum(_LEAST_FIXED_WORDS, _LEAST_FIXED_SHARE * text.sum_by_message(kept))
    return fixed[(np.bincount(message, minlength=text.n_messages) >= least)[message]]


def _pairs(text: SplitText, kept: np.ndarray) -> tuple[np.ndarray, ...]:
    """The first and the second token of each pair, and its hash."""
    kept = kept & ~text.given
    lengths = text.sum_by_message(kept)
    kept &= text.by_token((lengths >= _LEAST_WORDS) & (lengths <= _MOST_WORDS))
    token = np.flatnonzero(kept)
    hashes, message = text.hashes.take(text.ids[token]), text.message_of[token]
    token, parts = token.astype(np.int32), []
    for step in range(1, _FARTHEST + 1):
        pair = hashes[:-step] * np.uint64(3) + hashes[step:]
        together = message[:-step] == message[step:]
        parts.append([each[together] for each in (token[:-step], token[step:], pair)])
    return tuple(map(np.concatenate, zip(*parts, strict=True)))
