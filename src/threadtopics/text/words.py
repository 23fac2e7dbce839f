"""Split messages into words."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache
from string import digits

import numpy as np
import polars as pl

from threadtopics.offsets import offsets_of, sum_runs
from threadtopics.text.chunks import (
    CLOSES_PASTE,
    GIVEN,
    LINE_END,
    OPENS_PASTE,
    PAUSE,
    WORD,
    lay_out_words,
    number_chunks,
)
from threadtopics.text.clean import OPTIONAL_MARKS, PASTE_END, PASTE_START, own_words
from threadtopics.text.strings import is_unusual, rewrite_where
from threadtopics.text.unspaced import add_spaces
from threadtopics.threads.keys import stable_hash

_LETTERS = r"[\p{L}\p{N}][\p{L}\p{M}\p{N}\u200c\u200d]*"
HASHTAG = r"#[\p{L}\p{N}][\p{L}\p{M}\p{N}_]*"
_KINDS = dict.fromkeys(["", *".,!?;:()[]，。！？、；："], PAUSE) | {
    "\n": LINE_END,
    PASTE_START: OPENS_PASTE,
    PASTE_END: CLOSES_PASTE,
}
_PAUSE = f"[{re.escape(''.join(_KINDS))}]"
_TOKEN = rf"{HASHTAG}|[Cc](?:\+\+|#)|{_LETTERS}(?:['’]\p{{L}}+)*|{_PAUSE}"
_END = r"(?-u:\b)"
_TERM = "|".join(
    [
        rf"[A-Za-z](?:\.[A-Za-z])+{_END}\.?",  # U.K.
        rf"(?:[A-Za-z]{{1,2}}&[A-Za-z]{{1,2}}|\.NET){_END}",  # AT&T
        r"[A-Za-z](?:\+\+|#(?-u:\B))",  # C++, F#
        # F-35, H-1B, GPT-3.5, but not mid-2015
        rf"(?:[A-Za-z]{{1,8}}[-‑][0-9]{{1,3}}[A-Za-z]?|[A-Za-z]+[0-9]+\.[0-9]+)(?:\.[0-9]+)*{_END}",
        r"[A-Za-z][-‑]\p{L}{2,}",  # K-pop
        r"[0-9]{3}\([a-z]\)",  # 401(k)
    ]
)
# A face, or the name that some forums export in its place.
_FACE = rf"(?:[:;=]-?[DP]|emoticon_[A-Za-z_]+){_END}"
# The vowels are words of their own in many languages.
_CAPITAL = "[B-DF-HJ-NP-TV-XZ]"
_ELISION = r"^(?:[cdjlmnst]|qu|jusqu|lorsqu|puisqu|all|dall|dell|nell|sull|un)'"
# Only after two syllables, as short nouns may end in the same ones.
_KOREAN_PARTICLE = r"^([가-힣]{2,}?)(?:에서|에게|으로|[은는을를에])$"
_LONGEST_WORD = 40
# A round "50k" is an amount, and "401k" a name.
_NO_WORD = r"^(?:\p{Hiragana}{2}|[0-9]+(?:st|nd|rd|th|s|x|am|pm)|[0-9]*[05]k)$"
_VARIANT_LETTERS = {
    **dict.fromkeys("أإآٱ", "ا"),
    "ى": "ي",
    "ی": "ي",
    "ئ": "ي",
    "ؤ": "و",
    "ة": "ه",
    "ک": "ك",
    "ё": "е",
    "ß": "ss",
    "ţ": "ț",
    **dict(zip("άέήίόύώϊϋς", "αεηιουωιυσ", strict=True)),
    # Hindi's two nasal marks, its dot for borrowed sounds, and the joiners of Persian and Hindi.
    "\u0901": "\u0902",
    "\u093c": "",
    "\u200c": "",
    "\u200d": "",
}
# Before a consonant of its own class, Hindi writes a nasal as a letter or as a mark.
_HINDI_NASAL = "ङ्([क-घ])|ञ्([च-झ])|ण्([ट-ढ])|न्([त-ध])|म्([प-भ])"


@dataclass(frozen=True)
class SplitText:
    """Every word of some messages, stop words and numbers included.

    Message m is `spellings[ids[offsets[m]:offsets[m + 1]]]`.
    """

    spellings: pl.Series
    ids: np.ndarray
    offsets: np.ndarray
    # For each token: only white space parts it from the one before.
    joined: np.ndarray
    # For each token: it came from a `tokens` column.
    given: np.ndarray
    # For each token: it is the first of a line.
    opens_line: np.ndarray
    # For each token: it lies in code or a log.
    pasted: np.ndarray

    @property
    def n_messages(self) -> int:
        return self.offsets.size - 1

    @cached_property
    def message_of(self) -> np.ndarray:
        """The message of each token."""
        return self.by_token(np.arange(self.n_messages, dtype=np.int32))

    @cached_property
    def facts(self) -> pl.DataFrame:
        """For each spelling: its `plain` form, whether it `is_word`, and a stable `hash`."""
        is_number = self.spellings.str.strip_chars_start(digits) == ""
        # All numbers share one hash.
        hashes = stable_hash(self.spellings.set(is_number & (self.spellings != ""), "0"))
        return self.spellings.to_frame("word").with_columns(
            plain=plain_spelling(self.spellings),
            is_word=looks_like_a_word(self.spellings),
            hash=hashes,
        )

    @property
    def hashes(self) -> np.ndarray:
        return self.facts["hash"].to_numpy()

    @cached_property
    def is_word(self) -> np.ndarray:
        """For each token: it looks like a word, or was given as one."""
        return self.facts["is_word"].to_numpy().take(self.ids) | self.given

    @staticmethod
    def with_facts(facts: pl.DataFrame, *arrays: np.ndarray) -> "SplitText":
        """From stored `facts` and the `TEXT_ARRAYS`."""
        text = SplitText(facts["word"], *arrays)
        vars(text)["facts"] = facts
        return text

    def by_spelling(self, ids: np.ndarray) -> np.ndarray:
        """These ids in the order of their spellings, which the order of messages cannot change."""
        return ids[self.spellings.gather(ids).arg_sort().to_numpy()]

    def by_token(self, by_message: np.ndarray) -> np.ndarray:
        return np.repeat(by_message, np.diff(self.offsets))

    def sum_by_message(self, values: np.ndarray) -> np.ndarray:
        return sum_runs(values, self.offsets)

    def count(self, chosen: np.ndarray, language: np.ndarray) -> pl.DataFrame:
        """The `count` of the chosen tokens for each `word` and each `language` of a message."""
        present, place = np.unique(language, return_inverse=True)
        counts = np.bincount(self.cells(place).compress(chosen))
        cells = np.flatnonzero(counts)
        places, ids = np.divmod(cells, max(len(self.spellings), 1))
        return pl.DataFrame(
            {"language": present[places], "word": self.spellings[ids], "count": counts[cells]}
        )

    def cells(self, row: np.ndarray) -> np.ndarray:
        """Each token's cell in a flat table of rows by spellings. `row` is for each message."""
        cells = self.by_token(row.astype(np.int64) * len(self.spellings))
        cells += self.ids
        return cells


