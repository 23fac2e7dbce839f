"""The language of each message, from its script, its function words and its letters."""

import threading
import tomllib
import unicodedata
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass
from functools import cache, wraps
from importlib.resources import files
from itertools import chain
from typing import TypeVar

import numpy as np
import polars as pl

from threadtopics.errors import SettingError
from threadtopics.offsets import offsets_of
from threadtopics.sparse import sum_rows
from threadtopics.text.hashes import WordTable
from threadtopics.text.strings import is_unusual
from threadtopics.text.words import SplitText, plain_spelling, standard_spelling

Result = TypeVar("Result")

UNKNOWN = -1

# Evidence is roughly the log of how much likelier a word is in a language than outside it. That
# of the commonest function word falls with the log of the rank, as Zipf's law has it.
_COMMONEST_WORD, _LISTED_WORD, _SPELLING, _LETTERS, _SCRIPT = 6.5, 1.5, 2.0, 4.0, 8.0
_HEAD_STARTS = {"en": 2.5, "es": 0.5, "fr": 0.5, "de": 0.5, "pt": 0.5, "ru": 0.5, "zh": 0.5}
# A message tells its own language from this much evidence, in all and for each word.
_ENOUGH, _ENOUGH_A_WORD = 8.0, 0.6
# How much better another language must fit a message than that of its whole thread.
_THREAD = 6.0


@dataclass(frozen=True)
class Language:
    """An entry of languages.toml."""

    name: str
    script: str
    letters: str = ""
    spelling: str = ""
    commonest: str = ""
    others: str = ""
    complete: bool = False
    subjects: str = ""


def _once(make: Callable[[], Result]) -> Callable[[], Result]:
    """Like `functools.cache`, but a second thread waits for the first and does not work too."""
    cached, lock = cache(make), threading.Lock()

    @wraps(make)
    def result() -> Result:
        with lock:
            return cached()

    return result


@_once
def languages() -> dict[str, Language]:
    """By code. A language's number is its place here."""
    table = tomllib.loads(files(__package__).joinpath("languages.toml").read_text("utf-8"))
    return {code: Language(**entry) for code, entry in table.items()}


def language_codes(numbers: np.ndarray) -> pl.Series:
    """Null for `UNKNOWN`."""
    return _codes()[numbers]


@cache
def _codes() -> pl.Series:
    return pl.Series("language", [*languages(), None])


def stop_words_of(codes: Sequence[str]) -> set[str]:
    """The function words and chat filler of the languages, in their plain spelling."""
    lists = stop_lists()
    known = set(lists["language"].unique())
    for code in codes:
        if code not in known:
            choices = ", ".join(sorted(known))
            raise SettingError(f"There are no stop words for '{code}'; choose from {choices}.")
    return set(lists.filter(pl.col("language").is_in(codes))["word"])


def language_numbers(codes: pl.Series) -> pl.Series:
    """Null for a language that is never detected."""
    return codes.cast(pl.Enum(list(languages())), strict=False).to_physical()


@_once
def stop_lists() -> pl.DataFrame:
    """Each `language` and `word` of the lists, and the `evidence` that it is for the language."""
    import stopwordsiso

    published = word_lists(
        {
            code: stopwordsiso.stopwords(code) - {*each.subjects.split()}
            for code in stopwordsiso.langs()
            if not (each := languages().get(code, Language("", ""))).complete
        }
    ).filter(pl.col("word").str.len_bytes() > 1)  # Some lists hold the whole alphabet.
    commonest = word_lists({code: each.commonest.split() for code, each in languages().items()})
    others = word_lists({code: each.others.split() for code, each in languages().items()})
    rank = pl.row_index().over("language") + 1
    is_complete = pl.col("language").is_in([c for c, each in languages().items() if each.complete])
    table = pl.concat(
        [
            published.with_columns(evidence=_LISTED_WORD),
            commonest.with_columns(evidence=_COMMONEST_WORD - 0.8 * rank.log()),
            others.with_columns(evidence=_LISTED_WORD + is_complete),
        ]
    )
    table = table.with_columns(plain_spelling(standard_spelling(table["word"])))
    return table.group_by("language", "word").max()


def word_lists(lists: Mapping[str, Collection[str]]) -> pl.DataFrame:
    """Each `language` and `word`."""
    place = np.repeat(np.arange(len(lists)), np.array([len(each) for each in lists.values()], int))
    codes = pl.Series("language", list(lists), pl.String).gather(place)
    return pl.DataFrame([codes, pl.Series("word", list(chain(*lists.values())), pl.String)])


