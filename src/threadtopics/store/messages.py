"""Write messages.parquet and messages.csv a batch at a time."""

import io
from collections.abc import Iterable, Iterator, Mapping
from itertools import chain
from pathlib import Path
from typing import Any

import polars as pl
from polars.io.plugins import register_io_source

from threadtopics.readers.tables.header import displaced
from threadtopics.store.files.layout import MESSAGES, MESSAGES_CSV
from threadtopics.store.files.spreadsheet import write_csv

LABEL_SCHEMA = pl.Schema(
    {
        "topic": pl.Int32,
        "theme": pl.Int32,
        "probability": pl.Float32,
        "leader_probability": pl.Float32,
        "shift_probability": pl.Float32,
        "basis": pl.String,
        "role": pl.String,
    }
)
ROW_GROUP_ROWS = 25_000
_MOST_HELD_BYTES = 40_000_000

# Tables of a run that are in memory, by the names of their files.
Held = Mapping[str, pl.DataFrame]


def theme_of(topic: pl.Expr, themes: Mapping[int, int]) -> pl.Expr:
    return topic.replace_strict(themes, default=None, return_dtype=pl.Int32)


def with_all_labels(messages: pl.LazyFrame, themes: Mapping[int, int]) -> pl.LazyFrame:
    """Add the columns that an earlier release did not write. The input's own make way for them."""
    names = messages.collect_schema().names()
    ours = names[: names.index("text")]
    for place, name in enumerate(LABEL_SCHEMA, ours.index("topic")):
        if name not in ours:
            free = name
            while free in names:
                free = displaced(free)
            value = theme_of(pl.col("topic"), themes) if name == "theme" else pl.lit(None)
            messages = messages.rename({name: free}, strict=False).select(
                pl.nth(range(place)),
                value.cast(LABEL_SCHEMA[name]).alias(name),
                pl.nth(range(place, len(names))),
            )
            names = messages.collect_schema().names()
    return messages


def with_csv(batch: pl.DataFrame, *, is_first: bool) -> tuple[pl.DataFrame, bytes]:
    """The batch and its lines of messages.csv, which any worker can make."""
    write_csv(batch, lines := io.BytesIO(), header=is_first)
    return batch, lines.getvalue()


def write_messages(
    folder: Path, batches: Iterable[tuple[pl.DataFrame, bytes]], schema: pl.Schema, n_rows: int
) -> Held:
    with (folder / MESSAGES_CSV).open("wb") as csv_file:

        def also_as_csv() -> Iterator[pl.DataFrame]:
            for batch, lines in batches:
                csv_file.write(lines)
                yield batch

        return hold_or_write(folder, MESSAGES, also_as_csv(), schema, n_rows)


def hold_or_write(
    folder: Path, name: str, batches: Iterator[pl.DataFrame], schema: pl.Schema, n_rows: int
) -> Held:
    """A small table is given back unwritten, so that it can be read while `write_held` works."""
    taken: list[pl.DataFrame] = []
    size = rows = 0
    for batch in batches:
        taken.append(batch)
        size, rows = size + int(batch.estimated_size()), rows + batch.height
        # The rows so far foretell the size of all, so a large table is not held even in part.
        if size * n_rows > _MOST_HELD_BYTES * rows:
            whole = chain(iter(taken), batches)
            del taken, batch
            write_parquet(folder / name, whole, schema)
            return {}
    return {name: pl.concat(taken)}


def write_held(folder: Path, held: Held) -> None:
    for name, table in held.items():
        write_parquet(folder / name, [table], table.schema)


def write_parquet(path: Path, batches: Iterable[pl.DataFrame], schema: pl.Schema) -> None:
    failures: list[BaseException] = []

    def source(*_: Any) -> Iterator[pl.DataFrame]:
        try:
            yield from batches
        except BaseException as failure:  # Polars would hide its type.
            failures.append(failure)

    register_io_source(source, schema=schema).sink_parquet(
        path, compression="zstd", compression_level=1, row_group_size=ROW_GROUP_ROWS
    )
    if failures:
        raise failures[0]
