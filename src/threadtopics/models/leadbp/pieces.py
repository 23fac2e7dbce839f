"""Pieces: the units whose words are pooled. A piece is a thread, or a part of a giant one."""

from typing import NamedTuple

import numpy as np

from threadtopics.compiled import kernel
from threadtopics.text.corpus import Corpus, offsets_of

# A giant thread's trunk is cut whenever it has gathered this many tokens.
_TRUNK_TOKENS = 150


class Pieces(NamedTuple):
    """A sparse table of pieces by words. Each of its entries is one word in one piece."""

    # Piece p is messages[message_starts[p]:message_starts[p + 1]].
    message_starts: np.ndarray
    messages: np.ndarray
    # Its entries are entry_starts[p]:entry_starts[p + 1].
    entry_starts: np.ndarray
    words: np.ndarray
    counts: np.ndarray
    # The entry of each token of the corpus.
    token_entries: np.ndarray


def cut_pieces(corpus: Corpus, most_tokens: int) -> Pieces:
    """Keep threads of up to `most_tokens` whole, and cut the others into connected pieces."""
    piece_of = _piece_of(corpus.thread_starts, corpus.parent, corpus.offsets, most_tokens)
    messages = np.argsort(piece_of, kind="stable")
    message_starts = offsets_of(np.bincount(piece_of))
    entry_starts = np.zeros_like(message_starts)
    words, token_entries = np.empty((2, corpus.n_tokens), np.int32)
    counts = np.zeros(corpus.n_tokens, np.float32)
    pieces = Pieces(message_starts, messages, entry_starts, words, counts, token_entries)
    _pool_words(pieces, corpus.offsets, corpus.word_ids, np.full(corpus.n_words, -1, np.int32))
    return pieces._replace(words=words[: entry_starts[-1]], counts=counts[: entry_starts[-1]])


def _piece_of(
    thread_starts: np.ndarray, parent: np.ndarray, offsets: np.ndarray, most_tokens: int
) -> np.ndarray:
    piece_of = np.empty(parent.size, np.int64)
    lengths = np.diff(offsets)
    trunk_tokens = min(_TRUNK_TOKENS, most_tokens)
    _number_pieces(
        thread_starts, parent, lengths, most_tokens, trunk_tokens, lengths.copy(),
        np.zeros_like(lengths), piece_of,
    )  # fmt: skip
    return piece_of


@kernel
def _number_pieces(
    thread_starts: np.ndarray,
    parent: np.ndarray,
    lengths: np.ndarray,
    most_tokens: int,
    trunk_tokens: int,
    below: np.ndarray,
    gathered: np.ndarray,
    piece_of: np.ndarray,
) -> None:
    """Messages with too many tokens below them form a trunk; each branch off it is a piece."""
    n_pieces = 0
    for thread in range(thread_starts.size - 1):
        first, stop = thread_starts[thread], thread_starts[thread + 1]
        total = 0
        for message in range(stop - 1, first - 1, -1):
            total += lengths[message]
            if parent[message] >= 0:
                below[parent[message]] += below[message]
        for message in range(first, stop):
            above = parent[message]
            if total <= most_tokens:
                joins = piece_of[first] if message > first else -1
            elif above < 0:
                joins = -1
            elif below[above] <= most_tokens or (
                2 * below[message] > below[above] and gathered[piece_of[above]] < trunk_tokens
            ):
                joins = piece_of[above]
            else:
                joins = -1
            if joins < 0:
                joins = n_pieces
                n_pieces += 1
            piece_of[message] = joins
            gathered[joins] += lengths[message]


@kernel
def _pool_words(
    pieces: Pieces, offsets: np.ndarray, word_ids: np.ndarray, last_entry: np.ndarray
) -> None:
    message_starts, messages, entry_starts, words, counts, token_entries = pieces
    n_entries = 0
    for piece in range(message_starts.size - 1):
        for place in range(message_starts[piece], message_starts[piece + 1]):
            for token in range(offsets[messages[place]], offsets[messages[place] + 1]):
                word = word_ids[token]
                if last_entry[word] < entry_starts[piece]:
                    last_entry[word] = n_entries
                    words[n_entries] = word
                    n_entries += 1
                token_entries[token] = last_entry[word]
                counts[last_entry[word]] += 1
        entry_starts[piece + 1] = n_entries
