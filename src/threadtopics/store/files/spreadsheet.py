"""CSV files and cells that a spreadsheet opens as text."""

from contextlib import nullcontext
from pathlib import Path
from typing import IO, Any

import polars as pl

from threadtopics.offsets import spans

_FORMULA_START = r"^(?:[\t\r]|\s*[=+\-@＝＋－＠])"
_NEGATIVE_NUMBER = r"^-\d+(?:\.\d+)?$"
_ROWS_AT_ONCE = 250_000


def write_csv(frame: pl.DataFrame, target: Path | IO[bytes], *, header: bool = True) -> None:
    """Write a table, or with `header=False` more rows of it.

    Text that a spreadsheet would calculate gets an apostrophe in front. The byte-order mark
    makes Excel read UTF-8.
    """
    names = _as_text(pl.Series(frame.columns))
    # Polars opens no path that is not UTF-8.
    with target.open("wb") if isinstance(target, Path) else nullcontext(target) as file:
        for rows in spans(frame.height, _ROWS_AT_ONCE):
            columns = zip(frame[rows], names, strict=True)
            pl.DataFrame([_cells(each).alias(name) for each, name in columns]).write_csv(
                file,
                include_header=header and not rows.start,
                include_bom=header and not rows.start,
                datetime_format="%Y-%m-%dT%H:%M:%S%.fZ",
            )


def write_text(sheet: Any, row: int, column: int, text: str, style: Any) -> None:
    """Write a cell of an XlsxWriter worksheet."""
    if text.startswith("<r>") and text.endswith("</r>"):
        # XlsxWriter would take this for its own markup, and write it unescaped.
        sheet.write_rich_string(row, column, text[0], text[1], text[2:], style)
    else:
        sheet.write_string(row, column, text, style)


def json_text(column: pl.Expr) -> pl.Expr:
    """Lists and records as JSON."""
    encoded = pl.struct(column.alias("v")).struct.json_encode()
    return pl.when(column.is_not_null()).then(encoded.str.slice(len('{"v":')).str.strip_suffix("}"))


def _cells(column: pl.Series) -> pl.Series:
    column, dtype = column.alias("cell"), column.dtype  # Its name could be read as a pattern.
    if dtype.is_nested():
        return column.to_frame().select(json_text(pl.first())).to_series()
    if dtype == pl.Binary:
        return _as_text(column.bin.encode("hex"))
    if dtype == pl.Duration:
        return _as_text(column.dt.to_string())
    if isinstance(dtype, pl.Datetime) and dtype.time_zone:
        return column.dt.convert_time_zone("UTC")
    if isinstance(dtype, pl.String | pl.Categorical | pl.Enum):
        return _as_text(column.cast(pl.String))
    return column


def _as_text(text: pl.Series) -> pl.Series:
    # Comparing is much faster than matching, and clears what starts with an ASCII letter or digit.
    rows = ((text < "0") | ((text >= "=") & (text < "A")) | (text > "~")).arg_true()
    if len(rows):
        some = text.gather(rows)
        rows = rows.filter(some.str.contains(_FORMULA_START) & ~some.str.contains(_NEGATIVE_NUMBER))
    return text.clone().scatter(rows, "'" + text.gather(rows)) if len(rows) else text
