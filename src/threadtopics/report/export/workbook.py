"""An Excel workbook in which ids are text and nothing is calculated.

XlsxWriter makes the workbook with the sheets' headings, and the rows are then put in below them.
"""

import io
import re
import shutil
import tempfile
from collections.abc import Mapping
from datetime import datetime
from pathlib import Path
from typing import IO, Any
from zipfile import ZIP_DEFLATED, ZipFile

import polars as pl
import xlsxwriter
from xlsxwriter.utility import xl_rowcol_to_cell

from threadtopics.progress import progress
from threadtopics.report.export.sheet_rows import LONGEST_CELL, is_too_long, plain, rows_xml
from threadtopics.store.files.spreadsheet import write_text

# Excel's limits.
MOST_ROWS, MOST_COLUMNS = 1_048_575, 16_384
_CELLS_AT_ONCE = 500_000
# Large, because after each step this thread waits for its turn in Python.
_BYTES_AT_ONCE = 1 << 24
# Some programs cannot open the ZIP format for larger files, so only those get it.
_MOST_PLAIN_ZIP_BYTES = 2_000_000_000


def write_workbook(
    path: Path, sheets: Mapping[str, pl.LazyFrame], about: list[str], temporary: Path
) -> list[str]:
    """The last sheet holds `about` and the sentences on what did not fit, which are returned."""
    book = xlsxwriter.Workbook(empty := io.BytesIO(), {"in_memory": True})
    book.set_properties({"created": datetime(2000, 1, 1)})  # So that the bytes repeat.
    to_fill = {
        f"xl/worksheets/sheet{number}.xml": _Sheet(book, name, table)
        for number, (name, table) in enumerate(sheets.items(), 1)
    }
    left_out = [note for each in to_fill.values() for note in each.notes]
    sheet = book.add_worksheet("about")
    sheet.set_column(0, 0, 120, book.add_format({"text_wrap": True, "valign": "top"}))
    for row, line in enumerate([*left_out, *about]):
        sheet.write_string(row, 0, line)
    book.close()

    with ZipFile(empty) as parts, ZipFile(path, "w", ZIP_DEFLATED, compresslevel=1) as archive:
        for name in parts.namelist():
            with tempfile.TemporaryFile(dir=temporary) as part:
                if name in to_fill:
                    to_fill[name].fill(parts.read(name), part)
                else:
                    part.write(parts.read(name))
                is_large = part.tell() > _MOST_PLAIN_ZIP_BYTES
                part.seek(0)
                with archive.open(name, "w", force_zip64=is_large) as packed:
                    shutil.copyfileobj(part, packed, _BYTES_AT_ONCE)
    return left_out


class _Sheet:
    def __init__(self, book: Any, name: str, table: pl.LazyFrame) -> None:
        schema, n_rows = table.collect_schema(), table.select(pl.len()).collect().item()
        self._n_rows = min(n_rows, MOST_ROWS)
        self._cells = table.head(self._n_rows).select(
            plain(pl.nth(place), dtype).alias(str(place))
            for place, dtype in enumerate(schema.dtypes()[:MOST_COLUMNS])
        )
        self._text = book.add_format({"num_format": "@"})
        self._date = book.add_format({"num_format": "yyyy-mm-dd hh:mm:ss"})
        sheet, bold = book.add_worksheet(name), book.add_format({"bold": True, "num_format": "@"})
        sheet.freeze_panes(1, 0)
        dtypes = self._cells.collect_schema().dtypes()
        for place, (heading, dtype) in enumerate(zip(schema, dtypes, strict=False)):
            style = {pl.String: self._text, pl.Datetime: self._date}.get(dtype.base_type())
            is_wide = heading in ("name", "parent_name", "words", "text")
            sheet.set_column(
                place, place, 45 if is_wide else 19 if dtype.is_temporal() else 14, style
            )
            write_text(sheet, 0, place, heading, bold)

        too_long = self._cells.select(is_too_long(pl.col(pl.String)).sum())
        n_cut = int(too_long.collect(engine="streaming").to_numpy().sum())
        title, has_more = f"The sheet '{name}'", n_rows > MOST_ROWS
        notes = {
            f"{title} has the first {MOST_ROWS:,} of {n_rows:,} rows, Excel's limit.": has_more,
            f"{title} has the first {MOST_COLUMNS:,} columns.": len(schema) > MOST_COLUMNS,
            f"{title} has {n_cut:,} of its cells cut to Excel's {LONGEST_CELL:,} "
            "characters.": n_cut,
        }
        self.notes = [note for note, applies in notes.items() if applies]

    def fill(self, with_headings: bytes, file: IO[bytes]) -> None:
        """Write the sheet's XML. The workbook must be closed, which numbers its styles."""
        n_columns = len(self._cells.collect_schema())
        before, end_of_rows, after = with_headings.partition(b"</sheetData>")
        extent = f'<dimension ref="A1:{xl_rowcol_to_cell(self._n_rows, n_columns - 1)}"'
        file.write(re.sub(rb'<dimension ref="[^"]*"', extent.encode(), before))
        step, styles = _CELLS_AT_ONCE // n_columns, (self._text.xf_index, self._date.xf_index)
        with progress("Writing the workbook", self._n_rows) as advance:
            for first in range(0, self._n_rows, step):
                batch = self._cells.slice(first, step).collect()
                file.write(rows_xml(batch, first + 2, *(style or 0 for style in styles)))
                advance(batch.height)
        file.write(end_of_rows + after)
