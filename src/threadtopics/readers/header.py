"""Find the header of a table among its first rows."""

import re
import unicodedata
from collections.abc import Collection, Sequence

from threadtopics.errors import InputError
from threadtopics.readers import limits

ROWS_SEARCHED = 60


def name_key(name: str) -> str:
    """`Parent ID`, `parentId` and `parent_id` are one name."""
    return re.sub(r"[\W_]+", "", unicodedata.normalize("NFKC", name).casefold())


def find_header(rows: Sequence[Sequence[str | None]], known: Collection[str]) -> tuple[int, int]:
    """The index of the first row with the most `known` name keys, and their number.

    With no known name anywhere, it is the first row that is about as full as the fullest.
    """
    rows = rows[:ROWS_SEARCHED]
    filled = [[cell for cell in row if cell and cell.strip()] for row in rows]
    found = [len({name_key(c) for c in row if len(c) < 200}.intersection(known)) for row in filled]
    widest = max(map(len, filled), default=0)
    if not widest:
        return 0, 0
    if max(found) > 1:
        return found.index(max(found)), max(found)
    first_full = next(index for index, row in enumerate(filled) if len(row) * 2 > widest)
    # One known word further down may be a message, such as "comment", and no header.
    return (found.index(1), 1) if 1 in found and not found[first_full] else (first_full, max(found))


def column_names(header: Sequence[str | None], file_name: str) -> list[str]:
    """Distinct names for the header's cells. Unnamed ones are called after their position."""
    check_width(len(header), file_name)
    names: dict[str, None] = {}
    for position, cell in enumerate(header, 1):
        name = (cell or "").encode("utf-8", "replace").decode().strip().strip("\ufeff")
        name = name or unnamed(position)
        while name in names:
            name = f"{name}_{position}"
        names[name] = None
    return list(names)


def unnamed(position: int) -> str:
    return f"column_{position}"


def check_width(columns: int, file_name: str) -> None:
    if columns > limits.COLUMNS:
        raise InputError(
            f"{file_name} has over {limits.COLUMNS:,} columns; "
            "save one row for each message, with only the columns you need."
        )
