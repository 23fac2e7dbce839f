"""Number the stretches of text that no token crosses, so that each distinct one is split once."""

import numpy as np
import polars as pl

from threadtopics.compiled import kernel
from threadtopics.offsets import offsets_of

# The kinds of token. Only the first two are words.
WORD, GIVEN, PAUSE, LINE_END, OPENS_PASTE, CLOSES_PASTE = range(6)
_SPACE, _NEWLINE, _COMMA, _FULL_STOP, _SMALL_A = b" \n,.a"
_STRIDE, _MIXER = 8, np.uint64(0xBF58476D1CE4E5B9)


def number_chunks(text: pl.Series) -> tuple[pl.Series, np.ndarray, np.ndarray]:
    """The distinct chunks, each chunk's place among them, and where each text's chunks start."""
    joined = pl.concat([text, pl.Series(["\0" * _STRIDE])]).str.join(" ").cast(pl.Binary).item()
    data = np.frombuffer(joined, np.uint8)[:-_STRIDE]
    # The eight bytes from each position on, so that most chunks are hashed in one step.
    strides = np.ndarray(data.size, "<u8", joined, strides=(1,))
    is_last = (data == _SPACE) | (data == _NEWLINE)
    # A full stop belongs to a term only after a digit or a lone letter, as in "e.g.".
    is_small, is_pause = data - _SMALL_A < 26, (data == _COMMA) | (data == _FULL_STOP)
    is_last[1:-1] |= is_small[:-2] & is_small[1:-1] & is_pause[2:]
    lasts = np.flatnonzero(is_last)
    ends = np.cumsum(text.str.len_bytes().to_numpy() + 1, dtype=np.int64)
    starts = np.append(0, np.searchsorted(lasts, ends))
    ids = np.empty(lasts.size, np.int32)
    distinct = np.empty(data.size + lasts.size, np.uint8)
    # Few chunks of most texts are distinct, and a small table stays in the cache.
    n_slots, used = 2 << (ids.size // 12).bit_length(), 0
    while ids.size and not used:
        slots, hashes = np.zeros(n_slots, np.int32), np.empty(n_slots * 3 // 4, np.uint64)
        used, n_slots = _number(data, strides, lasts, slots, hashes, ids, distinct), 8 * n_slots
    chunks = pl.Series([distinct[: max(used - 1, 0)].tobytes().decode()]).str.split(" ").item()
    return chunks, ids[: starts[-1]], starts


def lay_out_words(
    chunk_ids: np.ndarray, starts: np.ndarray, sizes: np.ndarray, ids: np.ndarray, kinds: np.ndarray
) -> tuple[np.ndarray, ...]:
    """The arrays of a `SplitText`. The distinct chunks have `sizes` tokens of `ids` and `kinds`."""
    firsts = offsets_of(sizes)
    if not firsts[-1] == ids.size == kinds.size or starts[-1] != chunk_ids.size:
        raise ValueError("the tokens are not those of the chunks")
    most = int(sizes.take(chunk_ids).sum())
    words, flags = np.empty(most, np.int32), np.empty((4, most), bool)
    offsets = np.zeros_like(starts)
    _lay_out(chunk_ids, starts, firsts, ids, kinds, words, offsets, flags)
    return words[: offsets[-1]], offsets, *flags[:, : offsets[-1]]


@kernel
def _number(
    data: np.ndarray,
    strides: np.ndarray,
    lasts: np.ndarray,
    slots: np.ndarray,
    hashes: np.ndarray,
    ids: np.ndarray,
    distinct: np.ndarray,
) -> int:
    """`slots` is a hash table that holds a chunk's number plus 1, or 0 where it is free.

    Gives the bytes of `distinct` that are used, or 0 if `hashes` is too short for the chunks.
    """
    start = n_distinct = used = 0
    for chunk in range(lasts.size):
        stop = lasts[chunk] + (data[lasts[chunk]] != _SPACE)
        state, position = np.uint64(stop - start) * _MIXER, start
        while position < stop:
            past = position + _STRIDE - stop
            value = strides[position] << np.uint64(8 * past * (past > 0))
            state = (state ^ value ^ (value >> np.uint64(32))) * _MIXER
            state ^= state >> np.uint64(29)
            position += _STRIDE
        slot = np.int64(state >> np.uint64(32)) & (slots.size - 1)
        while slots[slot] and hashes[slots[slot] - 1] != state:
            slot = (slot + 1) & (slots.size - 1)
        if not slots[slot]:
            if n_distinct == hashes.size:
                return 0
            hashes[n_distinct] = state
            n_distinct += 1
            slots[slot] = n_distinct
            for position in range(start, stop):
                distinct[used] = data[position]
                used += 1
            distinct[used] = _SPACE
            used += 1
        ids[chunk] = slots[slot] - 1
        start = lasts[chunk] + 1
    return used


@kernel
def _lay_out(
    chunk_ids: np.ndarray,
    starts: np.ndarray,
    firsts: np.ndarray,
    ids: np.ndarray,
    kinds: np.ndarray,
    words: np.ndarray,
    offsets: np.ndarray,
    flags: np.ndarray,
) -> None:
    used = 0
    for message in range(starts.size - 1):
        # Cleaning may have taken the mark at the end, so a paste also ends with its message.
        follows_word, opens_line, pasted = False, True, False
        for place in range(starts[message], starts[message + 1]):
            chunk = chunk_ids[place]
            for token in range(firsts[chunk], firsts[chunk + 1]):
                kind = kinds[token]
                # A pause is written too, and then overwritten, which spares a branch.
                words[used] = ids[token]
                flags[0, used] = follows_word
                flags[1, used] = kind == GIVEN
                flags[2, used] = opens_line
                flags[3, used] = pasted
                used += kind < PAUSE
                follows_word = kind == WORD
                opens_line = (kind == LINE_END) | (opens_line & (kind >= PAUSE))
                pasted = (kind == OPENS_PASTE) | (pasted & (kind != CLOSES_PASTE))
        offsets[message + 1] = used
