"""CSV and its kin, as batches of text cells."""

import csv
import io
import math
import re
from collections import deque
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from itertools import dropwhile, islice
from typing import IO, Any

import polars as pl

from threadtopics.errors import InputError, option
from threadtopics.readers.checks import limits
from threadtopics.readers.contract import BATCH_ROWS, ROW
from threadtopics.readers.csv.mending import Mender, Row, cells_of
from threadtopics.readers.csv.plain_rows import PlainRows
from threadtopics.readers.csv.row_shape import RowShape
from threadtopics.readers.files.content import HEAD_BYTES, File
from threadtopics.readers.json.lines import cut_off, too_long
from threadtopics.readers.reading import Reading
from threadtopics.readers.tables.header import (
    ROWS_SEARCHED,
    Weights,
    column_names,
    find_header,
    name_key,
)
from threadtopics.readers.tables.names import role_keys

_SEPARATORS = {",": "commas", "\t": "tabs", ";": "semicolons", "|": "bars"}
_QUOTED: tuple[dict[str, Any], ...] = ({}, {"escapechar": "\\"})
_UNQUOTED: dict[str, Any] = {"quoting": csv.QUOTE_NONE}
_MARK_IN_UNQUOTED_CELL = re.compile(r'(?:^|\t)[^"\s][^"\t]*+"')
_UNCLOSED_CELL = re.compile(r'(?:^|\t)"(?:[^"]|"")*+$')
_PLAINLY_QUOTED_CELL = re.compile(r'(?<![^\t])"[^"\t]*+"(?![^\t\r\n])')
_LINES_JUDGED = 50
_LINES_SAMPLED = 500
_BATCH_BYTES = 16 * limits.MEGABYTE
_BLOCK_CHARACTERS = 1_000_000
UNDECODED = re.compile("[\ud800-\udfff]")


@dataclass(frozen=True)
class Layout:
    dialect: dict[str, Any]
    # Rows above the header, and the lines that they and the header take.
    title_rows: int
    header_lines: int
    names: list[str]
    # The first rows, and whether any of them needed its quotation marks.
    sample: list[list[str]] = field(default_factory=list)
    quotes: bool = False


def find_layout(file: File, head: str, known: Weights) -> Layout:
    """The separator is the one under which a row holds the most `known` names."""
    csv.field_size_limit(limits.CELL_BYTES)

    def trial(separator: str) -> tuple[tuple[int, int], Layout]:
        reader = csv.reader(
            io.StringIO(head, newline=""), delimiter=separator, skipinitialspace=True
        )
        top = [(row, reader.line_num) for row in islice(reader, ROWS_SEARCHED)] or [([], 0)]
        index, found = find_header([row for row, _ in top], known)
        header, lines = top[index]
        if head.startswith('"') and _has_row_names(header, [row for row, _ in top[index + 1 :]]):
            header = ["", *header]
        layout = Layout({"delimiter": separator}, index, lines, column_names(header, file.name))
        even = sum(len(row) == len(header) > 1 for row, _ in top)
        return (found, even if len(header) > 1 else 0), layout

    _, layout = max(map(trial, _SEPARATORS), key=lambda scored: scored[0])
    lines = io.StringIO(head, newline="").readlines()[max(layout.header_lines - 1, 0) :]
    separator = layout.dialect["delimiter"]
    if lines and lines[0].count(separator + " ") == lines[0].count(separator) > 0:
        layout.dialect["skipinitialspace"] = True
    is_whole = len(file.head()) < HEAD_BYTES
    is_open_question = not is_whole and separator == "\t" and '"' not in "".join(lines[:1])
    if is_open_question and all(map(_fits_any_quoting, lines[:-2])):
        lines = _first_telling_lines(file, layout)
        is_whole = len(lines) < _LINES_JUDGED
    # A program that quotes would also have quoted a cell with a quotation mark inside it. A cell
    # left open goes on in the next line only if the lines are not whole rows as they stand.
    is_unquoted = any(map(_MARK_IN_UNQUOTED_CELL.search, lines))
    is_unquoted |= any(map(_UNCLOSED_CELL.search, lines[: None if is_whole else -2]))
    quotings = (_UNQUOTED, *_QUOTED) if is_unquoted else (*_QUOTED, _UNQUOTED)
    layout.dialect.update(min(quotings, key=lambda way: _faults(lines, is_whole, layout, way)))
    body = list(islice(io.StringIO(head, newline=""), layout.header_lines, _LINES_SAMPLED))
    sample = list(csv.reader(body, **layout.dialect))
    quotes = any(
        separator in cell or '""' in line
        for line in body
        if '"' in line
        for cell in cells_of(line, layout.dialect)
    )
    return replace(layout, sample=sample, quotes=quotes)


