"""Excel and OpenDocument workbooks, as text cells."""

import io
import re
import zipfile
import zlib
from pathlib import Path

import polars as pl

from threadtopics.errors import InputError
from threadtopics.readers.checks import limits
from threadtopics.readers.contract import ROW
from threadtopics.readers.csv.delimited import without_blank_rows
from threadtopics.readers.files.content import File
from threadtopics.readers.reading import Reading
from threadtopics.readers.tables.header import (
    ROWS_SEARCHED,
    Weights,
    column_names,
    find_header,
    given_names,
    name_key,
)
from threadtopics.readers.tables.names import POST_KEYS, ROLE_KEYS, role_keys

OLD_EXCEL = b"\xd0\xcf\x11\xe0"
_FILLED_CELL = re.compile(rb"<(?:\w+:)?c [^>]*?\br=[\"']([A-Z]{1,3})(\d{1,9})[\"'][^>]*(?<!/)>")
_LONG_NUMBER = re.compile(rb"(?<!t=\"str\")><v>(\d{16,30}|\d(?:\.\d{1,20})?[eE]\+?[12]\d)<")


def is_workbook(archive: zipfile.ZipFile) -> bool:
    members = archive.NameToInfo
    return "xl/workbook.xml" in members or {"mimetype", "content.xml"} <= members.keys()


def read_workbook(file: File, known: Weights, reading: Reading) -> dict[str, pl.DataFrame]:
    """The sheet whose header has the most `known` names, and any others that belong with it."""
    import fastexcel

    content = file.whole()
    try:
        rounded = {} if file.head().startswith(OLD_EXCEL) else _survey(content, file)
        book = fastexcel.read_excel(content if isinstance(content, bytes) else content.read_bytes())
        sheets = {
            name: book.load_sheet(name, header_row=None, skip_rows=0, dtypes="string").to_polars()
            for name in book.sheet_names
        }
    except (fastexcel.FastExcelError, zipfile.BadZipFile, zlib.error, EOFError, RuntimeError):
        raise InputError(
            f"{file.name} is damaged, locked or not a workbook; save it again as xlsx or CSV."
        ) from None
    headers = {
        name: find_header(cells.head(ROWS_SEARCHED).rows(), known)
        for name, cells in sheets.items()
        if cells.height
    }
    if not headers:
        raise InputError(f"{file.name} is empty; check that the export finished.")
    best = max(headers, key=lambda name: headers[name][1])
    tables = {name: _table(sheets[name], row, rounded, file) for name, (row, _) in headers.items()}
    names = {name: given_names(table.columns) for name, table in tables.items()}
    alike = {
        name: table
        for name, table in tables.items()
        if names[name] == names[best] or _are_posts_and_comments(names[name], names[best], reading)
    }
    if len(headers) > 1:
        left = ", ".join(name for name in headers if name not in alike) or "none"
        reading.guess(f"{file.name}: sheets read: {', '.join(alike)}; left out: {left}.")
    if headers[best][0]:
        reading.guess(f"{file.name}: the header is row {headers[best][0] + 1}.")
    return alike


def _are_posts_and_comments(one: set[str], other: set[str], reading: Reading) -> bool:
    """Both headers have a text and an id, and only one names a post beside its own id."""
    name_a_post = []
    for keys in (set(map(name_key, one)), set(map(name_key, other))):
        ids = keys & {*role_keys("id", reading.options), *ROLE_KEYS["id"], *POST_KEYS}
        if not ids or keys.isdisjoint(role_keys("text", reading.options)):
            return False
        name_a_post.append(len(ids) > 1 and not ids.isdisjoint(POST_KEYS))
    return sum(name_a_post) == 1


def _table(cells: pl.DataFrame, header: int, rounded: dict[str, str], file: File) -> pl.DataFrame:
    cells.columns = column_names(cells.row(header), file.name)
    body = cells.with_columns(pl.all().cast(pl.String).replace({"": None, **rounded}))
    numbered = body.with_columns(pl.int_range(1, pl.len() + 1, dtype=pl.Int64).alias(ROW))
    return without_blank_rows(numbered.slice(header + 1))


def _survey(content: Path | bytes, file: File) -> dict[str, str]:
    """Refuse an oversized workbook. Gives, for its numbers too long to be exact, the spelling
    with an exponent: fastexcel writes them out in full, and they would pass for sound ids.
    """
    rounded: set[float] = set()
    too_large = InputError(
        f"{file.name} is over the limit for a workbook ({limits.WORKBOOK_CELLS:,} cells up to "
        f"the farthest, {limits.WORKBOOK_BYTES // limits.MEGABYTE} MB unpacked); save it as CSV."
    )
    with zipfile.ZipFile(io.BytesIO(content) if isinstance(content, bytes) else content) as archive:
        unpacked = sum(member.file_size for member in archive.infolist())
        if unpacked > limits.WORKBOOK_BYTES or limits.unpacks_too_far(file.size, unpacked):
            raise too_large
        for member in archive.infolist():
            is_sheet = member.filename.startswith("xl/worksheets/")
            if is_sheet and _cells_spanned(archive, member, rounded) > limits.WORKBOOK_CELLS:
                raise too_large
    return {f"{number:.0f}": f"{number:.15e}" for number in rounded if number >= 2**53}


def _cells_spanned(archive: zipfile.ZipFile, sheet: zipfile.ZipInfo, long: set[float]) -> int:
    """Also adds the sheet's long numbers to `long`."""
    rows, tail = 0, b""
    columns: set[bytes] = set()
    with archive.open(sheet) as stream:
        while chunk := stream.read(limits.MEGABYTE):
            cells = _FILLED_CELL.findall(tail + chunk)
            columns.update(column for column, _ in cells)
            rows = max([rows, *(int(row) for _, row in cells)])
            long.update(map(float, _LONG_NUMBER.findall(tail + chunk)))
            tail = chunk[-200:]
    positions = (sum((c - 64) * 26**p for p, c in enumerate(name[::-1])) for name in columns)
    return rows * max(positions, default=0)
