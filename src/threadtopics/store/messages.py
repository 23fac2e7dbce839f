"""Write messages.parquet and messages.csv a batch at a time."""

import io
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from itertools import chain
from operator import itemgetter
from pathlib import Path
from typing import Any, TypeVar

import polars as pl
from polars.io.plugins import register_io_source

from threadtopics.readers.tables.header import displaced
from threadtopics.store.files.layout import MESSAGES, MESSAGES_CSV, STRUCTURE
from threadtopics.store.files.replace import table_hash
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

Batch = TypeVar("Batch")
# A batch of messages, and its lines of messages.csv.
_WithLines = tuple[pl.DataFrame, bytes]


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


def with_csv(batch: pl.DataFrame, *, is_first: bool) -> _WithLines:
    """The batch and its lines of messages.csv, which any worker can make."""
    write_csv(batch, lines := io.BytesIO(), header=is_first)
    return batch, lines.getvalue()


class MessageFiles:
    """The files with a row for each message. Large ones are written as their batches come.

    Small ones wait for `finish`, and their tables can be read from `held` while it works.
    """

    def __init__(self, folder: Path, n_rows: int) -> None:
        self._folder, self._n_rows = folder, n_rows
        self.held: dict[str, pl.DataFrame] = {}
        self._lines: Sequence[bytes] = ()

    def add_messages(self, batches: Iterator[_WithLines], schema: pl.Schema) -> None:
        batches, is_small = self._looked_into(batches, itemgetter(0))
        if is_small:
            tables, self._lines = zip(*batches, strict=True)
            self.held[MESSAGES] = pl.concat(tables)
            return
        with (self._folder / MESSAGES_CSV).open("wb") as csv_file:

            def also_as_csv() -> Iterator[pl.DataFrame]:
                for batch, lines in batches:
                    csv_file.write(lines)
                    yield batch

            write_parquet(self._folder / MESSAGES, also_as_csv(), schema)

    def add_structure(self, batches: Iterator[pl.DataFrame], schema: pl.Schema) -> None:
        batches, is_small = self._looked_into(batches, lambda batch: batch)
        if is_small:
            self.held[STRUCTURE] = pl.concat(batches)
        else:
            write_parquet(self._folder / STRUCTURE, batches, schema)

    def finish(self) -> dict[str, str]:
        """Gives the entry of messages.csv for `Manifest.tables`."""
        for name, table in self.held.items():
            write_parquet(self._folder / name, [table], table.schema)
        if self._lines:
            with (self._folder / MESSAGES_CSV).open("wb") as csv_file:
                csv_file.writelines(self._lines)
        return table_hash(self._folder, MESSAGES_CSV)

    def _looked_into(
        self, batches: Iterator[Batch], table_of: Callable[[Batch], pl.DataFrame]
    ) -> tuple[Iterator[Batch], bool]:
        """All the batches, and whether they are small together."""
        taken, size, rows = [], 0, 0
        for batch in batches:
            taken.append(batch)
            size, rows = size + int(table_of(batch).estimated_size()), rows + len(table_of(batch))
            # The rows so far foretell the size of all, so a large table is not held even in part.
            if size * self._n_rows > _MOST_HELD_BYTES * rows:
                return chain(iter(taken), batches), False
        return iter(taken), True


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