def _fits_any_quoting(line: str) -> bool:
    return '"' not in line or '"' not in _PLAINLY_QUOTED_CELL.sub("", line)


def _first_telling_lines(file: File, layout: Layout) -> list[str]:
    """The lines of a TSV from the first that shows whether its cells are quoted."""
    with file.open_text() as stream:
        rows = islice(Lines(file, stream), layout.header_lines, None)
        return list(islice(dropwhile(_fits_any_quoting, rows), _LINES_JUDGED))


def _has_row_names(header: list[str], rows: list[list[str]]) -> bool:
    """R's `write.table` numbers the rows in a first column that its header leaves out."""
    longer = [row for row in rows if len(row) == len(header) + 1 and row[0].isdigit()]
    return len(longer) * 2 > len(rows) and any(row[-1] for row in longer)


def _faults(lines: list[str], is_whole: bool, layout: Layout, quoting: dict[str, Any]) -> int:
    """Rows of the head that do not parse. Unusual quoting must explain every row."""
    reader = csv.reader(lines, strict=True, **layout.dialect, **quoting)
    faults = 0
    try:
        for row in reader:
            counts = reader.line_num < len(lines) or (is_whole and '"' in lines[-1])
            faults += bool(row) and len(row) != len(layout.names) and counts
    except csv.Error:
        # The head of a longer file may end anywhere, also between quotation marks.
        faults += is_whole or reader.line_num < len(lines)
    unquoted_commas = "quoting" in quoting and layout.dialect["delimiter"] != "\t"
    return 2 if quoting and (faults or unquoted_commas) else min(faults, 1)


def read_delimited(file: File, layout: Layout, reading: Reading) -> Iterator[pl.DataFrame]:
    """Yield String columns with null for an empty cell, and the spreadsheet's row number."""
    separator = layout.dialect["delimiter"]
    if separator != ",":
        reading.guess(f"{file.name}: columns are separated by {_SEPARATORS[separator]}.")
    if layout.title_rows:
        reading.guess(f"{file.name}: the header is row {layout.title_rows + 1}.")
    shape = RowShape(layout.names, layout.sample, reading.options)
    plain = PlainRows(layout.names, layout.dialect, shape)
    mender = Mender(file.name, shape, layout.dialect, layout.quotes, reading)
    parsed = _parsed(file, layout, None if reading.sample_rows else plain)
    rows: list[list[str]] = []
    numbers: list[int] = []
    start = passed_before = seen = 0
    batch_rows = reading.sample_rows or BATCH_ROWS

    def batch(last_number: float) -> pl.DataFrame:
        others = _frame(rows, numbers, layout, file, reading, seen + plain.n_passed)
        return without_blank_rows(plain.put_back(others, last_number))

    for number, row in _rows(mender.mended(parsed), file, layout, reading):
        seen += 1
        if row is None:
            place = f"row {number:,} (cells do not match the header)"
            reading.damaged(file.name, place, seen + plain.n_passed)
            continue
        rows.append(row)
        numbers.append(number)
        is_full = len(rows) + plain.n_passed - passed_before >= batch_rows
        if is_full or file.unpacked - start > _BATCH_BYTES:
            yield batch(number)
            rows, numbers, start, passed_before = [], [], file.unpacked, plain.n_passed
    last = batch(math.inf)
    reading.check_damage(file.name, seen + plain.n_passed)
    yield last


class Lines:
    """The lines of a text, of bounded length, which go to `taken` once it is a list.

    Those in `ahead` come before the stream's.
    """

    def __init__(self, file: File, stream: IO[str]) -> None:
        self.file, self.stream = file, stream
        self.taken: deque[str] | list[str] = deque(maxlen=0)
        self.ahead: deque[str] = deque()
        self.count = 0

    def __iter__(self) -> Iterator[str]:
        ahead = self.ahead
        while line := ahead.popleft() if ahead else self.stream.readline(limits.RECORD_BYTES):
            self.taken.append(line)
            self.count += 1
            if len(line) >= limits.RECORD_BYTES:
                raise too_long(self.file, self.count)
            yield line


