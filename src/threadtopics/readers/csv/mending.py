"""Rows that a stray quotation mark joined, and rows that an unquoted line break cut apart."""

import csv
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from typing import Any

from threadtopics.errors import InputError
from threadtopics.readers.csv.row_shape import RowShape
from threadtopics.readers.reading import Reading
from threadtopics.readers.tables.header import name_key
from threadtopics.readers.tables.names import role_keys

# A date or a long id does not turn up in the right column by chance.
_TELLING_LENGTH = 6
_LAST_NUMBER = re.compile(r"\d{1,18}$")


@dataclass(slots=True)
class Row:
    # As a spreadsheet numbers it, and the line on which it starts.
    number: int
    line: int
    cells: list[str]
    lines: list[str]
    # A piece of text that belongs to no row.
    is_stray: bool = False

    @property
    def is_blank(self) -> bool:
        return not "".join(self.cells).strip(" \t\x1a`")


def cells_of(line: str, dialect: dict[str, Any]) -> list[str]:
    """The cells of one line. Quotation marks that do not pair up are part of the text."""
    try:
        return next(csv.reader([line], strict=True, **dialect), [])
    except csv.Error:
        unquoted: dict[str, Any] = dialect | {"quoting": csv.QUOTE_NONE}
        return next(csv.reader([line], **unquoted), [])


