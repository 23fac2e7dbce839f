"""Ids as exact text: mend what a spreadsheet or a data frame did to them, or refuse."""

from collections.abc import Callable
from decimal import Decimal

import polars as pl

from threadtopics.errors import InputError, option

# What people and programs write for "no parent".
_PLACEHOLDERS = r"0 -1 - NA N/A #N/A <NA> na n/a NaN nan null NULL Null None none NONE nil \N root"
_PLACEHOLDERS += " false False FALSE"
PLACEHOLDERS = _PLACEHOLDERS.split()
# A number with any mark in it, or a long one.
_MAY_BE_ALTERED = r"^-?\d+(?:\W|[eE]\+)|^\d{16}"
_AS_FLOAT = r"^-?\d+(?:[.,]\d+|(?:[.,]\d+)?[eE]\+\d{1,3})$"
# Thousands as a spreadsheet groups them. Full stops may be part of an id, so they are kept.
_GROUP_MARK = r"[, '’\u00a0\u202f]"
_GROUPED = rf"^[1-9]\d{{0,2}}(?:{_GROUP_MARK}\d{{2,3}})*{_GROUP_MARK}\d{{3}}(?:\.0+)?$"
_GROUPED_BY_STOP = r"^[1-9]\d{0,2}(?:\.\d{3})+$"
_EXACT_BELOW = {"Float64": 2**53, "Float32": 2**24, "Float16": 2**11}
# Spreadsheets show a number of 12 digits or more with an exponent, and save what they show.
_SHOWN_WHOLE_BELOW = 10**11
_ZEROS_BEYOND_CHANCE = 5


def exact_ids(columns: list[pl.Series], place: Callable[[int], str]) -> list[pl.Series]:
    """The id column, then columns that refer to ids, as text with null for a blank.

    `place` names the file and the row at an index.
    """
    texts = [_text(column, place) for column in columns]
    if not any(text.count() and text.str.contains(_MAY_BE_ALTERED).any() for text in texts):
        return texts
    texts = list(map(_ungrouped, texts))
    floats = [
        text.filter(text.str.contains(_AS_FLOAT)).unique(maintain_order=True) for text in texts
    ]
    # Among ids such as 1.1 and 1.2, 1.0 is not the number 1.
    has_fractions = any(found.str.contains(r"[.,]\d*[1-9]\d*$").any() for found in floats)
    for index, found in enumerate(floats):
        found = found.filter(found.str.contains("+", literal=True)) if has_fractions else found
        if found.len() and any(map(_groups_by_stop, (texts[0], texts[index]))):
            found = found.filter(~found.str.contains(_GROUPED_BY_STOP))
        whole = {value: _whole(value) for value in found}
        if lost := [value for value, digits in whole.items() if digits is None]:
            raise _rounded(texts[index], lost[0], place)
        if whole:
            texts[index] = texts[index].replace(whole)
    ids = texts[0]
    for text in texts:
        long = text.filter(text.str.contains(r"^\d{16,}$"))
        if text is not ids:
            long = long.unique(maintain_order=True)
        if _end_in_zeros(long) and (text is ids or not long.is_in(ids.implode()).any()):
            raise _rounded(text, long[0], place)
    return [ids, *(_spelled_like(ids, text) for text in texts[1:])]


def _text(column: pl.Series, place: Callable[[int], str]) -> pl.Series:
    if column.dtype == pl.String and not column.count():
        return column
    if column.dtype == pl.List and (column.list.len().max() or 0) in (0, 1):
        column = column.list.first()
    if column.dtype.is_nested() or column.dtype == pl.Duration:
        raise InputError(
            f"{place(0)}: the column {column.name} holds {column.dtype} values, not ids; name the "
            f"right columns with {option('id')} and {option('parent')}."
        )
    if column.dtype.is_float():
        column = column.fill_nan(None)
        lost = column.filter(column.abs() >= _EXACT_BELOW[str(column.dtype)])
        if lost.len():
            raise _rounded(column, lost[0], place)
        if (column == column.floor()).all():
            column = column.cast(pl.Int64)
    if column.dtype.is_decimal() and (column == column.floor()).all():
        column = column.cast(pl.Int128)
    if column.dtype == pl.Binary:
        column = column.bin.encode("hex")
    text = column.cast(pl.String).str.strip_chars()
    return text.replace("", None) if (text == "").any() else text


def _ungrouped(text: pl.Series) -> pl.Series:
    grouped = text.str.contains(_GROUPED).arg_true()
    if grouped.is_empty():
        return text
    return text.clone().scatter(grouped, text.gather(grouped).str.replace_all(_GROUP_MARK, ""))


def _groups_by_stop(text: pl.Series) -> bool:
    """`1.000` is 1 only in a column that gives every number three decimals."""
    has_decimals = text.str.ends_with(".000") | text.is_in(PLACEHOLDERS)
    return text.str.contains(_GROUPED_BY_STOP).any() and not has_decimals.all()


def _spelled_like(ids: pl.Series, references: pl.Series) -> pl.Series:
    """`1.234` refers to `1234`, and the reverse, where only one column groups its thousands."""
    grouped_ids, grouped = (t.filter(t.str.contains(_GROUPED_BY_STOP)) for t in (ids, references))
    if grouped_ids.is_empty() == grouped.is_empty():
        return references
    if grouped_ids.is_empty():
        spelling = {value: value.replace(".", "") for value in grouped}
    else:
        plain = references.filter(references.str.contains(r"^[1-9]\d{3,18}$"))
        spelling = {value: f"{int(value):_}".replace("_", ".") for value in plain}
    # Without a match they may be ids of another table, which spells them as they are.
    return references.replace(spelling) if ids.is_in(list(spelling.values())).any() else references


def _whole(value: str) -> str | None:
    """The digits of `12.0` or `1e+05`, or None if some were lost."""
    number = Decimal(value.replace(",", "."))
    has_every_digit = int(number.as_tuple().exponent) <= 0
    if abs(number) >= (2**53 if has_every_digit else _SHOWN_WHOLE_BELOW):
        return None
    return str(int(number)) if number == int(number) else value


def _end_in_zeros(long: pl.Series) -> bool:
    """Whether all have only zeros after the 15 digits of a spreadsheet, or the 17 of a float."""
    return any(
        tails.str.len_bytes().sum() >= _ZEROS_BEYOND_CHANCE
        and not tails.str.contains("[1-9]").any()
        for tails in (long.str.slice(15), long.str.slice(17))
    )


def _rounded(column: pl.Series, value: object, place: Callable[[int], str]) -> InputError:
    return InputError(
        f"{place((column == value).arg_true()[0])}: the ids in the column {column.name} were "
        f"rounded as numbers ({value}) and cannot be recovered; export or load the data again "
        "with the id columns as text."
    )
