"""Frequent phrases. They change how topics are shown, and never what a model sees."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
import polars as pl

from threadtopics.text.vocabulary import Vocabulary
from threadtopics.text.words import Words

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


def find_phrases(samples: Iterable[Words], vocabulary: Vocabulary) -> list[Phrase]:
    """Runs of words that begin and end with a known word and often stand together."""
    uses = np.zeros(len(vocabulary.words), np.int64)
    tables = []
    for words in samples:
        known = vocabulary.ids_of(words.spellings)[words.ids]
        uses += np.bincount(known[known >= 0], minlength=uses.size)
        tables += [_repeated_runs(words, known >= 0, size) for size in range(2, _LONGEST + 1)]
    totals = pl.concat(tables).group_by("text").sum().filter(pl.col("count") >= _LEAST_COUNT)
    phrases = []
    for text, count in totals.sort("text").iter_rows():
        ids = [vocabulary.ids[word] for word in text.split(" ") if word in vocabulary.ids]
        share = count / max(1, min((uses[word] for word in ids), default=0))
        if share >= _LEAST_SHARE and len(set(ids)) == len(ids) > 1:
            phrases.append(Phrase(text, ids, round(float(share), 3)))
    return phrases


def _repeated_runs(words: Words, is_known: np.ndarray, size: int) -> pl.DataFrame:
    starts = np.flatnonzero(is_known[: max(is_known.size - size + 1, 0)])
    starts = starts[is_known[starts + size - 1]]
    for step in range(1, size):
        starts = starts[words.joined[starts + step]]
    places = [str(step) for step in range(size)]
    runs = pl.DataFrame({place: words.ids[starts + int(place)] for place in places})
    runs = runs.group_by(places).len("count").filter(pl.col("count") > 1)
    spelled = [words.spellings.gather(runs[place]) for place in places]
    return runs.select(pl.concat_str(spelled, separator=" ").alias("text"), "count")
