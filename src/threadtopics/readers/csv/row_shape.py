"""What a table's rows look like, by which a row is told from a line of a message's text."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from enum import IntEnum
from os.path import commonprefix

import polars as pl

from threadtopics.readers.contract import ReadOptions
from threadtopics.readers.tables.header import name_key
from threadtopics.readers.tables.ids import PLACEHOLDERS
from threadtopics.readers.tables.names import header_keys, role_keys

_BLANK = frozenset(["", *PLACEHOLDERS]) - {"0"}
# The first rows may hold the very damage that is looked for, so the oddest values do not count.
_USUAL_SHARE = 0.6
_LONGEST_NAME = 30


class CellKind(IntEnum):
    """Each kind includes those before it."""

    NUMBER = 0  # Also a date or a time.
    CODE = 1
    WORD = 2
    ANYTHING = 3


_NUMBER = re.compile(r"[-+]?\d[\d\WTZ]*+(?:[AaPp][Mm]|UTC)?")
_CODE = re.compile(r"[^\s\d]*+\d\S*+")
_WORD = re.compile(r"\S++")
_PATTERNS = {CellKind.NUMBER: _NUMBER, CellKind.CODE: _CODE, CellKind.WORD: _WORD}


def _kind(cell: str) -> CellKind:
    return next(
        (kind for kind, form in _PATTERNS.items() if form.fullmatch(cell)), CellKind.ANYTHING
    )


@dataclass(frozen=True)
class Column:
    kind: CellKind
    values: frozenset[str]
    prefix: str = ""
    shortest: int = 0

    @staticmethod
    def of(cells: Sequence[str]) -> "Column":
        filled = [cell for cell in cells if cell not in _BLANK]
        kinds = sorted(map(_kind, filled)) or [CellKind.ANYTHING]
        kind = kinds[int((len(kinds) - 1) * _USUAL_SHARE)]
        usual = [cell for cell in filled if _kind(cell) <= kind]
        prefix = re.split(r"\d", commonprefix(usual))[0]  # noqa: RUF071 (these are no paths)
        return Column(kind, frozenset(usual), prefix, min(map(len, usual), default=0))

    def rejects(self, cell: str) -> bool:
        # Among codes such as `cq7x2`, some happen to have no digit.
        is_code = (
            self.kind == CellKind.CODE and _kind(cell) == CellKind.WORD and self._is_alike(cell)
        )
        return cell not in _BLANK and _kind(cell) > self.kind and not (is_code and cell.islower())

    def claims(self, cell: str) -> bool:
        """Whether the cell is so like the column's values that it is hardly part of a sentence."""
        if self.kind > CellKind.CODE:
            return cell in self.values
        return self._is_alike(cell) and _kind(cell) <= self.kind

    def _is_alike(self, cell: str) -> bool:
        return cell.startswith(self.prefix) and len(cell) * 2 >= self.shortest


class RowShape:
    def __init__(self, names: list[str], sample: list[list[str]], options: ReadOptions) -> None:
        self.keys = [name_key(name) for name in names]
        self.header_keys = {*header_keys(options), *self.keys} - {""}
        self.width = len(names)
        self.text, self.id = (self._place(role_keys(role, options)) for role in ("text", "id"))
        whole = [row for row in sample if len(row) >= self.width]
        # In a sentence, a space follows the comma.
        whole = [row for row in whole if not "".join(row[1:2]).startswith(" ")] or whole
        self.columns = {
            place: Column.of([row[place] for row in whole])
            for place in range(self.width)
            if place != self.text
        }
        # One look at this column shows most rows to be sound.
        self.key = next((p for p, c in self.columns.items() if c.kind <= CellKind.CODE), None)

    def is_plainly_a_row(self, cells: list[str]) -> bool:
        """A quick test. Rows that fail it may be sound too."""
        if len(cells) != self.width:
            return False
        if self.key is None:
            text = cells[self.text or 0]
            may_be_header = len(text) <= _LONGEST_NAME and name_key(text) in self.header_keys
            return not may_be_header and cells[-1][:1] != " "
        return _PATTERNS[self.columns[self.key].kind].fullmatch(cells[self.key]) is not None

    def plain_rows(self, cells: pl.DataFrame) -> pl.Series:
        """The same test for a whole table, in which an empty cell is null."""
        if self.text is None:
            return pl.repeat(True, cells.height, eager=True)
        if self.key is not None:
            pattern = _PATTERNS[self.columns[self.key].kind].pattern
            return cells.to_series(self.key).str.contains(f"^(?:{pattern})$").fill_null(False)
        text, last = cells.to_series(self.text), cells.to_series(-1)
        short = text.filter(text.str.len_chars() <= _LONGEST_NAME).unique()
        headings = [cell for cell in short if name_key(cell) in self.header_keys]
        return (~text.is_in(headings) & ~last.str.starts_with(" ").fill_null(False)).fill_null(
            False
        )

    def claimed(self, cells: Sequence[str], first: int = 0) -> list[str]:
        """Of cells that begin in the column `first`, those that belong where they stand."""
        return [cell for column, cell in self._paired(cells, first) if column.claims(cell)]

    def rejected(self, cells: Sequence[str], first: int = 0) -> int:
        return sum(column.rejects(cell) for column, cell in self._paired(cells, first))

    def _paired(self, cells: Sequence[str], first: int) -> list[tuple[Column, str]]:
        return [(self.columns[p], cell) for p, cell in enumerate(cells, first) if p in self.columns]

    def _place(self, keys: Sequence[str]) -> int | None:
        return next((self.keys.index(key) for key in keys if key in self.keys), None)
