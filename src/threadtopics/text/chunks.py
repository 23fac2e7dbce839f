"""Number the stretches of text between spaces, so that each distinct one is split only once."""

import numpy as np
import polars as pl

from threadtopics.compiled import kernel

_SPACE = ord(" ")


def number_chunks(text: pl.Series) -> tuple[pl.Series, np.ndarray, np.ndarray]:
    """The distinct chunks, each chunk's place among them, and each text's number of chunks."""
    data = np.frombuffer((text.str.join(" ").item() + " ").encode(), np.uint8)
    spaces = np.flatnonzero(data == _SPACE)
    ends = np.cumsum(text.str.len_bytes().to_numpy() + 1, dtype=np.int64)
    lengths = np.diff(np.searchsorted(spaces, ends), prepend=0)
    ids = np.empty(spaces.size, np.int32)
    slots = np.zeros(2 << ids.size.bit_length(), np.int32)
    distinct = np.empty(data.size, np.uint8)
    used = _number(data, slots, np.empty(ids.size, np.uint64), ids, distinct)
    chunks = pl.Series([distinct[: used - 1].tobytes().decode()]).str.split(" ").item()
    return chunks, ids[: lengths.sum()], lengths


@kernel
def _number(
    data: np.ndarray, slots: np.ndarray, hashes: np.ndarray, ids: np.ndarray, distinct: np.ndarray
) -> int:
    """`slots` is a hash table that holds a chunk's number plus 1, or 0 where it is free."""
    start = n_chunks = n_distinct = used = 0
    state = np.uint64(1)
    for position in range(data.size):
        state = (state ^ np.uint64(data[position])) * np.uint64(0xBF58476D1CE4E5B9)
        state ^= state >> np.uint64(29)
        if data[position] != _SPACE:
            continue
        slot = np.int64(state >> np.uint64(16)) & (slots.size - 1)
        while slots[slot] and hashes[slots[slot] - 1] != state:
            slot = (slot + 1) & (slots.size - 1)
        if not slots[slot]:
            hashes[n_distinct] = state
            n_distinct += 1
            slots[slot] = n_distinct
            for source in range(start, position + 1):
                distinct[used] = data[source]
                used += 1
        ids[n_chunks] = slots[slot] - 1
        n_chunks += 1
        start, state = position + 1, np.uint64(1)
    return used
