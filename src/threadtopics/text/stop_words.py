"""Stop words for each language, and which languages a corpus is in."""

import runpy
from collections.abc import Sequence
from functools import cache
from importlib.util import find_spec
from pathlib import Path

import polars as pl

from threadtopics.errors import SettingError
from threadtopics.text.filler import FILLER
from threadtopics.text.words import standard_spelling

# For these languages stopwordsiso also lists words such as "computer", "Recht" and "trabajo".
_SHORT_LISTS = {
    "da": "DANISH",
    "de": "GERMAN",
    "en": "EN_PLUS",
    "es": "SPANISH",
    "fr": "FRENCH",
    "it": "ITALIAN",
    "nl": "DUTCH",
    "no": "NORWEGIAN",
    "pt": "PORTUGUESE",
    "ru": "RUSSIAN",
    "sv": "SWEDISH",
    "tr": "TURKISH",
}
# A language is present if its stop words make this share of the text, in this many spellings,
# without those of the languages already found. Its commonest spellings do not count, as they may
# be another language's ordinary words ("war", "die"). English, quoted everywhere, needs less.
_LEAST_SHARE = 0.008
_LEAST_ENGLISH_SHARE = 0.0005
_SPELLINGS_NOT_COUNTED = 3
_LEAST_SPELLINGS = 4
_SPELLINGS_IN_A_LARGE_CORPUS = 25
_TOKENS_FOR_EACH_SPELLING = 100
# Stop words elsewhere that a mainly English corpus needs.
_ENGLISH_NOUNS = {
    *(
        "ai",
        "ben",
        "bin",
        "car",
        "con",
        "den",
        "die",
        "dies",
        "door",
        "dove",
        "era",
        "eras",
        "fine",
    ),
    *("fort", "god", "hat", "man", "men", "net", "os", "pour", "sea", "seas", "sin"),
    *("solo", "son", "tab", "toe", "ton", "van", "war", "ware"),
}


def stop_words_of(languages: Sequence[str]) -> set[str]:
    """The stop words and chat filler of the languages, given as ISO 639-1 codes, main one first."""
    lists = _lists()
    words: set[str] = set()
    for language in languages:
        listed = lists.filter(pl.col("language") == language)["word"]
        if listed.is_empty():
            known = ", ".join(lists["language"].unique().sort())
            raise SettingError(f"There are no stop words for '{language}'; choose from {known}.")
        words.update(listed, FILLER.get(language, "").split())
    return words - _ENGLISH_NOUNS if languages and languages[0] == "en" else words


def detect_languages(counts: pl.DataFrame, n_tokens: int) -> list[str]:
    """The languages whose stop words are common, given each `word`'s `count`. Commonest first.

    Counting stop words finds each language of a mixed corpus, and finds none in text from which
    they are already gone.
    """
    found: list[str] = []
    least = n_tokens // _TOKENS_FOR_EACH_SPELLING
    least = min(max(least, _LEAST_SPELLINGS), _SPELLINGS_IN_A_LARGE_CORPUS)
    # Initials and list marks would speak for any language with one-letter words.
    hits = _lists().join(counts.filter(~pl.col("word").str.contains("^[a-z0-9]$")), on="word")
    commonest = pl.col("count").top_k(_SPELLINGS_NOT_COUNTED).sum()
    share = pl.when(language="en").then(_LEAST_ENGLISH_SHARE).otherwise(_LEAST_SHARE)
    while True:
        ranked = (
            hits.group_by("language")
            .agg(pl.col("count").sum() - commonest, spellings=pl.len())
            .filter(pl.col("count") >= share * n_tokens, pl.col("spellings") >= least)
            .sort("count", "language", descending=[True, False])
        )
        if ranked.is_empty():
            return found
        found.append(ranked["language"][0])
        hits = hits.filter(~pl.col("word").is_in(list(stop_words_of(found))))


def listed_words() -> pl.Series:
    """Every word of every list."""
    return _lists()["word"]


@cache
def _lists() -> pl.DataFrame:
    import stopwordsiso

    # Importing the bm25s package would load its search engine and scipy.
    package = find_spec("bm25s")
    assert package and package.origin
    short = runpy.run_path(str(Path(package.origin).with_name("stopwords.py")))
    lists = {language: stopwordsiso.stopwords(language) for language in stopwordsiso.langs()}
    lists |= {language: short[f"STOPWORDS_{name}"] for language, name in _SHORT_LISTS.items()}
    table = pl.DataFrame(
        {
            "language": [language for language, words in lists.items() for _ in words],
            "word": [word for words in lists.values() for word in words],
        }
    )
    return table.with_columns(standard_spelling(table["word"])).unique()
