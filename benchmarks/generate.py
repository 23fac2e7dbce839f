"""Build a large dump from reddit2015: python -m benchmarks.generate MESSAGES FILE.

Each copy of the set gets fresh ids, authors and times. A tenth of its words are dropped and one
in thirty is replaced by an invented word from an endless Zipf-like supply, so texts differ and
the vocabulary keeps growing. Rows come in order of time, which interleaves the threads.
"""

import sys
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import polars as pl
from xopen import xopen

from benchmarks.datasets import path_of

DROPPED, INVENTED = 0.10, 0.033
SECONDS_A_COPY = 7 * 86_400
MEAN_SECONDS_TO_A_REPLY = 6 * 3_600
FIRST_SECOND = 1_420_070_400
AUTHORS_A_COPY = 20_000


def generate(n_messages: int, path: Path, seed: int = 0) -> None:
    """Write exactly `n_messages` rows of JSON Lines, compressed as the name says."""
    unfinished = path.with_name(f"unfinished-{path.name}")
    with xopen(unfinished, "wb", compresslevel=1, threads=0) as file:
        for batch in _in_time_order(np.random.default_rng(seed)):
            file.write(batch.head(n_messages).write_ndjson().encode())
            n_messages -= batch.height
            if n_messages <= 0:
                break
    unfinished.replace(path)


def _in_time_order(random: np.random.Generator) -> Iterator[pl.DataFrame]:
    source = pl.read_ndjson(path_of("reddit2015"))
    row_of = {message: row for row, message in enumerate(source["id"])}
    parents = [row_of.get(parent, -1) for parent in source["parent_id"]]
    words = source.select(word=pl.col("text").str.split(" ")).with_row_index()
    words = words.explode("word", empty_as_null=True)
    late: list[pl.DataFrame] = []
    for copy in range(sys.maxsize):
        start = FIRST_SECOND + copy * SECONDS_A_COPY
        authors = random.integers(AUTHORS_A_COPY, size=source.height) + copy * AUTHORS_A_COPY // 4
        fresh = source.select(
            pl.format(f"{copy:x}_{{}}", "id").alias("id"),
            pl.format(f"{copy:x}_{{}}", "parent_id").alias("parent_id"),
            "label",
            text=_varied(words, random),
            author="user" + pl.Series(authors).cast(pl.String),
            created_at=pl.Series(start + _seconds(parents, random)),
        )
        rows = pl.concat([*late, fresh]).sort("created_at", maintain_order=True)
        is_due = pl.col("created_at") < start + SECONDS_A_COPY
        yield rows.filter(is_due)
        late = [rows.filter(~is_due)]


def _seconds(parents: list[int], random: np.random.Generator) -> np.ndarray:
    starts = random.integers(SECONDS_A_COPY, size=len(parents)).tolist()
    delays = random.exponential(MEAN_SECONDS_TO_A_REPLY, len(parents)).astype(int).tolist()
    for row, parent in enumerate(parents):
        if parent >= 0:
            starts[row] = starts[parent] + 1 + delays[row]
    return np.array(starts)


def _varied(words: pl.DataFrame, random: np.random.Generator) -> pl.Series:
    draw = random.random(words.height)
    invented = np.flatnonzero(draw > 1 - INVENTED)
    ranks = pl.Series(1_000 * (1 - random.random(invented.size)) ** -3).clip(0, 1e15)
    spelled = "zq" + ranks.cast(pl.Int64).cast(pl.String).str.replace_many(
        list("0123456789"), list("abdeiklmou")
    )
    changed = words.with_columns(words["word"].clone().scatter(invented, spelled))
    kept = changed.with_columns(pl.when(pl.Series(draw >= DROPPED)).then("word"))
    return kept.group_by("index", maintain_order=True).agg(pl.col("word").str.join(" "))["word"]


if __name__ == "__main__":
    generate(int(sys.argv[1]), Path(sys.argv[2]))