class Mender:
    """`quotes` says that a program quoted the file's cells, which makes damage less likely."""

    def __init__(
        self, name: str, shape: RowShape, dialect: dict[str, Any], quotes: bool, reading: Reading
    ) -> None:
        self.name, self.shape, self.dialect = name, shape, dialect
        self.quotes, self.reading = quotes, reading
        self.text = shape.text or 0
        self.after_text = shape.width - self.text - 1
        self.is_spaced = bool(dialect.get("skipinitialspace"))
        self.has_joined = False

    def mended(self, rows: Iterable[Row]) -> Iterator[Row]:
        if self.shape.text is None or self.shape.width == 1:
            yield from rows
            return
        # The last row, and the lines after it that may be the rest of its text.
        held: Row | None = None
        rest: list[Row] = []
        is_sound, is_plainly_a_row = False, self.shape.is_plainly_a_row
        for whole in rows:
            for row in self._parted(whole) if len(whole.lines) > 1 else (whole,):
                was_sound, is_sound = is_sound, is_plainly_a_row(row.cells)
                if held and was_sound and is_sound:
                    yield held
                    held = row
                elif row.is_blank:
                    rest += [row] * (len(row.cells) < 2)
                elif self._is_header(row):
                    yield from self._apart(held, rest)
                    held, rest = None, []
                elif held and self._is_open(held) and self._closes(row.cells):
                    yield self._joined(held, [*rest, row])
                    held, rest = None, []
                elif self._is_piece(row.cells) and (self.text or (held and self._is_open(held))):
                    rest.append(row)
                    is_sound = False
                else:
                    yield from self._ended(held, rest)
                    held, rest = row, []
        # Under the last row, a line is more often a note than the rest of a text.
        yield from self._ended(held, rest) if self.has_joined else self._apart(held, rest)

    def _parted(self, row: Row) -> list[Row]:
        """The rows that a quoted cell swallowed, or else the row as it is."""
        separator, last = self.dialect["delimiter"], row.lines[-1]
        # Nearly every cell of several lines is sound: too few separators, or a sentence, show it.
        if min(line.count(separator) for line in (last, row.lines[0])) < self.shape.width - 1:
            return [row]
        if last.count(separator) == last.count(separator + " ") and not self.is_spaced:
            return [row]
        ends = (cells_of(row.lines[place], self.dialect) for place in (-1, 0))
        if not all(map(self._may_be_row, ends)):
            return [row]
        parts = [
            Row(row.number, number, cells_of(line, self.dialect), [line])
            for number, line in enumerate(row.lines, row.line)
        ]
        first, *others = (part.cells for part in parts if not part.is_blank)
        place = f"lines {row.line:,} to {parts[-1].line:,}"
        if self._were_rows(first, others):
            self.reading.note("rows_freed_from_quotation_marks", len(others))
            self.reading.warn(
                f"{self.name}: a stray quotation mark joins {place}, which were read as separate "
                "rows; check them."
            )
            return parts
        self.reading.warn(
            f"{self.name}: {place} are one quoted cell and were read so, but some look like rows; "
            f"if they are, remove the stray quotation mark in line {row.line:,}."
        )
        return [row]

    def _were_rows(self, first: list[str], others: list[list[str]]) -> bool:
        """A message may also quote rows of a table, so the evidence must be strong."""
        if not others or not all(map(self._is_whole, [first, *others])):
            return False
        own = self.shape.id
        if own is None or own == self.text:
            return not self.quotes or self._has_telling_cell(others[0])
        # The one id that the joined row has is among the column's values.
        if sum(cells[own] in self.shape.columns[own].values for cells in (first, *others)) > 1:
            return False
        numbers = [int(n) for cells in (first, others[0]) for n in _LAST_NUMBER.findall(cells[own])]
        counts_on = len(numbers) == 2 and abs(numbers[0] - numbers[1]) == 1
        return not self.quotes or counts_on or self._has_telling_cell(others[0])

    def _has_telling_cell(self, cells: list[str]) -> bool:
        return any(len(cell) >= _TELLING_LENGTH for cell in self.shape.claimed(cells))

    def _is_whole(self, cells: list[str]) -> bool:
        surplus = len(cells) - self.shape.width
        if surplus < 0 or (surplus and self.after_text):
            return False
        is_alike = self.shape.claimed(cells) and not self.shape.rejected(cells)
        return bool(is_alike) and not _reads_as_prose(cells)

    def _may_be_row(self, cells: list[str]) -> bool:
        """Without ids or dates, only the number of cells shows it, which is enough to warn."""
        is_unsure = self.shape.key is None and self.text and not self.quotes
        fits = is_unsure and len(cells) == self.shape.width and not self.shape.rejected(cells)
        return bool(fits and not _reads_as_prose(cells)) or self._is_whole(cells)

    def _is_header(self, row: Row) -> bool:
        """Drops the header where files were joined, and refuses that of another table."""
        keys = [name_key(cell) for cell in row.cells if len(cell) < 200]
        named = [(key, own) for key, own in zip(keys, self.shape.keys, strict=False) if key]
        if len(named) > 1 and len(keys) == self.shape.width and all(a == b for a, b in named):
            self.reading.drop("repeated_headers")
            return True
        known = sum(key in self.shape.header_keys for key in keys)
        names_text = not set(keys).isdisjoint(role_keys("text", self.reading.options))
        is_odd = known == len(row.cells) or self.shape.rejected(row.cells)
        if known > 1 and names_text and is_odd and not self.shape.claimed(row.cells):
            raise InputError(
                f"{self.name} has the header of a second table, with other columns, in line "
                f"{row.line:,}; save each table as a file of its own, and give them all."
            )
        return False

    def _is_piece(self, cells: list[str]) -> bool:
        """Whether a line is a piece of a text, and not the start of a row."""
        lead, is_short = cells[: self.text], len(cells) < self.shape.width
        if len(cells) > 2 and not (is_short or any(cells[1:])):
            return False  # A spreadsheet's heading or total.
        own = self.shape.id
        has_no_id = (
            own is not None and own < len(lead) and self.shape.columns[own].rejects(lead[own])
        )
        if has_no_id and (self.has_joined or lead[own or 0].count(" ") > 2):
            return True
        if self.shape.claimed(lead) or not (is_short or any(cells[1:])):
            return False
        if is_short and (len(cells) == 1 or " " in cells[0].strip()):
            return True
        rejected = self.shape.rejected(lead)
        if _reads_as_prose(cells):
            return bool(rejected) or not (self.quotes or is_short or self.shape.claimed(cells))
        return rejected > (0 if is_short else 1) and not self.shape.claimed(cells)

    def _is_open(self, row: Row) -> bool:
        """Whether the row breaks off inside its text, before the columns that follow it."""
        tail = row.cells[self.text :]
        ends_blank = len(row.cells) >= self.shape.width and not row.cells[-1].strip()
        if not self.after_text or not tail or ends_blank or self._has_quoted_text(row):
            return False
        return _reads_as_prose(tail) and not self.shape.claimed(tail, self.text)

    def _closes(self, cells: list[str]) -> bool:
        """Whether a line is the end of a text, and the cells that follow that."""
        text, tail = cells[: -self.after_text], cells[-self.after_text :]
        if not text or not _reads_as_prose(text) or self.shape.claimed(cells[: self.text]):
            return False
        claimed = len(self.shape.claimed(tail, self.text + 1))
        is_no_row = claimed or self.shape.rejected(cells[: self.text])
        fits = claimed >= self.shape.rejected(tail, self.text + 1) and tail[0][:1] != " "
        return bool(is_no_row) and fits

    def _has_quoted_text(self, row: Row) -> bool:
        return row.lines[-1].rstrip().endswith('"') and not row.cells[-1].rstrip().endswith('"')

    def _ended(self, held: Row | None, rest: list[Row]) -> Iterator[Row]:
        has_more = not self.after_text and not all(row.is_blank for row in rest)
        if held and has_more and len(held.cells) > self.text and not self._has_quoted_text(held):
            yield self._joined(held, rest)
        else:
            yield from self._apart(held, rest)

    def _apart(self, held: Row | None, rest: list[Row]) -> Iterator[Row]:
        yield from [held] if held else []
        yield from (replace(row, is_stray=True) for row in rest if not row.is_blank)

    def _joined(self, held: Row, rest: list[Row]) -> Row:
        separator, end = self.dialect["delimiter"], -self.after_text or None
        lines = ["".join(row.lines).rstrip("\r\n") for row in rest]
        if end:
            lines[-1] = separator.join(rest[-1].cells[:end])
        text = "\n".join([separator.join(held.cells[self.text :]), *lines]).rstrip("\n")
        self.reading.note("texts_with_unquoted_line_breaks")
        if not self.has_joined:
            self.reading.guess(
                f"{self.name}: lines that are no rows continue the text before them, as after "
                f"line {held.line:,}."
            )
        self.has_joined = True
        tail = rest[-1].cells[end:] if end else []
        return replace(held, cells=[*held.cells[: self.text], text, *tail])


def _reads_as_prose(cells: list[str]) -> bool:
    """In a sentence, a space or the line's end follows each comma."""
    return all(cell[:1] == " " for cell in (cells[1:] if cells[-1] else cells[1:-1]))
