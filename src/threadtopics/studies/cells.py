"""Read a cell that a person filled in, and name the cells that cannot be used."""

import re
import unicodedata
from collections.abc import Sequence

_NAMED_IN_AN_ERROR = 20


def plain(cell: str | None) -> str:
    """Lower case, single spaces, no full stop, and no apostrophe that marked it as text."""
    words = unicodedata.normalize("NFKC", cell or "").casefold().split()
    return " ".join(words).lstrip("'").removesuffix(".")


def number(cell: str | None) -> float | None:
    """A number that is not negative, with a decimal point or comma."""
    match = re.fullmatch(r"\d{1,9}(?:[.,]\d+)?(?:e[+-]?0?\d)?", plain(cell))
    return float(match[0].replace(",", ".")) if match else None


def quoted(cell: str | None) -> str:
    return f"'{(cell or '').strip()[:40]}'"


def listed(problems: Sequence[str]) -> str:
    more = len(problems) - _NAMED_IN_AN_ERROR
    return "; ".join(problems[:_NAMED_IN_AN_ERROR]) + (f"; and {more:,} more" if more > 0 else "")
