import re
from itertools import pairwise

import numpy as np
import polars as pl
import pytest

from threadtopics.discourse.roles.cues import (
    HALF_WEIGHT_AT,
    N_BUCKETS,
    TOKENS_READ,
    marked_up,
    read_cues,
)
from threadtopics.errors import InputError

EVERY_BUCKET = np.arange(N_BUCKETS)
TOKEN = re.compile(r"([A-Za-z][A-Za-z']*)|([0-9]+)|(\.\.+)|(\n)[\0- ]*|([^\0- ])")


def hashed(values, state=1):
    for value in values:
        state = (state ^ value) * 0x9E3779B97F4A7C15 % 2**64
    return state


def slow_wording(text):
    tokens = [
        hashed(
            (
                word.lower().replace("'", "") or "0" * bool(number) or dots[:2] or end or other
            ).encode()
        )
        for word, number, dots, end, other in TOKEN.findall(text)[:TOKENS_READ]
    ]
    states = [(n, token) for n, token in enumerate(tokens, 1)]
    end = [1] if 0 < len(tokens) < TOKENS_READ else []
    pairs = enumerate(pairwise([1, *tokens, *end]), 1)
    states += [(min(n, len(tokens)), hashed([second], first >> 7)) for n, (first, second) in pairs]
    return {
        (state >> 40) % N_BUCKETS: HALF_WEIGHT_AT / (HALF_WEIGHT_AT + n)
        for n, state in sorted(states, reverse=True)
    }


def slow_style_of_words(text):
    tokens = [word for word, *_ in TOKEN.findall(text)[:TOKENS_READ]]
    shouted = sum(bool(re.fullmatch("[A-Z]{2,}", word)) for word in tokens)
    capitalised = sum(bool(re.fullmatch("[A-Z][a-z']*", word)) for word in tokens)
    long = sum(len(word) >= 7 for word in tokens)
    shares = np.array([shouted, 2 * capitalised, 3 * long]) / (len(tokens) + 2)
    opens_small = any(word[:1].islower() for word in tokens[:1])
    return np.array([text.endswith("?"), text.endswith("."), *shares, opens_small])


def cues_of(*texts):
    return read_cues(pl.Series(texts, dtype=pl.String), EVERY_BUCKET)


def test_the_kernel_agrees_with_a_regular_expression():
    pieces = [
        *"?!.'\n \t\0>é你😀7`",
        "No",
        "WAY",
        "it's",
        "...",
        " http://a.b/c?d ",
        "@ann",
        "&gt;",
    ]
    random = np.random.default_rng(0)
    texts = [
        "".join(pieces[place] for place in random.integers(len(pieces), size=size))
        for size in [*random.integers(12, size=400), *range(40, 100)]
    ]
    cues = cues_of(*texts)
    wording = cues.wording
    for row, text in enumerate(marked_up(pl.Series(texts))):
        span = slice(*wording.indptr[row : row + 2])
        found = dict(zip(wording.indices[span], wording.data[span], strict=True))
        assert found == pytest.approx(slow_wording(text)), text
        assert cues.style[-6:, row] == pytest.approx(slow_style_of_words(text)), text


@pytest.mark.parametrize(
    "texts",
    [
        (
            "I don't think so",
            "I don’t think so",
            "<p>I don&#39;t think so</p>",
            " I don't think so\r\n",
        ),
        ("@ann no way", "@bob_77 no way", "no way"),
        ("> Why?\nNo.", "&gt; Anything at all!\r\nNo.", "<blockquote>How?</blockquote>\nNo."),
        ("Fine.\r\n> Why?\r\nNo.", "Fine.\n> Why?\n> And how?\nNo."),
        ("see https://a.org/?q=1", "see http://b.com"),
    ],
)
def test_names_markup_and_what_is_quoted_or_linked_change_nothing(texts):
    cues = cues_of(*texts)
    assert cues.has_text.all()
    assert (cues.wording[1:] != cues.wording[:-1]).nnz == 0
    assert (cues.style == cues.style[:, :1]).all()


def test_a_message_without_words_of_its_own_has_no_text():
    assert cues_of(None, "", " \n", "[deleted]", "@ann", "?").has_text.tolist() == [
        0,
        0,
        0,
        0,
        0,
        1,
    ]


def test_only_the_opening_of_a_long_message_gives_wording():
    cues = cues_of("a" + "你" * 500, "a" + "你" * 500 + " and why?")
    assert (cues.wording[1:] != cues.wording[:1]).nnz == 0
    assert (cues.style[:, 0] != cues.style[:, 1]).any()


def test_a_bucket_out_of_range_is_refused():
    with pytest.raises(InputError):
        read_cues(pl.Series(["a"]), np.array([N_BUCKETS]))
