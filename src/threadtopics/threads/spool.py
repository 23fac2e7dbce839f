"""Batches of messages kept on disk, in input order, while the forest is built from their keys.

They are not compressed, which would save a third of the space and take seven times as long.
"""

import uuid
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import polars as pl

from threadtopics.holding import fetch, files_in, is_held, keep
from threadtopics.parallel import ordered_map
from threadtopics.readers.contract import PRIVATE_COLUMNS
from threadtopics.threads.keys import Keys, join_keys, row_keys


@dataclass(frozen=True)
class Written:
    """A batch in a spool's folder that has no place in its order yet."""

    path: Path
    keys: Keys


class Spool:
    def __init__(self, folder: Path) -> None:
        self.folder = folder

    def write(self, batch: pl.DataFrame) -> Written:
        """Any worker may do this, for `fill` to take."""
        path = self.folder / uuid.uuid4().hex
        _save(path, batch)
        return Written(path, row_keys(batch))

    def fill(self, batches: Iterable[pl.DataFrame | Written]) -> Keys:
        """Write the batches and give their keys. There are none if no row came."""
        filled = enumerate(each for each in batches if isinstance(each, Written) or each.height)
        # A second thread stores each batch while the next is read.
        return join_keys(list(ordered_map(self._store, filled, jobs=2, waiting=2)))

    def schemas(self) -> list[pl.Schema]:
        return [fetch(path, _read_schema, lambda batch: batch.schema) for path in self._paths()]

    def columns(self) -> list[str]:
        """Those that any batch has, in the order met."""
        return list({name: None for schema in self.schemas() for name in schema})

    def batches(self, columns: Sequence[str] | None = None) -> Iterator[tuple[slice, pl.DataFrame]]:
        """Each batch with the rows that it spans, and those of `columns` that it has."""
        first = 0
        for path in self._paths():
            batch = read_batch(path, columns)
            yield slice(first, first + batch.height), batch
            first += batch.height

    def files(self) -> Iterator[tuple[slice, Path]]:
        """Each batch's file, for `read_batch`, with the rows that it spans."""
        return zip((span for span, _ in self.batches(["id"])), self._paths(), strict=True)

    def take(self, rows: np.ndarray, columns: Sequence[str]) -> pl.DataFrame:
        """The given rows, which are sorted."""
        parts = []
        for span, batch in self.batches(columns):
            inside = rows[slice(*np.searchsorted(rows, [span.start, span.stop]))]
            parts.append(batch[inside - span.start])
        return pl.concat(parts, how="diagonal_relaxed")

    def rewrite(self, change: Callable[[slice, pl.DataFrame], pl.DataFrame]) -> None:
        """Replace each batch by one with the same rows."""
        for path, (span, batch) in zip(self._paths(), self.batches(), strict=True):
            _save(path, change(span, batch))

    def _store(self, numbered: tuple[int, pl.DataFrame | Written]) -> Keys:
        index, batch = numbered
        path = self.folder / f"{index:08}.arrow"
        if isinstance(batch, Written):
            batch.path.replace(path)
            return batch.keys
        _save(path, batch)
        return row_keys(batch)

    def _paths(self) -> list[Path]:
        return files_in(self.folder, ".arrow")


def read_batch(path: Path, columns: Sequence[str] | None = None) -> pl.DataFrame:
    def read(path: Path) -> pl.DataFrame:
        # Never list them all: polars would take a name such as ^a$ for a pattern.
        schema = _read_schema(path)
        present = [name for name in columns if name in schema] if columns else None
        with path.open("rb") as file:  # A path would be read as a glob pattern.
            # Polars maps a file to memory, and a mapped file must not be rewritten.
            return pl.read_ipc(file if columns else file.read(), columns=present)

    def view(batch: pl.DataFrame) -> pl.DataFrame:
        return batch[[name for name in columns if name in batch]] if columns else batch

    return fetch(path, read, view)


def _save(path: Path, batch: pl.DataFrame) -> None:
    batch = pl.DataFrame([column for column in batch if column.name not in PRIVATE_COLUMNS])
    if is_held(path):  # A copy, as a frame may share its numbers with the caller's arrays.
        batch = pl.read_ipc_stream(batch.write_ipc_stream(None).getvalue())
    keep(path, batch, lambda path, batch: batch.write_ipc(path))


def _read_schema(path: Path) -> pl.Schema:
    return pl.Schema(pl.read_ipc_schema(path))