def detect_languages(text: SplitText, thread: np.ndarray) -> np.ndarray:
    """Each message's language by number, or `UNKNOWN`. `thread` numbers their threads from 0."""
    is_word = text.spellings.str.contains(r"^\p{L}").to_numpy().take(text.ids) & ~text.pasted
    evidence = sum_rows(_evidence(text), text.ids, is_word, text.offsets)
    n_words = text.sum_by_message(is_word).astype(np.float32)
    head_start = np.array([_HEAD_STARTS.get(code, 0) for code in languages()], np.float32)

    def told(evidence: np.ndarray, n_words: np.ndarray) -> np.ndarray:
        best = (evidence + head_start).argmax(axis=1)
        amount = evidence[np.arange(best.size), best]
        is_enough = (amount + head_start[best] >= _ENOUGH) & (amount >= _ENOUGH_A_WORD * n_words)
        return np.where(is_enough, best, UNKNOWN)

    members = (
        np.argsort(thread, kind="stable"),
        np.ones(thread.size),
        offsets_of(np.bincount(thread)),
    )
    thread_words = np.bincount(thread, n_words).astype(np.float32)
    of_thread = told(sum_rows(evidence, *members), thread_words)[thread]
    in_known_thread = np.flatnonzero(of_thread != UNKNOWN)
    evidence[in_known_thread, of_thread[in_known_thread]] += _THREAD
    own = told(evidence, n_words)
    return np.where(own == UNKNOWN, of_thread, own).astype(np.int8)


def _evidence(text: SplitText) -> np.ndarray:
    """Spellings by languages."""
    spellings = text.spellings
    evidence = np.zeros((len(spellings), len(languages())), np.float32)
    numbers = {code: number for number, code in enumerate(languages())}
    listed, amounts = stop_evidence().rows_of(text.facts["plain"])
    evidence[listed] = amounts
    # Few words match any, and one search for all of the patterns costs as much as for two.
    any_spelling = "|".join(each.spelling for each in languages().values() if each.spelling)
    telling = spellings.str.contains(any_spelling).arg_true().to_numpy()
    _add_matches(evidence, spellings, telling, "spelling", _SPELLING, numbers)
    special = is_unusual(spellings).arg_true().to_numpy()
    if not special.size:
        return evidence
    words = spellings.gather(special)
    scripts, script_of = _scripts(words.str.head(1))
    # A lone Greek or Cyrillic letter is a symbol, or part of a face.
    is_long = (words.str.len_chars() > 1).to_numpy()
    for number, name in enumerate(scripts):
        if not (codes := _written_in().get(name)):
            continue
        in_script = script_of == number
        if name != "LATIN":
            telling = special[in_script & (is_long | (name in ("CJK", "HANGUL")))]
            evidence[np.ix_(telling, [numbers[code] for code in codes])] += _SCRIPT
        ours = {code: numbers[code] for code in codes}
        _add_matches(evidence, spellings, special[in_script], "letters", _LETTERS, ours)
    return evidence


@_once
def stop_evidence() -> WordTable:
    """Stop words by languages."""
    lists = stop_lists().with_columns(language_numbers(stop_lists()["language"])).drop_nulls()
    evidence = lists["evidence"].to_numpy().astype(np.float32)
    return WordTable(lists["word"], lists["language"].to_numpy(), evidence, len(languages()))


@cache
def _written_in() -> dict[str, list[str]]:
    """The codes of the languages of each script, by its name in Unicode."""
    codes: dict[str, list[str]] = {}
    for code, language in languages().items():
        for script in language.script.upper().split():
            codes.setdefault(script, []).append(code)
    return codes


def _add_matches(
    evidence: np.ndarray,
    spellings: pl.Series,
    rows: np.ndarray,
    sign: str,
    weight: float,
    columns: dict[str, int],
) -> None:
    """Test some spellings against the pattern named `sign` of each language that has one."""
    patterns = {code: getattr(languages()[code], sign) for code in columns}
    tests = {code: pl.first().str.contains(each) for code, each in patterns.items() if each}
    if tests and rows.size:
        for matches in spellings.gather(rows).to_frame().select(**tests):
            evidence[rows[matches.to_numpy()], columns[matches.name]] += weight


def _scripts(letters: pl.Series) -> tuple[np.ndarray, np.ndarray]:
    """The names of the letters' scripts, and each letter's place among them."""
    distinct, place = np.unique(letters.to_numpy().astype("U1"), return_inverse=True)
    names = [unicodedata.name(letter or " ", "").partition(" ")[0] for letter in distinct.tolist()]
    scripts, script_of = np.unique(names, return_inverse=True)
    return scripts, script_of[place]
