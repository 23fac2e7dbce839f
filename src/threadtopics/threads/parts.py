"""Files to which frames are appended, to sort rows that do not fit in memory."""

import io
from collections.abc import Iterator
from pathlib import Path

import polars as pl

_SIZE_BYTES = 8


def append_part(path: Path, part: pl.DataFrame) -> None:
    data = part.write_ipc_stream(None).getbuffer()
    with path.open("ab") as file:
        file.write(len(data).to_bytes(_SIZE_BYTES))
        file.write(data)


def read_parts(path: Path) -> pl.DataFrame:
    """The file's rows, in the order of their column `place`."""
    return pl.concat(_parts(path), how="diagonal_relaxed").sort("place")


def _parts(path: Path) -> Iterator[pl.DataFrame]:
    with path.open("rb") as file:
        while size := int.from_bytes(file.read(_SIZE_BYTES)):
            yield pl.read_ipc_stream(io.BytesIO(file.read(size)))
