"""Polars and pandas data frames, and Parquet files, as batches."""

from collections.abc import Iterator
from itertools import chain
from typing import Any

import polars as pl

from threadtopics.errors import InputError
from threadtopics.readers.contract import BATCH_ROWS, ROW
from threadtopics.readers.json.flatten import columns_of, typed_column
from threadtopics.readers.tables.header import column_names, displaced


def is_frame(value: Any) -> bool:
    return isinstance(value, pl.DataFrame | pl.LazyFrame) or hasattr(value, "iloc")


def frame_batches(frame: Any, name: str, n_rows: int | None = None) -> Iterator[pl.DataFrame]:
    """Batches with plain column types and row numbers from 1. `n_rows` may ask for the first."""
    done = 0
    try:
        for batch in _slices(frame.head(n_rows) if n_rows else frame, name):
            rows = pl.int_range(done + 1, done + 1 + batch.height, dtype=pl.Int64, eager=True)
            done += batch.height
            yield _plain(batch).hstack([rows.alias(ROW)])
    except (pl.exceptions.PolarsError, pl.exceptions.PanicException, OSError) as error:
        reason = str(error).partition("\n")[0].rstrip(".")
        raise InputError(
            f"{name} is damaged or cut off after row {done:,} ({reason}); export it again."
        ) from None


def _slices(frame: Any, name: str) -> Iterator[pl.DataFrame]:
    if isinstance(frame, pl.DataFrame):
        yield from frame.iter_slices(BATCH_ROWS)
    elif isinstance(frame, pl.LazyFrame):
        yield from frame.collect_batches(chunk_size=BATCH_ROWS, lazy=True)
    else:
        table = frame.to_frame("text") if frame.ndim == 1 else frame
        if any(level is not None and level not in table for level in table.index.names):
            table = table.reset_index()
        names = column_names(list(map(str, table.columns)), name)
        for start in range(0, len(table), BATCH_ROWS):
            part = table.iloc[start : start + BATCH_ROWS]
            columns = (_from_pandas(n, part.iloc[:, i]) for i, n in enumerate(names))
            yield pl.DataFrame({column.name: column for column in chain.from_iterable(columns)})


def _from_pandas(name: str, column: Any) -> list[pl.Series]:
    """Polars' own conversion needs pyarrow, which users need not have."""
    if column.dtype.kind == "M" and column.dt.tz is not None:
        naive = column.dt.tz_convert("UTC").dt.tz_localize(None)
        return [pl.Series(name, naive.to_numpy()).dt.replace_time_zone("UTC")]
    if column.dtype.kind in "Mmf" or (column.dtype.kind in "iub" and not column.hasnans):
        array = column.to_numpy()
        if array.dtype.kind in "Mm":
            array = array.astype(f"{array.dtype.kind}8[us]")
        if array.dtype != object:
            return [pl.Series(name, array, nan_to_null=True)]
    values = column.astype(object).where(column.notna(), None).tolist()
    if set(map(type, values)) <= {str, type(None)}:
        return [typed_column(name, values)]
    values = [value.tolist() if hasattr(value, "tolist") else value for value in values]
    values = [list(value) if isinstance(value, tuple) else value for value in values]
    if any(isinstance(value, dict) for value in values):
        return columns_of([{name: value} for value in values], name)
    return [typed_column(name, values)]


def _plain(batch: pl.DataFrame) -> pl.DataFrame:
    batch = batch.rename({ROW: displaced(ROW)}) if ROW in batch.columns else batch
    columns = {}
    pending = batch.get_columns()[::-1]
    while pending:
        column = pending.pop()
        if column.dtype == pl.Struct:
            fields = column.struct.unnest().get_columns()[::-1]
            pending += (field.alias(f"{column.name}.{field.name}") for field in fields)
        elif column.dtype == pl.Object:
            columns[column.name] = typed_column(column.name, column.to_list())
        elif column.dtype in (pl.Categorical, pl.Enum):
            columns[column.name] = column.cast(pl.String)
        elif isinstance(column.dtype, pl.List) and column.dtype.inner in (pl.Categorical, pl.Enum):
            columns[column.name] = column.cast(pl.List(pl.String))
        else:
            columns[column.name] = column
    return pl.DataFrame(columns)
