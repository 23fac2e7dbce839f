"""Files to which frames are appended, to sort rows that do not fit in memory."""

import io
from collections.abc import Iterator
from pathlib import Path

import polars as pl

from threadtopics.holding import fetch, keep

_SIZE_BYTES = 8


def append_part(path: Path, part: pl.DataFrame) -> None:
    unwritten: list[pl.DataFrame] = fetch(path, lambda _: [])
    keep(path, [*unwritten, part], _append)


def read_parts(path: Path) -> pl.DataFrame:
    """The file's rows, in the order of their column `place`."""
    return pl.concat(fetch(path, _parts), how="diagonal_relaxed").sort("place")


def _append(path: Path, parts: list[pl.DataFrame]) -> None:
    with path.open("ab") as file:
        for part in parts:
            data = part.write_ipc_stream(None).getbuffer()
            file.write(len(data).to_bytes(_SIZE_BYTES))
            file.write(data)


def _parts(path: Path) -> Iterator[pl.DataFrame]:
    with path.open("rb") as file:
        while size := int.from_bytes(file.read(_SIZE_BYTES)):
            yield pl.read_ipc_stream(io.BytesIO(file.read(size)))
