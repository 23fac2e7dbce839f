"""What the classifier sees of one message: its wording, and counts that describe its style.

A role shows in just what the search for topics throws away: punctuation, capitals, emoji, and
the presence of a quotation or a link. So the text is read again here, in one pass over its bytes.
"""

from functools import cache
from string import ascii_letters, digits
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
import polars as pl

from threadtopics.compiled import unrolled_kernel
from threadtopics.errors import InputError
from threadtopics.offsets import sum_runs
from threadtopics.text.strings import is_unusual, rewrite_where, utf8_of

if TYPE_CHECKING:
    from scipy.sparse import csr_array

# Each token and each pair of tokens is hashed to one of these, so no word is ever stored.
N_BUCKETS = 1 << 20
# People show what they are doing as they begin. A token this far in counts half as much.
HALF_WEIGHT_AT = 6
# What comes later counts only by its length and its marks.
TOKENS_READ, _BYTES_READ = 48, 288

# Characters that say little themselves stand for a quotation and for a link.
_QUOTATION, _LINK = "\x7f", "`"
_SPELLED_OUT = {
    **dict.fromkeys(["’", "`", "&#39;", "&#039;", "&#x27;", "&apos;"], "'"),
    **dict.fromkeys(["“", "”", "&quot;"], '"'),
    **dict.fromkeys(["<p>", "<br>", "<br/>", "<br />", "\\n\\n", "_x000D_"], "\n"),
    **dict.fromkeys(["\xa0", "&nbsp;", "[deleted]", "[removed]"], " "),
    "\r": "",
    "&gt;": ">",
    "&lt;": "<",
    "&amp;": "&",
    "…": "..",
}
_REPLACED = {
    r"(?s)<blockquote.*?</blockquote>|\[quote.*?\[/quote\]": _QUOTATION,
    r"(?:\n *>.*)+": f"\n{_QUOTATION}",
    # A tweet that is quoted by hand.
    r'"@[A-Za-z0-9_]+: [^"]*"?|[RM]T @.*': _QUOTATION,
    r"http[s:][!-~]+": _LINK,
    r"@[A-Za-z0-9_]+|</?[a-z]+(?: [a-z-]+=[^<>]*)?>": " ",
}
# In ASCII, all of the above but a link has one of these.
_SIGNS = "".join(spelled[0] for spelled in _SPELLED_OUT) + "<>[@"
_TOKENS, _SHOUTED, _CAPITALISED, _LONG, _OPENS_SMALL = _COUNTS = range(5)
_LONG_WORD = 7
_EDGE, _MIXER, _BUCKET_BITS = np.uint64(1), np.uint64(0x9E3779B97F4A7C15), np.uint64(N_BUCKETS - 1)

# The reader's state is the kind of token that it is in.
_BLANK, _CHARACTER, _WORD, _NUMBER, _DOT, _DOTS, _LINE_ENDS = _STATES = range(7)
# What a byte does in a state. Looking that up spares the branches, which no processor can guess.
_NEXT, _OPENS, _VALUE, _FACTOR, _SHAPE = _EFFECTS = range(5)
# A word's shape is the sum of these over its bytes.
_A_BYTE, _A_CAPITAL, _A_SMALL_START = 1, 1 << 16, 1 << 32


class Cues(NamedTuple):
    # Message by message, the weight of each token and pair where it first occurs, and its column.
    weights: np.ndarray
    columns: np.ndarray
    offsets: np.ndarray
    n_columns: int
    # Measures by messages.
    style: np.ndarray
    has_text: np.ndarray

    @property
    def wording(self) -> "csr_array":
        """Messages by columns. Only training needs it as a matrix."""
        from scipy.sparse import csr_array

        shape = self.has_text.size, self.n_columns
        return csr_array((self.weights, self.columns, self.offsets), shape=shape)


def read_cues(text: pl.Series, buckets: np.ndarray) -> Cues:
    """The columns of the wording are `buckets`. Tokens and pairs that fall elsewhere are lost."""
    if buckets.size and not 0 <= buckets.min() <= buckets.max() < N_BUCKETS:
        raise InputError(f"Buckets must lie between 0 and {N_BUCKETS - 1}.")
    column_of = np.full(N_BUCKETS, buckets.size, np.min_scalar_type(buckets.size))
    column_of[buckets] = np.arange(buckets.size)
    text = marked_up(text)
    data, offsets = utf8_of(text)
    most = (2 * TOKENS_READ + 1) * len(text)
    columns, weights = np.empty(most, np.int32), np.empty(most, np.float32)
    starts = np.zeros(len(text) + 1, np.int64)
    counts = np.zeros((len(text), len(_COUNTS)), np.int32)
    last_seen_in = np.full(buckets.size + 1, -1, np.int32)
    tokens = np.empty((TOKENS_READ + 2, 2), np.uint64)
    _read(
        data, offsets, _effects(), column_of, last_seen_in, tokens, columns, weights, starts, counts
    )
    used = slice(starts[-1])
    wording = weights[used], columns[used], starts, buckets.size
    return Cues(*wording, _style(data, offsets, counts), counts[:, _TOKENS] > 0)


def marked_up(text: pl.Series) -> pl.Series:
    """Without names and markup, and with one character for each quotation and each link."""
    text = text.fill_null("")
    is_needy = is_unusual(text, _SIGNS) | text.str.contains("http", literal=True)
    return rewrite_where(text, is_needy, _replaced).str.strip_chars()


