"""What a user types into a search, as tests of a message's text.

    rye "sour dough"    a whole word and a phrase      bak*    a word that starts so
    rye OR spelt        either one                     -wheat  without this word

Letter case, accents and Arabic vowel signs make no difference.
"""

import re
import unicodedata
from collections import defaultdict
from functools import cache

import polars as pl

from threadtopics.errors import SettingError
from threadtopics.writing_systems import UNSPACED

LONGEST_SEARCH = 500

_TERM = re.compile(r'(-?)(?:["“”„]([^"“”„]*)["“”„]?|(\S+))')
_MARKS = "[\u0300-\u036f\u0640\u064b-\u065f]"
_IN_A_WORD = rf"[\p{{L}}\p{{N}}\p{{M}}--[{UNSPACED}\uFE00-\uFE0F]]"
_BREAK = f"[^{_IN_A_WORD}]"
# Latin, Greek, Cyrillic and Arabic letters, and their full-width forms.
_LETTERS_WITH_VARIANTS = (range(0xC0, 0x700), range(0x1E00, 0x2000), range(0xFF01, 0xFF5F))


class Search:
    def __init__(self, typed: str) -> None:
        if len(typed) > LONGEST_SEARCH:
            raise SettingError(f"A search may have up to {LONGEST_SEARCH} characters; shorten it.")
        if typed != typed.encode(errors="replace").decode():
            raise SettingError("The search is not valid UTF-8; type it again.")
        # A message needs one term of each list.
        self.wanted: list[list[str]] = []
        self.unwanted: list[str] = []
        is_alternative = False
        for minus, phrase, word in _TERM.findall(typed):
            if word == "OR" and not minus and self.wanted:
                is_alternative = True
            elif term := " ".join(_plain(phrase or word).split()):
                if minus:
                    self.unwanted.append(term)
                elif is_alternative:
                    self.wanted[-1].append(term)
                else:
                    self.wanted.append([term])
                is_alternative = False

    def tests(self, text: pl.Expr) -> list[pl.Expr]:
        """A message must pass them all. Each is meant to see only what passed the one before."""
        tests: list[pl.Expr] = []
        for terms in sorted(self.wanted, key=lambda terms: -min(map(len, terms))):
            if not tests and all(term.isascii() for term in terms):
                # Text without accents can be sifted by a literal, which is five times as fast.
                pieces = (max(re.split(r"[ *]", term), key=len) for term in terms)
                literal = "(?i)" + "|".join(map(pl.escape_regex, pieces))
                may_have_accents = text.str.len_chars() < text.str.len_bytes()
                tests.append(text.str.contains(literal) | may_have_accents)
            tests.append(text.str.contains(_pattern(terms)))
        return tests + [~text.str.contains(_pattern([term])) for term in self.unwanted]

    def found_in(self, texts: pl.Series) -> list[str]:
        """The wanted terms as these texts spell them."""
        spellings = (
            texts.str.extract_all(pattern).explode(empty_as_null=False).str.extract(pattern)
            for pattern in (_pattern([term]) for terms in self.wanted for term in terms)
        )
        return sorted({spelling for each in spellings for spelling in each.drop_nulls()})


def _pattern(terms: list[str]) -> str:
    """Its first group is the first term, without the characters around it."""
    return "(?i)" + "|".join(map(_whole, terms))


def _whole(term: str) -> str:
    letters = term.strip("*") or term
    ends = pl.Series([letters[0], letters[-1]])
    opens, closes = ends.str.contains(_IN_A_WORD)
    body = "".join(map(_any_spelling, letters))
    if letters != term:
        rest = f"{_IN_A_WORD}*"
        body = f"{rest * term.startswith('*')}{body}{rest * term.endswith('*')}"
    # Korean joins its particles to the end of a word.
    closes &= not ends.str.contains(r"\p{Hangul}")[1]
    return f"{f'(?:^|{_BREAK})' * opens}({body}){f'(?:$|{_BREAK})' * closes}"


def _any_spelling(letter: str) -> str:
    if letter == " ":
        return r"\s+"
    return f"[{pl.escape_regex(letter + _variants().get(letter, ''))}]{_MARKS}*"


def _plain(text: str) -> str:
    bare = re.sub(_MARKS, "", unicodedata.normalize("NFD", text.lower()))
    return unicodedata.normalize("NFC", bare).translate(_AS_TYPED)


_AS_TYPED = {ord("’"): "'", ord("‑"): "-"} | {
    code + 0xFEE0: chr(code) for code in range(0x21, 0x7F)
}


@cache
def _variants() -> dict[str, str]:
    variants: dict[str, str] = defaultdict(str)
    for letter in map(
        chr, (*_AS_TYPED, *(code for each in _LETTERS_WITH_VARIANTS for code in each))
    ):
        if (plain := _plain(letter)) != letter:
            variants[plain] += letter
    return variants
