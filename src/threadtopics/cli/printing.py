"""Print results. Users' text is never markup, and never a command to the terminal."""

import json
import logging
import re
import shutil
import sys
from collections.abc import Collection, Iterable, Sequence
from typing import Any

from rich.cells import cell_len, set_cell_size

# Control characters, and those that reorder the text around them.
_UNPRINTABLE = re.compile("[\x00-\x1f\x7f-\x9f\u2028\u2029\u202a-\u202e\u2066-\u2069]")
_NARROWEST_LAST_COLUMN = 30


def printable(text: object) -> str:
    return _UNPRINTABLE.sub(lambda match: ascii(match[0])[1:-1], str(text))


def show(line: str = "") -> None:
    """A line of the result, on standard output."""
    print(printable(line))


def say(line: str) -> None:
    """A line about the work, on standard error."""
    print(printable(line), file=sys.stderr)


def show_json(value: Any) -> None:
    print(json.dumps(value, indent=2, allow_nan=False, default=str))


def show_table(
    headings: Sequence[str], rows: Iterable[Sequence[object]], right: Collection[str] = ()
) -> None:
    """Columns named in `right` are aligned right. On a terminal, the last is cut to fit."""
    table = [list(headings), *([printable(cell) for cell in row] for row in rows)]
    widths = [max(map(cell_len, column)) for column in zip(*table, strict=True)]
    if sys.stdout.isatty():
        room = shutil.get_terminal_size().columns - sum(width + 2 for width in widths[:-1])
        widths[-1] = min(widths[-1], max(room, _NARROWEST_LAST_COLUMN))
    for row in table:
        cells = map(_fitted, row, widths, (heading in right for heading in headings))
        print("  ".join(cells).rstrip())


def _fitted(cell: str, width: int, to_the_right: bool) -> str:
    if cell_len(cell) > width:
        return set_cell_size(cell, width - 1) + "…"
    padding = " " * (width - cell_len(cell))
    return padding + cell if to_the_right else cell + padding


class StandardError(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        say(("Warning: " if record.levelno >= logging.WARNING else "") + record.getMessage())
