"""A few numbers for each row: all that linking needs, so the text can stay on disk."""

import numpy as np
import polars as pl

from threadtopics.compiled import kernel
from threadtopics.readers.contract import CHAT, EXCLUDED, NUMBERED, RANK

NO_KEY = np.uint64(0)
EXCLUDED_RANK = np.iinfo(np.int64).min

REMOVED = ["[deleted]", "[removed]"]

Keys = dict[str, np.ndarray]


def row_keys(batch: pl.DataFrame) -> Keys:
    """Hash one batch of messages. Columns that only some inputs need are left out for the rest."""
    source = pl.col("source").fill_null("") if "source" in batch.columns else pl.lit("")
    named = {"id": "id", "parent": "parent_id", "thread": "thread_id"}
    if "created_at" in batch.columns:
        named["chat"] = CHAT
    scope = source + "\x1f"
    strings = {key: scope + pl.col(name) for key, name in named.items() if name in batch.columns}
    if NUMBERED in batch.columns:
        # A row number says nothing about a message, so its text decides where it stands.
        strings["order"] = pl.when(NUMBERED).then("text")
    *hashed, text = batch.select_seq(**strings, text=pl.col("text").str.strip_chars())
    hashes = stable_hash(pl.concat(hashed)).reshape(len(strings), batch.height)
    # Copies, so that each can be let go on its own.
    keys = {key: row.copy() for key, row in zip(strings, hashes, strict=True)}
    keys["content"] = batch[["text", "parent_id"]].hash_rows().to_numpy()
    keys["bytes"] = text.str.len_bytes().to_numpy() * ~text.is_in(REMOVED).to_numpy()
    if RANK in batch.columns or EXCLUDED in batch.columns:
        rank = batch.get_column(RANK, default=pl.zeros(batch.height, pl.Int64, eager=True))
        keys["rank"] = rank.fill_null(0).cast(pl.Int64).to_numpy(writable=True)
        if EXCLUDED in batch.columns:
            keys["rank"][batch[EXCLUDED].fill_null(False).to_numpy()] = EXCLUDED_RANK
    if "chat" in keys:
        keys["chat"][batch["created_at"].is_null().to_numpy()] = NO_KEY
        keys["time"] = batch["created_at"].dt.epoch("us").fill_null(0).to_numpy()
        number = batch["id"].str.extract(r"([0-9]+)$").cast(pl.UInt64, strict=False)
        keys["sequence"] = number.fill_null(0).to_numpy()
    return keys


def join_keys(batches: list[Keys]) -> Keys:
    """Join the batches, with zeros where one lacks a column. Empties them, to save memory."""
    sizes = [batch["id"].size for batch in batches]
    dtypes = {name: column.dtype for batch in batches for name, column in batch.items()}
    return {
        name: np.concatenate(
            [
                batch.pop(name) if name in batch else np.zeros(size, dtype)
                for batch, size in zip(batches, sizes, strict=True)
            ]
        )
        for name, dtype in dtypes.items()
    }


def stable_hash(strings: pl.Series) -> np.ndarray:
    """64-bit hashes that no library version or process changes. A null gives `NO_KEY`."""
    data = np.frombuffer(strings.str.join("").cast(pl.Binary).item(), np.uint8)
    sizes, has_nulls = strings.str.len_bytes(), strings.has_nulls()
    ends = np.cumsum((sizes.fill_null(0) if has_nulls else sizes).to_numpy(), dtype=np.int64)
    hashes = np.empty(ends.size, np.uint64)
    _hash_runs(data, ends, hashes)
    if has_nulls:
        hashes[strings.is_null().to_numpy()] = NO_KEY
    return hashes


@kernel
def _hash_runs(data: np.ndarray, ends: np.ndarray, hashes: np.ndarray) -> None:
    start = 0
    for run in range(ends.size):
        state = np.uint64(0x9E3779B97F4A7C15)
        for position in range(start, ends[run]):
            state = (state ^ np.uint64(data[position])) * np.uint64(0xBF58476D1CE4E5B9)
            state ^= state >> np.uint64(29)
        state *= np.uint64(0x94D049BB133111EB)
        hashes[run] = state ^ (state >> np.uint64(32))
        start = ends[run]