def _rows(
    mended: Iterator[Row], file: File, layout: Layout, reading: Reading
) -> Iterator[tuple[int, list[str] | None]]:
    """Rows as wide as the header, or None for a damaged one."""
    width = len(layout.names)
    for row in mended:
        if len(row.cells) == width and not row.is_stray:
            yield row.number, row.cells
        elif not row.is_blank:
            if len(row.cells) < width and not row.lines[-1].endswith(("\n", "\r")):
                raise cut_off(file, row.line + len(row.lines) - 1)
            yield row.number, None if row.is_stray else _fitted(row.cells, layout, reading)


def _parsed(file: File, layout: Layout, plain: PlainRows | None) -> Iterator[Row]:
    """The rows that `plain` does not take."""
    with file.open_text() as stream:
        lines = Lines(file, stream)
        for _ in islice(lines, layout.header_lines):
            pass
        reader = csv.reader(lines, strict=True, **layout.dialect)
        number = layout.title_rows + 2
        size = _BLOCK_CHARACTERS if plain else 0
        while block := stream.read(size) + stream.readline(limits.RECORD_BYTES):
            for text, n_rows, n_lines in plain.split(block, number) if plain else [(block, 0, 0)]:
                lines.ahead.extend(io.StringIO(text, newline=""))
                while lines.ahead:
                    yield _next_row(reader, lines, number, layout)
                    number += 1
                number += n_rows
                lines.count += n_lines


def _next_row(reader: Iterator[list[str]], lines: Lines, number: int, layout: Layout) -> Row:
    first_line, name = lines.count + 1, lines.file.name
    taken: list[str] = []
    lines.taken = taken
    try:
        cells = next(reader)
    except csv.Error as error:
        if "field limit" in str(error):
            raise InputError(
                f"{name} has a cell of over {limits.CELL_SIZE} from line {first_line:,} on; "
                "shorten it, or close its quotation mark."
            ) from None
        if lines.count > first_line or "expected after" not in str(error):
            raise InputError(
                f"{name} has a quotation mark in line {first_line:,} that is never closed, or is "
                "cut off there; mend that line or export it again."
            ) from None
        # Text that only begins with a quotation, as in `"Yes" she said`.
        cells = cells_of(taken[0], layout.dialect)
    return Row(number, first_line, cells, taken)


def _fitted(row: list[str], layout: Layout, reading: Reading) -> list[str] | None:
    width = len(layout.names)
    if len(row) > limits.COLUMNS:
        return None
    if "".join(row[width:]).strip():
        if width > 1 and name_key(layout.names[-1]) not in role_keys("text", reading.options):
            return None
        reading.note("texts_with_unquoted_separators")
        return [*row[: width - 1], layout.dialect["delimiter"].join(row[width - 1 :])]
    # Some programs leave out empty cells at the end. A short row that opens with several words
    # is the rest of a text whose line break was not quoted.
    if len(row) < width and (len(row) == 1 or " " in row[0].strip()):
        return None
    return (row + [""] * width)[:width]


def _frame(
    rows: list[list[str]],
    numbers: list[int],
    layout: Layout,
    file: File,
    reading: Reading,
    seen: int,
) -> pl.DataFrame:
    try:
        columns = [
            pl.Series(name, [row[index] or None for row in rows], pl.String)
            for index, name in enumerate(layout.names)
        ]
    except UnicodeEncodeError:
        sound = [not UNDECODED.search("".join(row)) for row in rows]
        for number in (number for number, ok in zip(numbers, sound, strict=True) if not ok):
            encoding = file.encoding.removesuffix("-sig")
            reading.damaged(
                file.name, f"row {number:,} (not {encoding}; see {option('encoding')})", seen
            )
        rows = [row for row, ok in zip(rows, sound, strict=True) if ok]
        numbers = [number for number, ok in zip(numbers, sound, strict=True) if ok]
        return _frame(rows, numbers, layout, file, reading, seen)
    return pl.DataFrame([*columns, pl.Series(ROW, numbers, pl.Int64)])


def without_blank_rows(cells: pl.DataFrame) -> pl.DataFrame:
    if cells.width == 1:
        return cells.clear()
    return cells.filter(pl.any_horizontal(pl.exclude(ROW).str.contains(r"\S").fill_null(False)))
