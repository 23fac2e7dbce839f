"""How the messages write a word, which tells an ordinary word from a name or a handle."""

import re
from collections.abc import Mapping, Sequence
from functools import cache, cached_property
from typing import NamedTuple

import numpy as np
import polars as pl

from threadtopics.analysis.rows import messages_at
from threadtopics.analysis.shares.weighting import numbers
from threadtopics.store.stored_run import StoredRun
from threadtopics.text.clean import own_words
from threadtopics.text.unspaced import add_spaces
from threadtopics.text.words import standard_spelling
from threadtopics.writing_systems import UNSPACED

RUN = r"[\p{L}\p{M}\p{N}]+"
_WRITTEN = r"[\p{L}\p{M}\p{N}_]+"
_GREETING = (
    "thanks|thank you|thx|cheers|hi|hey|hello|dear|sorry|welcome|agree with|posted by|cc|ping"
    "|gracias|hola|merci|bonjour|salut|danke|hallo|grazie|ciao|obrigad[oa]|спасибо|привет|谢谢|感谢"
)
_NAME = rf"{_WRITTEN}(?: \p{{Lu}}{_WRITTEN})?"
# Where one speaks to a person, or of what they said.
_ADDRESSES = (
    rf"(?:^|[\s.])(?i:{_GREETING}),? +{_NAME}",
    rf"(?m:^|[.!?] +){_NAME}[,:](?:\s|$)",
    rf", {_NAME}(?:[.!?]|$)",
    rf"{_NAME}(?:['’]s)? (?:said|wrote|writes|is right|is wrong|post|comment|schrieb)(?-u:\b)",
)
_CAMEL_CASE = r"\p{Ll}\p{Lu}"
_SAMPLE_MESSAGES = 200_000
_MESSAGES_AT_ONCE = 20_000
_SAMPLE_CHARACTERS = 2_000
_DICTIONARIES = 3


class Use(NamedTuple):
    """How often a word occurs in all, and in each way."""

    total: int = 0
    lower_case: int = 0
    camel_case: int = 0
    underscored: int = 0
    addressed: int = 0


def word_runs(text: pl.Series) -> pl.Series:
    """Each text's runs of letters and digits, as the vocabulary would spell them."""
    return standard_spelling(add_spaces(text)).str.extract_all(RUN)


class WordUse:
    def __init__(self, run: StoredRun) -> None:
        self._run = run
        self._languages = {"en", *run.manifest.vocabulary["stop_languages"][:_DICTIONARIES]}

    def of(self, words: Sequence[str]) -> dict[str, Use]:
        found = self._counts.filter(pl.col("word").is_in(words))
        return dict.fromkeys(words, Use()) | {row[0]: Use(*row[1:]) for row in found.iter_rows()}

    def in_dictionary(self, word: str) -> bool:
        """Whether a dictionary of the run's languages has it, other than as a proper noun."""
        if is_unspaced(word):
            import rjieba

            tags = [tag for _, tag in rjieba.tag(word, hmm=False)]
            return len(tags) == 1 and not tags[0].startswith(("nr", "x", "zg", "eng"))
        lemmas = (_dictionary(language).get(word) for language in self._languages)
        return any(lemma and lemma == lemma.lower() for lemma in lemmas)

    @cached_property
    def _counts(self) -> pl.DataFrame:
        rows, text = self._sample(), pl.col("text").str.head(_SAMPLE_CHARACTERS)
        batches = np.split(rows, range(_MESSAGES_AT_ONCE, rows.size, _MESSAGES_AT_ONCE))
        parts = [_uses(messages_at(self._run, batch, text).to_series()) for batch in batches]
        return pl.concat(parts).group_by("word").sum()

    def _sample(self) -> np.ndarray:
        """Rising rows. Threads are numbered by their hashes, so the first are a fair sample."""
        thread = numbers(self._run, "thread")
        last = min(_SAMPLE_MESSAGES, thread.size) - 1
        rows = np.flatnonzero(thread <= np.partition(thread, last)[last])
        return np.sort(rows[np.argsort(thread[rows], kind="stable")[:_SAMPLE_MESSAGES]])


def _uses(text: pl.Series) -> pl.DataFrame:
    text = add_spaces(own_words(text))
    addresses = pl.concat([_found(text, pattern) for pattern in _ADDRESSES])
    addresses = addresses.str.replace(rf"^\W*(?i:{_GREETING}),? ", "")
    written, count = pl.col("written"), pl.col("count").cast(pl.Int64)
    is_joined = written.str.contains(r"[^_]_+[^_]")
    anywhere = _found(text, _WRITTEN).value_counts()
    addressed = _found(addresses, _WRITTEN).value_counts()
    table = pl.concat(
        [
            anywhere.select(
                word=written,
                total=count,
                lower_case=count * (~is_joined & (written == written.str.to_lowercase())),
                camel_case=count * written.str.contains(_CAMEL_CASE),
                underscored=count * is_joined,
            ),
            addressed.select(word=written, addressed=count),
        ],
        how="diagonal",
    )
    words = standard_spelling(table["word"]).str.split("_")
    return table.with_columns(words).explode("word", empty_as_null=False).group_by("word").sum()


def _found(text: pl.Series, pattern: str) -> pl.Series:
    found = text.str.extract_all(pattern).explode(empty_as_null=False, keep_nulls=False)
    return found.alias("written")


def is_unspaced(word: str) -> bool:
    return bool(re.search(UNSPACED, word))


@cache
def _dictionary(language: str) -> Mapping[str, str]:
    """Each form of a word, with its lemma."""
    from simplemma.strategies import DefaultDictionaryFactory

    try:
        return DefaultDictionaryFactory().get_dictionary({"no": "nb"}.get(language, language))
    except ValueError:
        return {}
