"""Conditions of the form COLUMN=VALUE, for an input's batches or a run's messages."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from datetime import date
from typing import Any

import polars as pl

from threadtopics.errors import SettingError, option
from threadtopics.readers.tables.header import displaced, name_key

# As a caller gives it: "label=a", a list of those, or {"label": "a", "year": [2023, 2024]}.
Where = str | Iterable[str] | Mapping[str, Any]

_TRUTH = {"true": ["true", "yes", "y", "t", "1"], "false": ["false", "no", "n", "f", "0"]}
_LIST_IN_TEXT = r"^\s*\[.*\]\s*$"
_LIST_ITEM = r""""[^"]*"|'[^']*'|[^\s,\[\]]+"""
# Of 2024-05-31 18:00:00: the year, month, day, minute and second.
_TIME_LENGTHS = (4, 7, 10, 16, 19)
_COLUMNS_LISTED = 15


def as_conditions(where: Where) -> tuple[str, ...]:
    """One COLUMN=VALUE for each value, which is how settings keep them."""
    if not isinstance(where, Mapping):
        return (where,) if isinstance(where, str) else tuple(map(str, where))
    conditions = []
    for column, given in where.items():
        is_one = isinstance(given, str) or not isinstance(given, Iterable)
        values = [_spelled(value) for value in ([given] if is_one else given)]
        if not values:
            raise SettingError(f"{option('where')} lists no value for {column}; give at least one.")
        in_order = sorted(values) if isinstance(given, set | frozenset) else values
        conditions += [f"{column}={value}" for value in in_order]
    return tuple(conditions)


def values_by_column(where: Where) -> dict[str, list[str]]:
    """A row must have one of the values in each of these columns."""
    spellings: dict[str, str] = {}
    values: dict[str, list[str]] = {}
    for condition in as_conditions(where):
        column, equals, value = (part.strip() for part in condition.partition("="))
        if not column or not equals or column.endswith(("!", "<", ">", "~")):
            raise SettingError(
                f"Write {option('where')} as COLUMN=VALUE, not {condition!r}; it keeps the rows "
                "that have exactly that value."
            )
        listed = values.setdefault(spellings.setdefault(name_key(column) or column, column), [])
        listed += [value] * (value not in listed)
    return values


def matching_column(wanted: str, columns: Collection[str]) -> str | None:
    """Letter case, spaces and punctuation matter only between columns that differ in no more."""
    if wanted in columns:
        return wanted
    keys = (name_key(name) for name in (wanted, displaced(wanted)))
    return next((name for key in keys for name in columns if name_key(name) == key != ""), None)


def no_such_column(name: str, wanted: str, columns: Sequence[str]) -> SettingError:
    listed = [repr(column[:40]) for column in columns[:_COLUMNS_LISTED]]
    listed += ["..."] * (len(columns) > _COLUMNS_LISTED)
    return SettingError(
        f"{name} has no column {wanted!r} for {option('where')} to filter on; "
        f"name one of {', '.join(listed)}."
    )


def has_value(cell: pl.Expr, dtype: pl.DataType, values: Sequence[str]) -> pl.Expr:
    """Whether the cell, or any item of it, is one of the values. An empty value is a blank cell."""
    wanted = pl.select(_plain(pl.lit(pl.Series(values, dtype=pl.String)))).to_series().to_list()
    if isinstance(dtype, pl.List | pl.Array):
        items = cell.cast(pl.List(dtype.inner))
        inside = items.list.eval(has_value(pl.element(), dtype.inner, values)).list.any()  # type: ignore[arg-type]
        return inside.fill_null(False) | ((items.list.len().fill_null(0) == 0) & ("" in wanted))
    if dtype in (pl.Datetime, pl.Date):
        time = cell.cast(pl.Datetime("us", "UTC")).dt.to_string("%Y-%m-%d %H:%M:%S").fill_null("")
        periods = [value.replace("t", " ").removesuffix("+00:00").rstrip("z") for value in wanted]
        return pl.any_horizontal(time.str.head(size).is_in(periods) for size in _TIME_LENGTHS)
    if dtype.is_nested() or dtype in (pl.Binary, pl.Duration):
        return cell.is_null() & ("" in wanted)
    for truth, spellings in _TRUTH.items():
        if truth in wanted or (dtype == pl.Boolean and set(wanted) & set(spellings)):
            wanted += spellings
    text = (cell.fill_nan(None) if dtype.is_float() else cell).cast(pl.String).fill_null("")
    found = _plain(text).is_in(wanted)
    if dtype.is_float() or dtype.is_decimal():
        numbers = pl.Series(wanted).cast(pl.Float64, strict=False).drop_nulls().to_list()
        return found | text.cast(pl.Float64, strict=False).is_in(numbers).fill_null(False)
    # A CSV file holds a list as text: ["a", "b"].
    items = pl.when(text.str.contains(_LIST_IN_TEXT)).then(text).str.extract_all(_LIST_ITEM)
    inside = items.list.eval(_plain(pl.element().str.strip_chars("\"'")).is_in(wanted)).list.any()
    return found | inside.fill_null(False) | ((text == "[]") & ("" in wanted))


def _plain(text: pl.Expr) -> pl.Expr:
    """A data frame writes 5 as 5.0. Other decimals stay, as 3.10 may be a version or an id."""
    folded = text.str.normalize("NFC").str.strip_chars().str.to_lowercase()
    return folded.str.replace(r"^(-?\d+)\.0+$", "${1}")


def _spelled(value: Any) -> str:
    if isinstance(value, date):
        return value.isoformat()
    return "" if value is None else str(value)
