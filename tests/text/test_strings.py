import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from threadtopics.discourse.roles import cues
from threadtopics.text import clean
from threadtopics.text.strings import is_unusual, rewrite_where, utf8_of


def test_a_string_is_unusual_by_a_sign_or_by_a_character_beyond_ascii():
    text = pl.Series(["plain, b", "", "é", "a-", "]", "\\", "^", "\r", "&", "~"])
    assert is_unusual(text).arg_true().to_list() == [2]
    assert is_unusual(text, "^\\]-\r&&~…").arg_true().to_list() == [*range(2, 10)]


@pytest.mark.parametrize("chosen", [[], [1], [0, 1, 2]])
def test_only_the_chosen_strings_are_rewritten_and_the_given_ones_stay(chosen):
    text = pl.Series("text", ["a", "b", "c"])
    is_needy = pl.Series([place in chosen for place in range(3)])
    rewritten = rewrite_where(text, is_needy, lambda some: some.str.to_uppercase().rename(""))
    assert rewritten.to_list() == text.str.to_uppercase().zip_with(is_needy, text).to_list()
    assert (rewritten.name, text.to_list()) == ("text", ["a", "b", "c"])


def test_the_bytes_of_strings_lie_between_their_offsets():
    data, offsets = utf8_of(pl.Series(["é", "", "ab"]), after_each=" ")
    assert data.tobytes() == "é  ab ".encode() + bytes(8)
    assert offsets.tolist() == [0, 3, 4, 7]


MARKUP = [
    clean._ESCAPE.pattern,
    clean._ENTITY,
    clean._UNSEEN_START.replace("-u", ""),
    clean.OPTIONAL_MARKS,
    clean._LINE_BREAK,
    clean._QUOTED_BLOCK,
]


@pytest.mark.parametrize(
    ("pattern", "signs"),
    [(pattern, clean._SIGNS_OF_MARKUP) for pattern in MARKUP]
    + [(pattern, cues._SIGNS) for pattern in cues._REPLACED if not pattern.startswith("http")],
)
@settings(max_examples=30, deadline=None)
@given(st.data())
def test_every_match_of_a_pattern_has_one_of_its_signs(pattern, signs, data):
    match = data.draw(st.from_regex(pattern, fullmatch=True))
    assert not match.isascii() or set(match) & set(signs)
