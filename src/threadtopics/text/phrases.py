"""Frequent phrases. They change how topics are shown, and never what a model sees."""

from dataclasses import dataclass

import numpy as np

from threadtopics.text.hashes import BASE, frequent, look_up
from threadtopics.text.vocabulary import Vocabulary
from threadtopics.text.words import SplitText

_LONGEST = 4
_LEAST_COUNT = 4
# A phrase holds at least this share of the uses of its rarest word.
_LEAST_SHARE = 0.25


@dataclass(frozen=True)
class Phrase:
    text: str
    # The known words in it. Stop words may stand between them, as in "game of thrones".
    word_ids: list[int]
    # The share of the uses of its rarest word that fall in this phrase.
    share: float


def find_phrases(words: SplitText, kept: np.ndarray, vocabulary: Vocabulary) -> list[Phrase]:
    """Runs of words that begin and end with a known word and often stand together."""
    word_of = vocabulary.ids_of(words.spellings)
    is_known = kept & (word_of >= 0).take(words.ids)
    known = word_of.take(words.ids.compress(is_known))
    uses = np.bincount(known, minlength=len(vocabulary.words))
    phrases = []
    for size in range(2, _LONGEST + 1):
        runs, counts = _repeated_runs(words, is_known, size)
        ids = word_of[runs]
        rarest = np.where(ids < 0, uses.max(), uses[ids]).min(axis=1)
        shares = counts / np.maximum(rarest, 1)
        chosen = shares >= _LEAST_SHARE
        spelled = (words.spellings.gather(column) for column in runs[chosen].T)
        for each, share, *run in zip(ids[chosen].tolist(), shares[chosen], *spelled, strict=True):
            word_ids = [word for word in each if word >= 0]
            if len(set(word_ids)) == len(word_ids):
                phrases.append(Phrase(" ".join(run), word_ids, round(float(share), 3)))
    return sorted(phrases, key=lambda phrase: phrase.text)


def _repeated_runs(
    words: SplitText, is_known: np.ndarray, size: int
) -> tuple[np.ndarray, np.ndarray]:
    """The spellings of each in a row, and how often it occurs."""
    n_runs = max(is_known.size - size + 1, 0)
    is_run = is_known[:n_runs] & is_known[size - 1 :]
    for step in range(1, size):
        is_run &= words.joined[step:][:n_runs]
    starts = np.flatnonzero(is_run)
    hashes = np.zeros(starts.size, np.uint64)
    for step in range(size):
        hashes = (hashes + words.ids[step:].take(starts).astype(np.uint64)) * BASE
    repeated, counts = frequent(hashes, _LEAST_COUNT)
    found, places = look_up(hashes, repeated)
    examples = np.empty(repeated.size, np.int64)
    examples[places] = starts[found]
    return words.ids[examples[:, None] + np.arange(size)], counts
