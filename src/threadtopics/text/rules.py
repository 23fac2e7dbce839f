"""Which tokens of a message count. What a fit learns about that is saved with its model."""

from dataclasses import dataclass, field, fields, replace
from functools import cached_property
from typing import Any

import numpy as np
import polars as pl

from threadtopics.text.boilerplate import Passages
from threadtopics.text.function_words import listed_by_language, unlisted_function_words
from threadtopics.text.hashes import WordTable
from threadtopics.text.language import (
    UNKNOWN,
    detect_languages,
    language_codes,
    language_numbers,
    languages,
    stop_lists,
    stop_words_of,
    word_lists,
)
from threadtopics.text.near_copies import fills_blanks
from threadtopics.text.words import SplitText, split_words

MAX_WORDS = 100_000
# A first post with fewer words of prose than this is known by the first words of its code.
_LEAST_PROSE_WORDS, _MOST_CODE_WORDS = 2, 12


@dataclass(frozen=True)
class TextSettings:
    """The user's say in the vocabulary. None leaves a choice to the data."""

    stop_words: tuple[str, ...] = ()
    stop_languages: tuple[str, ...] | None = None
    min_count: int | None = None
    max_words: int = MAX_WORDS
    hashtag_labels: bool = False
    # Keep "AT&T" and "F-35" whole.
    terms: bool = True
    # Count the forms of a word as one.
    fold_words: bool = True
    keep_boilerplate: bool = False
    # Open a topic's list, and so its name, with words that many of its messages use.
    names_from_messages: bool = True


@dataclass(frozen=True)
class SplitThreads:
    """Whole threads in depth-first order. All but `text` is for each message."""

    text: SplitText
    thread: np.ndarray
    parent: np.ndarray
    depth: np.ndarray
    language: np.ndarray


@dataclass(frozen=True)
class SortedTokens:
    """For each token: whether it counts, and if not, whether it was set aside and why."""

    kept: np.ndarray
    set_aside: dict[str, np.ndarray]


@dataclass(frozen=True)
class WordRules:
    terms: bool = True
    fold_words: bool = True
    # That of messages whose own language is unknown.
    main_language: str = "en"
    # Function words in their plain spelling: those of every message, and those of each language.
    # A language that the fit did not meet has its stop list. None turns the second kind off.
    everywhere: list[str] = field(default_factory=list)
    by_language: dict[str, list[str]] | None = None
    # The hashes of the recurring passages. None keeps all boilerplate.
    passages: list[int] | None = None

    def to_json(self) -> dict[str, Any]:
        return {each.name: getattr(self, each.name) for each in fields(self)}

    def language_of(self, threads: SplitThreads) -> np.ndarray:
        main = list(languages()).index(self.main_language)
        return np.where(threads.language == UNKNOWN, main, threads.language)

    def is_function_word(self, threads: SplitThreads) -> np.ndarray:
        text = threads.text
        present, place = np.unique(self.language_of(threads), return_inverse=True)
        is_listed = np.zeros((present.size, len(text.spellings)), bool)
        listed, rows = self._listed.rows_of(text.facts["plain"])
        is_listed[:, listed] = (rows[:, present] | rows[:, -1:]).T
        return is_listed.take(text.cells(place)) & ~text.given

    def sort_tokens(self, threads: SplitThreads) -> SortedTokens:
        text = threads.text
        is_content = text.is_word & ~self.is_function_word(threads)
        if self.passages is None:
            return SortedTokens(is_content, {"recurring_passages": np.zeros_like(is_content)})
        passages = Passages(text, is_content)
        recurring = passages.covered_by(np.array(self.passages, np.uint64), threads.parent)
        copied = passages.copied(threads.depth) & ~recurring
        own = is_content & ~recurring & ~copied
        pasted = text.pasted & ~recurring & ~copied
        if pasted.any():
            prose = text.sum_by_message(own & ~pasted)
            allowed = (prose < _LEAST_PROSE_WORDS) & (threads.parent < 0)
            for message in np.flatnonzero(allowed & (text.sum_by_message(pasted) > 0)):
                tokens = slice(*text.offsets[message : message + 2])
                pasted[tokens] &= own[tokens].cumsum() - own[tokens] >= _MOST_CODE_WORDS
        set_aside = {"recurring_passages": recurring, "quotations": copied, "code_and_logs": pasted}
        return SortedTokens(own & ~pasted, set_aside)

    @cached_property
    def _listed(self) -> WordTable:
        """Function words by languages. The last column is for those of every message."""
        lists, width = stop_lists().select("language", "word"), len(languages()) + 1
        if self.by_language is None:
            lists = lists.clear()
        else:
            unmet = lists.filter(~pl.col("language").is_in(list(self.by_language)))
            lists = pl.concat([unmet, word_lists(self.by_language)])
        lists = lists.with_columns(language_numbers(lists["language"])).drop_nulls()
        words = pl.concat([lists["word"], pl.Series(self.everywhere, dtype=pl.String)])
        columns = np.append(lists["language"].to_numpy(), np.full(len(self.everywhere), -1))
        return WordTable(words, columns, np.array(True), width)


def split_threads(messages: pl.DataFrame, rules: WordRules | TextSettings) -> SplitThreads:
    """From a block's `text`, `parent`, `depth`, `opens_thread` and, if it has them, `tokens`.

    A block of chat has `unaddressed`, the text without the names of those addressed.
    """
    written = messages.get_column("unaddressed", default=messages["text"])
    tokens = messages.get_column("tokens", default=None)
    text = split_words(written, tokens, terms=rules.terms)
    thread = messages["opens_thread"].cum_sum().to_numpy().astype(np.int32) - 1
    language = detect_languages(text, thread)
    # In Turkish, the capital I stands for a letter without a dot.
    dotless = (language_codes(language) == "tr").fill_null(False)
    if rules.fold_words and written.filter(dotless).str.contains("I").any():
        lowered = written.str.replace_all("I", "ı", literal=True).zip_with(dotless, written)
        text = split_words(lowered, tokens, terms=rules.terms)
    parent, depth = (messages[name].to_numpy() for name in ("parent", "depth"))
    return SplitThreads(text, thread, parent, depth, language)


def learn_rules(sample: SplitThreads, settings: TextSettings) -> WordRules:
    text, known = sample.text, sample.language[sample.language != UNKNOWN]
    main = list(languages())[np.bincount(known, minlength=1).argmax()]
    rules = WordRules(settings.terms, settings.fold_words, main)
    if settings.stop_languages is None:
        rules = replace(rules, by_language=listed_by_language(text, rules.language_of(sample)))
    else:
        rules = replace(rules, everywhere=sorted(stop_words_of(settings.stop_languages)))
    is_listed = rules.is_function_word(sample)
    is_content = text.is_word & ~is_listed
    # A bot's messages stay whole, and weigh as repeats do.
    templated = fills_blanks(text, is_content)
    is_prose = ~text.pasted & ~text.by_token(templated)
    if not settings.keep_boilerplate:
        passages = Passages(text, is_content)
        recurring = passages.recurring(sample.thread, ignored=templated)
        is_prose &= ~passages.covered_by(recurring, sample.parent)
        rules = replace(rules, passages=recurring.tolist())
    if settings.stop_languages is None:
        unlisted = unlisted_function_words(text, sample.thread, is_listed, is_prose)
        rules = replace(rules, everywhere=unlisted)
    return rules
