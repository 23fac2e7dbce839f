"""What the classifier sees of one message: its wording, and counts that describe its style.

A role shows in just what the search for topics throws away: punctuation, capitals, emoji, and
the presence of a quotation or a link. So the text is read again here, in one pass over its bytes.
"""

from string import ascii_letters, digits
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
import polars as pl

from threadtopics.compiled import kernel
from threadtopics.errors import InputError
from threadtopics.offsets import offsets_of

if TYPE_CHECKING:
    from scipy.sparse import csr_array

# Each token and each pair of tokens is hashed to one of these, so no word is ever stored.
N_BUCKETS = 1 << 20
# People show what they are doing as they begin. A token this far in counts half as much.
HALF_WEIGHT_AT = 6
# What comes later counts only by its length and its marks.
TOKENS_READ, _BYTES_A_TOKEN = 48, 6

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
_TOKENS, _SHOUTED, _CAPITALISED, _LONG, _OPENS_SMALL = _COUNTS = range(5)
_LONG_WORD = 7
_SMALL_A = ord("a")
_EDGE, _MIXER, _BUCKET_BITS = np.uint64(1), np.uint64(0x9E3779B97F4A7C15), np.uint64(N_BUCKETS - 1)

# A token's first byte gives its kind. Each further byte ends it (0), is hashed, or is passed over.
_CHARACTER, _WORD, _NUMBER, _DOTS, _LINE_ENDS, _BLANK = range(6)
_HASHED, _PASSED = 1, 2
_LETTERS, _DIGITS, _BLANKS = list(ascii_letters.encode()), list(digits.encode()), list(range(33))
_KIND_OF, _STEPS = np.zeros(256, np.uint8), np.zeros((6, 256), np.uint8)
_KIND_OF[_LETTERS], _KIND_OF[_DIGITS], _KIND_OF[_BLANKS] = _WORD, _NUMBER, _BLANK
_KIND_OF[ord(".")], _KIND_OF[ord("\n")] = _DOTS, _LINE_ENDS
_STEPS[_WORD, _LETTERS] = _STEPS[_CHARACTER, 0x80:0xC0] = _HASHED
_STEPS[_WORD, ord("'")] = _STEPS[_NUMBER, _DIGITS] = _STEPS[_DOTS, ord(".")] = _PASSED
_STEPS[_LINE_ENDS, _BLANKS] = _PASSED
_FOLDED = np.array(list(bytes(range(256)).lower()), np.uint64)
_FOLDED[_DIGITS] = ord("0")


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
    opening = text.cast(pl.Binary).bin.head(_BYTES_A_TOKEN * TOKENS_READ)
    # Numba compiles anew for a read-only array. The kernel looks one byte past the end.
    data = np.frombuffer(bytearray().join([*opening.to_list(), b" "]), np.uint8)
    offsets = offsets_of(opening.bin.size().to_numpy())
    most = (2 * TOKENS_READ + 1) * len(text)
    columns, weights = np.empty(most, np.int32), np.empty(most, np.float32)
    starts, counts = (
        np.zeros(len(text) + 1, np.int64),
        np.zeros((len(text), len(_COUNTS)), np.int32),
    )
    last_seen_in = np.full(buckets.size + 1, -1, np.int32)
    _read(data, offsets, column_of, last_seen_in, columns, weights, starts, counts)
    used = slice(starts[-1])
    wording = weights[used], columns[used], starts, buckets.size
    return Cues(*wording, _style(text, counts), counts[:, _TOKENS] > 0)


def marked_up(text: pl.Series) -> pl.Series:
    """Without names and markup, and with one character for each quotation and each link."""
    text = "\n" + text.fill_null("").str.replace_many(_SPELLED_OUT)
    for pattern, replacement in _REPLACED.items():
        text = text.str.replace_all(pattern, replacement)
    return text.str.strip_chars()


def _style(text: pl.Series, counts: np.ndarray) -> np.ndarray:
    def has(mark: str) -> np.ndarray:
        return text.str.contains(mark, literal=True).to_numpy()

    tokens, shouted, capitalised, long, opens_small = counts.T
    size = text.str.len_bytes().to_numpy() / 4
    questions = text.str.count_matches("?", literal=True).to_numpy()
    measures = [
        np.log1p(size) / 2,
        questions > 0,
        has(_QUOTATION),
        5 / (size + 5),
        questions / (questions + size / 15 + 0.5),
        has("!"),
        has(_LINK),
        text.str.ends_with("?").to_numpy(),
        text.str.ends_with(".").to_numpy(),
        shouted / (tokens + 2),
        2 * capitalised / (tokens + 2),
        3 * long / (tokens + 2),
        opens_small,
    ]
    return np.array(measures, np.float32)


@kernel
def _read(
    data: np.ndarray,
    offsets: np.ndarray,
    column_of: np.ndarray,
    last_seen_in: np.ndarray,
    columns: np.ndarray,
    weights: np.ndarray,
    starts: np.ndarray,
    counts: np.ndarray,
) -> None:
    """A token is a word of ASCII letters, a number, a run of dots or line ends, or a character."""
    used, no_column = 0, last_seen_in.size - 1
    for message in range(offsets.size - 1):
        place, end, count = offsets[message], offsets[message + 1], counts[message]
        previous, n_tokens = _EDGE, 0
        last_seen_in[no_column] = message
        while n_tokens < TOKENS_READ:
            first, token, capitals = place, _EDGE, 0
            if first < end:
                kind, step = _KIND_OF[data[place]], _HASHED
                while step:
                    if step == _HASHED:
                        token = (token ^ _FOLDED[data[place]]) * _MIXER
                        capitals += data[place] < _SMALL_A
                    place += 1
                    step = _STEPS[kind, data[place]] * (place < end)
                if kind == _BLANK:
                    continue
                if kind == _WORD:
                    is_small = data[first] >= _SMALL_A
                    count[_SHOUTED] += (capitals == place - first) & (capitals > 1)
                    count[_CAPITALISED] += (capitals == 1) & ~is_small
                    count[_LONG] += place - first >= _LONG_WORD
                    count[_OPENS_SMALL] += (n_tokens == 0) & is_small
                elif kind == _DOTS and place > first + 1:
                    token = (token ^ _FOLDED[data[first]]) * _MIXER
                n_tokens += 1
            pair = ((previous >> np.uint64(7)) ^ token) * _MIXER
            # The end makes a pair with the last token, if there is one.
            for is_pair in range((first == end) + (n_tokens == 0), 2):
                column = column_of[((pair if is_pair else token) >> np.uint64(40)) & _BUCKET_BITS]
                # Writing in any case spares a branch, which would wait for the large table.
                columns[used] = column
                weights[used] = HALF_WEIGHT_AT / (HALF_WEIGHT_AT + n_tokens)
                used += last_seen_in[column] != message
                last_seen_in[column] = message
            if first == end:
                break
            previous = token
        count[_TOKENS] = n_tokens
        starts[message + 1] = used
