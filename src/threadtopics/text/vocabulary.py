"""Which words a model knows."""

from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import compress, pairwise
from typing import Any

import numpy as np
import polars as pl

from threadtopics.errors import InputError, option
from threadtopics.offsets import offsets_of, sum_runs
from threadtopics.text.folding import fold
from threadtopics.text.hashes import WordTable
from threadtopics.text.language import UNKNOWN, language_codes, stop_words_of
from threadtopics.text.rules import TextSettings, WordRules
from threadtopics.text.words import SplitText, split_words

# The rare-word cut starts at 1 and rises by one at each of these numbers of tokens.
_RARE_CUT_STEPS = (1_000, 30_000, 300_000, 1_000_000)
_MOST_SPELLINGS = 500_000


@dataclass(frozen=True)
class Vocabulary:
    """Words in their commonest form, by falling count, then spelling. A word's id is its place.

    The words that an update adds follow those that were known.
    """

    words: list[str]
    counts: np.ndarray
    # The id of each other form that the corpus has: "loaves" and "#loaf" for "loaf".
    forms: dict[str, int] = field(default_factory=dict)
    rules: WordRules = field(default_factory=WordRules)

    def to_json(self) -> dict[str, Any]:
        """All but the counts."""
        return {"words": self.words, "forms": self.forms, "rules": self.rules.to_json()}

    @staticmethod
    def from_json(stored: dict[str, Any], counts: np.ndarray) -> "Vocabulary":
        return Vocabulary(stored["words"], counts, stored["forms"], WordRules(**stored["rules"]))

    @cached_property
    def ids(self) -> dict[str, int]:
        """The id of every form of every word."""
        return {word: place for place, word in enumerate(self.words)} | self.forms

    def only(self, is_kept: np.ndarray) -> "Vocabulary":
        """Without the other words and their forms."""
        ids = (np.cumsum(is_kept) - 1).tolist()
        forms = {form: ids[word] for form, word in self.forms.items() if is_kept[word]}
        return Vocabulary(
            list(compress(self.words, is_kept)), self.counts[is_kept], forms, self.rules
        )

    def ids_of(self, spellings: pl.Series) -> np.ndarray:
        """The id of each spelling, or -1."""
        found, rows = self._table.rows_of(spellings)
        ids = np.full(len(spellings), -1, np.int32)
        ids[found] = rows[:, 0]
        return ids

    @cached_property
    def _table(self) -> WordTable:
        """Like `ids`. It is several times as quick for many spellings."""
        ids = np.append(np.arange(len(self.words)), np.fromiter(self.forms.values(), int))
        return WordTable(pl.Series([*self.words, *self.forms], dtype=pl.String), 0, ids, 1)

    def ids_in(self, texts: Iterable[str]) -> list[list[int]]:
        """The ids of the known words of each text, such as a seed word or a definition.

        A text is split as the messages were, and its words may be in forms that they never used.
        """
        texts = list(texts)
        split = split_words(pl.Series([*texts, ""]), terms=self.rules.terms)
        ids = self.ids_of(split.spellings)
        if self.rules.fold_words and (split.spellings.filter(ids < 0) != "").any():
            known = pl.Series("word", list(self.ids))
            words = pl.concat([known, split.spellings]).to_frame()
            keys = fold(words.with_columns(language=pl.lit(self.rules.main_language), count=1))
            by_key = dict(zip(keys[: len(known)][::-1], reversed(self.ids.values()), strict=True))
            ids = np.where(ids < 0, [by_key.get(key, -1) for key in keys[len(known) :]], ids)
        found = (ids[split.ids[start:stop]] for start, stop in pairwise(split.offsets))
        return [
            [self.ids[text]] if text in self.ids else each[each >= 0].tolist()
            for text, each in zip(texts, found, strict=False)
        ]

    def encode(
        self, spellings: pl.Series, offsets: np.ndarray, tokens: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        """The offsets and word ids of the known tokens. Each is a place among the `spellings`."""
        ids = self.ids_of(spellings).take(tokens)
        return offsets_of(sum_runs(ids >= 0, offsets)), ids[ids >= 0]


def count_words(text: SplitText, kept: np.ndarray, language: np.ndarray) -> pl.DataFrame:
    """The `count` of each `word` in each `language`, which is null for tokens that were given."""
    is_given = text.sum_by_message(text.given) > 0
    counts = text.count(kept, np.where(is_given, UNKNOWN, language))
    return counts.with_columns(language_codes(counts["language"].to_numpy()))


def build_vocabulary(
    counts: pl.DataFrame, settings: TextSettings, rules: WordRules, had_words: bool = True
) -> tuple[Vocabulary, dict[str, Any]]:
    """Choose from the summed `count_words` tables. Also gives the choices that were made."""
    # Folding the millions of spellings that a huge corpus uses once would take a gigabyte.
    if counts.height > (most := max(_MOST_SPELLINGS, 5 * settings.max_words)):
        counts = counts.top_k(most, by=["count", "word", "language"])
    forms = (
        counts.filter(~(pl.col("word").str.starts_with("#") & settings.hashtag_labels))
        .sort("count", "language", descending=True)
        .group_by("word")
        .agg(pl.first("language"), pl.sum("count"), given=pl.col("language").has_nulls())
    )
    forms = _without_stop_words(forms, settings, rules)
    n_tokens = int(forms["count"].sum())
    min_count = settings.min_count or 1 + sum(n_tokens >= step for step in _RARE_CUT_STEPS)
    is_bare_noun = pl.col("key").str.contains("^[가-힣]+$") & ~pl.col("word").str.starts_with("#")
    kept = (
        forms.filter(pl.sum("count").over("key") >= min_count)
        .sort("count", "word", descending=[True, False])
        .group_by("key")
        .agg(pl.first("word"), pl.sum("count"), forms="word")
        # Korean writes a noun with whatever particle the sentence needs.
        .with_columns(word=pl.when(is_bare_noun).then("key").otherwise("word"))
        .sort("count", "word", descending=[True, False])
        .head(settings.max_words)
    )
    if kept.is_empty():
        raise InputError(_why_no_words(n_tokens, min_count, had_words))
    by_size = counts.drop_nulls().group_by("language").agg(pl.sum("count"))
    detected = by_size.sort("count", "language", descending=[True, False])["language"]
    listed = [code for code in detected if (rules.by_language or {}).get(code)]
    choices = {
        "stop_languages": list(settings.stop_languages or listed),
        "found_function_words": rules.everywhere if settings.stop_languages is None else [],
        "min_count": min_count,
        "given_tokens": bool(forms["given"].any()),
        "words": kept.height,
        "tokens": int(kept["count"].sum()),
    }
    others = kept.with_row_index().explode("forms", empty_as_null=False)
    others = others.filter(pl.col("forms") != pl.col("word")).select("forms", "index")
    words, totals = kept["word"].to_list(), kept["count"].to_numpy()
    return Vocabulary(words, totals, dict(sorted(others.iter_rows())), rules), choices


def grown_vocabulary(known: Vocabulary, counts: pl.DataFrame, settings: TextSettings) -> Vocabulary:
    """`known`, and then the words that a fit would choose and that it has in no form."""
    # The rules of format 1 do not hold its stop lists.
    listed = stop_words_of(settings.stop_languages or [])
    counts = counts.filter(~pl.col("word").is_in(list(listed)) | pl.col("language").is_null())
    try:
        found = build_vocabulary(counts, settings, known.rules)[0]
    except InputError:  # No word is common enough.
        return known
    is_new = np.ones(len(found.words), bool)
    is_new[[word for form, word in found.ids.items() if form in known.ids]] = False
    new = found.only(is_new)
    forms = known.forms | {form: word + len(known.words) for form, word in new.forms.items()}
    counted = np.append(known.counts, new.counts)
    return replace(known, words=known.words + new.words, counts=counted, forms=forms)


def _without_stop_words(
    forms: pl.DataFrame, settings: TextSettings, rules: WordRules
) -> pl.DataFrame:
    """With the `key` that a word's forms share. The user's stop words go in all their forms."""
    own = pl.Series("word", settings.stop_words, pl.String)
    if settings.stop_words:
        spellings = split_words(own, terms=rules.terms).spellings
        own = pl.concat([own, spellings.filter(spellings != "")])
    unseen = own.to_frame().with_columns(language=pl.lit(rules.main_language), count=0, given=False)
    forms = pl.concat([forms, unseen], how="vertical_relaxed")
    keys = fold(forms) if rules.fold_words else forms["word"]
    forms = forms.with_columns(key=pl.when("given").then(" " + pl.col("word")).otherwise(keys))
    is_stopped = pl.col("word").is_in(own.implode())
    return forms.filter(~pl.col("key").is_in(pl.col("key").filter(is_stopped).implode()))


def _why_no_words(n_tokens: int, min_count: int, had_words: bool) -> str:
    if n_tokens:
        return (
            f"No word occurs {min_count} times, so filtering left no words; lower "
            f"{option('min_count')}."
        )
    if had_words:
        return (
            "Every word is a stop word, so filtering left no words; keep them with "
            f"{option('stop_languages', [])}, or name another column with {option('text')}."
        )
    return f"The messages hold no words; name the column that has the text with {option('text')}."
