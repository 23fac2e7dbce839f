"""Frequent phrases. They change how topics are shown, and never what a model sees."""

from dataclasses import dataclass

import numpy as np
import polars as pl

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
    known = vocabulary.ids_of(words.spellings).take(words.ids)
    is_known = kept & (known >= 0)
    uses = np.bincount(known.compress(is_known), minlength=len(vocabulary.words))
    totals = pl.concat(_repeated_runs(words, is_known, size) for size in range(2, _LONGEST + 1))
    phrases = []
    for text, count in totals.sort("text").iter_rows():
        ids = [vocabulary.ids[word] for word in text.split(" ") if word in vocabulary.ids]
        share = count / max(1, min((uses[word] for word in ids), default=0))
        if share >= _LEAST_SHARE and len(set(ids)) == len(ids) > 1:
            phrases.append(Phrase(text, ids, round(float(share), 3)))
    return phrases


def _repeated_runs(words: SplitText, is_known: np.ndarray, size: int) -> pl.DataFrame:
    n_runs = max(is_known.size - size + 1, 0)
    is_run = is_known[:n_runs] & is_known[size - 1 :]
    for step in range(1, size):
        is_run &= words.joined[step:][:n_runs]
    starts = np.flatnonzero(is_run)
    places = [str(step) for step in range(size)]
    runs = pl.DataFrame({place: words.ids[starts + int(place)] for place in places})
    runs = runs.group_by(places).len("count").filter(pl.col("count") >= _LEAST_COUNT)
    spelled = [words.spellings.gather(runs[place]) for place in places]
    return runs.select(pl.concat_str(spelled, separator=" ").alias("text"), "count")