def _replaced(text: pl.Series) -> pl.Series:
    text = "\n" + text.str.replace_many(_SPELLED_OUT)
    for pattern, replacement in _REPLACED.items():
        text = text.str.replace_all(pattern, replacement)
    return text


def _style(data: np.ndarray, offsets: np.ndarray, counts: np.ndarray) -> np.ndarray:
    def count(mark: str) -> np.ndarray:
        return sum_runs(data == ord(mark), offsets)

    tokens, shouted, capitalised, long, opens_small = counts.T
    size, questions = np.diff(offsets) / 4, count("?")
    last = data[offsets[1:] - 1] * (size > 0)
    measures = [
        np.log1p(size) / 2,
        questions > 0,
        count(_QUOTATION) > 0,
        5 / (size + 5),
        questions / (questions + size / 15 + 0.5),
        count("!") > 0,
        count(_LINK) > 0,
        last == ord("?"),
        last == ord("."),
        shouted / (tokens + 2),
        2 * capitalised / (tokens + 2),
        3 * long / (tokens + 2),
        opens_small,
    ]
    return np.array(measures, np.float32)


@cache
def _effects() -> np.ndarray:
    """A row for each of the `_EFFECTS`, with 256 cells for each state: one for each byte.

    A token is a word of ASCII letters, a number, a run of dots or line ends, or a character.
    """
    letters, numerals, blanks = list(ascii_letters.encode()), list(digits.encode()), range(33)
    dot, byte = ord("."), np.arange(256)
    state = np.full((len(_STATES), 256), _CHARACTER)
    state[:, letters], state[:, numerals], state[:, blanks] = _WORD, _NUMBER, _BLANK
    state[:, dot], state[:, ord("\n")] = _DOT, _LINE_ENDS
    opens, is_hashed = state != _BLANK, state != _BLANK
    for within, further, after, hashed in (
        (_CHARACTER, range(0x80, 0xC0), _CHARACTER, True),
        (_WORD, letters, _WORD, True),
        (_WORD, ord("'"), _WORD, False),
        (_NUMBER, numerals, _NUMBER, False),
        (_DOT, dot, _DOTS, True),
        (_DOTS, dot, _DOTS, False),
        (_LINE_ENDS, blanks, _LINE_ENDS, False),
    ):
        opens[within, further] = False
        state[within, further], is_hashed[within, further] = after, hashed
    folded, is_small = np.array(list(bytes(range(256)).lower())), byte >= ord("a")
    folded[numerals] = ord("0")
    shape = _A_BYTE + _A_CAPITAL * (is_hashed & ~is_small) + _A_SMALL_START * (opens & is_small)
    factor = np.where(is_hashed, _MIXER, np.uint64(1))
    effects = 256 * state, opens, folded * is_hashed, factor, shape * (state == _WORD)
    return np.array([each.ravel().astype(np.uint64) for each in effects])


@unrolled_kernel
def _read(
    data: np.ndarray,
    offsets: np.ndarray,
    effects: np.ndarray,
    column_of: np.ndarray,
    last_seen_in: np.ndarray,
    tokens: np.ndarray,
    columns: np.ndarray,
    weights: np.ndarray,
    starts: np.ndarray,
    counts: np.ndarray,
) -> None:
    """`tokens` is room for those of one message: from row 1 on, a hash and a shape."""
    used, no_column, zero = np.uint64(0), last_seen_in.size - 1, np.uint64(0)
    for message in range(offsets.size - 1):
        first, end, count = offsets[message], offsets[message + 1], counts[message]
        state = token = shape = n_opened = zero
        for place in range(first, end if end < first + _BYTES_READ else first + _BYTES_READ):
            cell = state + data[np.uint64(place)]
            state, opens = effects[_NEXT, cell], effects[_OPENS, cell]
            if n_opened + opens > TOKENS_READ:
                break
            n_opened += opens
            goes_on = opens - np.uint64(1)  # All bits, or none.
            token = (token & goes_on) ^ (opens * _EDGE) ^ effects[_VALUE, cell]
            token *= effects[_FACTOR, cell]
            shape = (shape & goes_on) + effects[_SHAPE, cell]
            tokens[n_opened, 0] = token
            tokens[n_opened, 1] = shape
        n_tokens = count[_TOKENS] = np.int64(n_opened)
        tokens[n_tokens + 1, 0] = previous = _EDGE
        tokens[n_tokens + 1, 1] = zero
        last_seen_in[no_column] = message
        count[_OPENS_SMALL] = tokens[1, 1] >= _A_SMALL_START
        # The end makes a pair with the last token, if there is one.
        for place in range(1, n_tokens + 1 + (0 < n_tokens < TOKENS_READ)):
            token, shape, is_end = tokens[place, 0], tokens[place, 1], place > n_tokens
            size, capitals = np.int64(shape) & 0xFFFF, np.int64(shape) >> 16 & 0xFFFF
            count[_SHOUTED] += (capitals == size) & (capitals > 1)
            count[_CAPITALISED] += (capitals == 1) & (shape < _A_SMALL_START)
            count[_LONG] += size >= _LONG_WORD
            pair, previous = ((previous >> np.uint64(7)) ^ token) * _MIXER, token
            for is_pair in range(1 if is_end else 0, 2):
                column = column_of[((pair if is_pair else token) >> np.uint64(40)) & _BUCKET_BITS]
                # Writing in any case spares a branch, which would wait for the large table.
                columns[used] = column
                weights[used] = HALF_WEIGHT_AT / (HALF_WEIGHT_AT + place - is_end)
                used += np.uint64(last_seen_in[column] != message)
                last_seen_in[column] = message
        starts[message + 1] = used
