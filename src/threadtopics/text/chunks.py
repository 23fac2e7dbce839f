"""Number the stretches of text that no token crosses, so that each distinct one is split once."""

from string import ascii_lowercase

import numpy as np
import polars as pl

from threadtopics.compiled import kernel
from threadtopics.offsets import offsets_of
from threadtopics.text.strings import utf8_of

# The kinds of token. Only the first two are words.
WORD, GIVEN, PAUSE, LINE_END, OPENS_PASTE, CLOSES_PASTE = range(6)
_SPACE, _STRIDE, _MIXER = ord(" "), 8, np.uint64(0xBF58476D1CE4E5B9)
# A chunk ends with a separator, and before a pause that follows two small letters. After a digit or
# a lone letter a pause may belong to a term, as in "e.g.".
_SEPARATOR, _SMALL, _PAUSE = 1, 2, 3
_CLASS_OF = np.zeros(256, np.uint8)
_CLASS_OF[list(b' \n"*/[')], _CLASS_OF[list(b",.!?:;)]")] = _SEPARATOR, _PAUSE
_CLASS_OF[list(ascii_lowercase.encode())] = _SMALL
# By the classes of three bytes, two bits each: whether a chunk ends with the middle one.
_IS_LAST = np.zeros((4, 4, 4), np.uint8)
_IS_LAST[:, _SEPARATOR] = _IS_LAST[_SMALL, _SMALL, _PAUSE] = 1


def number_chunks(text: pl.Series) -> tuple[pl.Series, np.ndarray, np.ndarray]:
    """The distinct chunks, each chunk's place among them, and where each text's chunks start."""
    data, offsets = utf8_of(text, after_each=" ")
    size = int(offsets[-1])
    # The eight bytes from each position on, so that most chunks are hashed in one step.
    strides = np.ndarray(size + 1, "<u8", data, strides=(1,))
    lasts = np.empty(np.diff(offsets).max(initial=0), np.int64)
    # Only the little that is written of these two takes memory.
    ids, distinct = np.empty(size, np.int32), np.empty(2 * size, np.uint8)
    starts, given = np.zeros_like(offsets), (data, strides, offsets, _CLASS_OF, _IS_LAST.ravel())
    # Few chunks of most texts are distinct, and a small table stays in the cache.
    n_slots, used = 2 << (size // 60).bit_length(), 0
    while size and not used:
        slots, hashes = np.zeros(n_slots, np.int32), np.empty(n_slots * 3 // 4, np.uint64)
        used, n_slots = _number(*given, lasts, slots, hashes, ids, starts, distinct), 8 * n_slots
    joined = pl.Series([distinct[: max(used - 1, 0)].tobytes()]).cast(pl.String)
    return joined.str.split(" ").item(), ids[: starts[-1]], starts


def lay_out_words(
    chunk_ids: np.ndarray, starts: np.ndarray, sizes: np.ndarray, ids: np.ndarray, kinds: np.ndarray
) -> tuple[np.ndarray, ...]:
    """The arrays of a `SplitText`. The distinct chunks have `sizes` tokens of `ids` and `kinds`."""
    firsts = offsets_of(sizes)
    if not firsts[-1] == ids.size == kinds.size or starts[-1] != chunk_ids.size:
        raise ValueError("the tokens are not those of the chunks")
    most = int(np.bincount(chunk_ids, minlength=sizes.size) @ sizes)
    words, flags = np.empty(most, np.int32), np.empty((4, most), bool)
    offsets = np.zeros_like(starts)
    # Numba checks every signed index for whether it counts from the end.
    chunk_ids, firsts = chunk_ids.astype(np.uint32), firsts.astype(np.uint32)
    _lay_out(chunk_ids, starts, firsts, ids, kinds, words, offsets, flags)
    return words[: offsets[-1]], offsets, *flags[:, : offsets[-1]]


@kernel
def _number(
    data: np.ndarray,
    strides: np.ndarray,
    offsets: np.ndarray,
    class_of: np.ndarray,
    is_last: np.ndarray,
    lasts: np.ndarray,
    slots: np.ndarray,
    hashes: np.ndarray,
    ids: np.ndarray,
    starts: np.ndarray,
    distinct: np.ndarray,
) -> int:
    """`slots` is a hash table that holds a chunk's number plus 1, or 0 where it is free.

    Gives the bytes of `distinct` that are used, or 0 if `hashes` is too short for the chunks.
    """
    n_distinct, used, mask = 0, 0, np.uint64(slots.size - 1)
    for message in range(offsets.size - 1):
        start, n_chunks = offsets[message], np.uint64(0)
        classes = np.uint64(class_of[data[start]])
        for position in range(start, offsets[message + 1]):
            classes = classes * np.uint64(4) + class_of[data[np.uint64(position + 1)]]
            # Writing in any case spares a branch.
            lasts[n_chunks] = position
            n_chunks += is_last[classes & np.uint64(63)]
        first = starts[message]
        for chunk in range(np.int64(n_chunks)):
            last = lasts[chunk]
            stop = last + (data[np.uint64(last)] != _SPACE)
            state, position = np.uint64(stop - start) * _MIXER, start
            while True:
                value = strides[np.uint64(position)]
                if stop - position < _STRIDE:
                    value &= (np.uint64(1) << np.uint64(8 * (stop - position))) - np.uint64(1)
                state = (state ^ value ^ (value >> np.uint64(32))) * _MIXER
                state ^= state >> np.uint64(29)
                position += _STRIDE
                if position > stop:
                    break
            slot = (state >> np.uint64(32)) & mask
            while slots[slot] and hashes[np.uint32(slots[slot] - 1)] != state:
                slot = (slot + np.uint64(1)) & mask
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
            ids[np.uint64(first + chunk)] = slots[slot] - 1
            start = last + 1
        starts[message + 1] = first + np.int64(n_chunks)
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
    used = np.uint64(0)
    for message in range(starts.size - 1):
        # Cleaning may have taken the mark at the end, so a paste also ends with its message.
        follows_word, opens_line, pasted = False, True, False
        for place in range(starts[message], starts[message + 1]):
            chunk = chunk_ids[np.uint64(place)]
            for token in range(firsts[chunk], firsts[chunk + np.uint32(1)]):
                kind = kinds[token]
                # A pause is written too, and then overwritten, which spares a branch.
                words[used] = ids[token]
                flags[0, used] = follows_word
                flags[1, used] = kind == GIVEN
                flags[2, used] = opens_line
                flags[3, used] = pasted
                used += np.uint64(kind < PAUSE)
                follows_word = kind == WORD
                opens_line = (kind == LINE_END) | (opens_line & (kind >= PAUSE))
                pasted = (kind == OPENS_PASTE) | (pasted & (kind != CLOSES_PASTE))
        offsets[message + 1] = used