_TOKEN_FLAGS = ("joined", "given", "opens_line", "pasted")
TEXT_ARRAYS = ("ids", "offsets", *_TOKEN_FLAGS)


def join_texts(parts: Sequence[SplitText]) -> SplitText:
    if len(parts) == 1:
        return parts[0]
    facts = pl.concat([part.facts for part in parts])
    places = _number(facts["word"])[1]
    firsts = offsets_of(np.array([len(part.spellings) for part in parts]))
    return SplitText.with_facts(
        facts[np.unique(places, return_index=True)[1]],
        np.concatenate([places[first:][p.ids] for first, p in zip(firsts, parts, strict=False)]),
        offsets_of(np.concatenate([np.diff(part.offsets) for part in parts])),
        *(np.concatenate([getattr(part, name) for part in parts]) for name in _TOKEN_FLAGS),
    )


def split_words(
    text: pl.Series, tokens: pl.Series | None = None, *, terms: bool = True
) -> SplitText:
    """Split the text of each message, unless it has `tokens`, which are taken as they are."""
    is_given = np.zeros(len(text), bool) if tokens is None else tokens.is_not_null().to_numpy()
    unsplit = text.set(pl.Series(is_given), "") if is_given.any() else text
    chunks, chunk_ids, starts = number_chunks(add_spaces(own_words(unsplit, mark_pastes=True)))
    spelled, sizes = _split(chunks, terms)
    n_split = len(spelled)
    if tokens is not None:
        # A message's tokens take the place of its one, empty chunk.
        lists = tokens.drop_nulls().list.drop_nulls()
        chunk_ids[starts[:-1][is_given]] = sizes.size + np.arange(len(lists))
        spelled = pl.concat([spelled, _flat(lists)])
        sizes = np.append(sizes, lists.list.len().to_numpy())
    spellings, ids = _number(spelled)
    kinds, pauses = np.full(len(spellings), WORD, np.uint8), spellings.is_in(list(_KINDS))
    kinds[pauses.to_numpy()] = [_KINDS[pause] for pause in spellings.filter(pauses)]
    kinds = kinds[ids]
    kinds[n_split:] = np.where((spelled[n_split:] == "").to_numpy(), PAUSE, GIVEN)
    return SplitText(spellings, *lay_out_words(chunk_ids, starts, sizes, ids, kinds))


def standard_spelling(words: pl.Series) -> pl.Series:
    """Lower case, one form of each letter, and no possessive, elided article or particle."""
    # NFKC takes the Thai and Lao vowel "am" apart, and lower case leaves a dot on Turkish "İ".
    mended = {"’": "'", "\u0e4d\u0e32": "\u0e33", "\u0ecd\u0eb2": "\u0eb3", "i\u0307": "i"}

    def standard(some: pl.Series) -> pl.Series:
        some = some.str.normalize("NFKC").str.to_lowercase().str.replace_many(mended)
        some = some.str.replace_all(OPTIONAL_MARKS, "").str.strip_suffix("'s")
        return some.str.replace(_ELISION, "").str.replace(_KOREAN_PARTICLE, "$1")

    return rewrite_where(words, is_unusual(words, "'"), standard).str.to_lowercase()


def plain_spelling(words: pl.Series) -> pl.Series:
    """A standard spelling without what writers differ in: a term's case, a hamza, a nasal mark."""

    def unified(some: pl.Series) -> pl.Series:
        plain = some.str.replace_many(_VARIANT_LETTERS)
        return plain.str.replace_all(_HINDI_NASAL, "\u0902$1$2$3$4$5")

    return rewrite_where(words.str.to_lowercase(), is_unusual(words), unified)


def looks_like_a_word(spellings: pl.Series) -> pl.Series:
    """False for numbers, lone small letters, scraps of Japanese grammar and very long strings."""
    return (
        spellings.str.contains(r"\p{L}")
        & (
            spellings.str.len_chars().is_between(2, _LONGEST_WORD)
            | spellings.str.contains(rf"^(?:[\p{{Han}}가-힣]|{_CAPITAL})$")
        )
        & ~spellings.str.contains(_NO_WORD)
    )


def first_hashtag(text: pl.Series) -> pl.Series:
    """Each message's first hashtag, without the sign; null where there is none."""
    tags = add_spaces(own_words(text)).str.extract(r"#([0-9]*\p{L}[\p{L}\p{M}\p{N}_]*)")
    return standard_spelling(tags)


def _split(chunks: pl.Series, terms: bool) -> tuple[pl.Series, np.ndarray]:
    """The spellings of the chunks' words and pauses, and each chunk's number of them."""
    pattern = f"{_FACE}|{_TERM}|{_TOKEN}" if terms else _TOKEN
    lists = chunks.str.extract_all(_for_alphabet(pattern, chunks))
    written = _flat(lists)
    standard = standard_spelling(written)
    places = written.str.contains(f"^(?:{_FACE}|{_TERM}|{_CAPITAL}|US)$").arg_true()
    if terms and len(places):
        # Terms keep their capitals, and "US" is not "us".
        as_written = written.gather(places).str.replace_all("‑", "-", literal=True)
        as_written = as_written.replace("US", "U.S.").str.replace(f"^{_FACE}$", ".")
        standard = standard.scatter(places, as_written)
    return standard, lists.list.len().to_numpy()


def _for_alphabet(pattern: str, strings: pl.Series) -> str:
    """With classes of just the characters that the strings have.

    The classes of all scripts are slow to compile, and make the search four times as slow.
    """
    written = strings.filter(is_unusual(strings)).str.join("").item()
    return _with_classes(pattern, frozenset(written))


@lru_cache(maxsize=16)
def _with_classes(pattern: str, written: frozenset[str]) -> str:
    alphabet = pl.Series(sorted(written.union(map(chr, range(128)), "\u0301")))
    for kind in (r"\p{L}", r"\p{M}", r"\p{N}"):
        edges = np.flatnonzero(np.diff(alphabet.str.contains(kind), prepend=0, append=0))
        ranges = zip(alphabet[edges[::2]], alphabet[edges[1::2] - 1], strict=True)
        pattern = pattern.replace(kind, f"[{''.join(map('-'.join, ranges))}]")
    return pattern


def _flat(lists: pl.Series) -> pl.Series:
    return lists.explode(empty_as_null=False, keep_nulls=False)


def _number(strings: pl.Series) -> tuple[pl.Series, np.ndarray]:
    """The distinct strings in the order of their first use, and each one's place among them."""
    _, firsts, places = np.unique(stable_hash(strings), return_index=True, return_inverse=True)
    order = firsts.argsort()
    return strings.gather(firsts[order]).rename("word"), order.argsort().astype(np.int32)[places]
