"""From JSON objects and Python values to typed columns."""

import json
import math
from collections.abc import Collection, Sequence
from contextlib import suppress
from itertools import chain, repeat
from typing import Any

import polars as pl

from threadtopics.readers.contract import Record
from threadtopics.readers.tables.header import check_width

# An object with more keys than this is a mapping of data, not a set of fields.
_FIELDS_OPENED = 80
_LEVELS_OPENED = 3
_DTYPES: dict[frozenset[type], Any] = {
    frozenset({bool}): pl.Boolean,
    frozenset({int}): pl.Int64,
    frozenset({float}): pl.Float64,
    frozenset({int, float}): pl.Float64,
}


def columns_of(records: Sequence[Record], file_name: str) -> list[pl.Series]:
    """One column a key. The fields of inner objects become columns such as `user.name`."""
    columns: dict[str, pl.Series] = {}
    pending = [("", records, 0)]
    while pending:
        prefix, objects, level = pending.pop(0)
        keys = _keys(objects)
        check_width(len(columns) + len(keys), file_name)
        for key in keys:
            name, values = as_text(f"{prefix}{key}") or "", _values(objects, key)
            if level < _LEVELS_OPENED and _holds_objects(values):
                inner = [value or {} for value in values]
                if len(set(chain.from_iterable(inner))) <= _FIELDS_OPENED:
                    pending.append((f"{name}.", inner, level + 1))
                    continue
            columns.setdefault(name, typed_column(name, values))
    return list(columns.values())


def plain_table(records: Sequence[Record]) -> pl.DataFrame | None:
    """A column for each key, if each holds only text, only numbers or only true and false."""
    keys = _keys(records)
    if not 0 < len(keys) <= _FIELDS_OPENED or any(as_text(key) != key for key in keys):
        return None
    columns = {}
    for key in keys:
        if (column := _plain_column(key, _values(records, key))) is None:
            return None
        columns[key] = column
    return pl.DataFrame(columns)


def typed_column(name: str, values: list[Any]) -> pl.Series:
    """Values of mixed types, and numbers that no column type holds exactly, become text."""
    if (column := _plain_column(name, values)) is not None:
        return column
    kinds = set(map(type, values)) - {type(None)}
    if kinds == {list} and set(map(type, chain.from_iterable(filter(None, values)))) <= {str}:
        return text_lists(name, values)
    # Polars is never shown a nested value: working out its type can take minutes.
    return pl.Series(name, [as_text(value) for value in values], pl.String)


def text_column(name: str, values: list[Any]) -> pl.Series:
    column = typed_column(name, values)
    is_plain = column.dtype in (pl.String, pl.Int64, pl.Null)
    return column.cast(pl.String) if is_plain else pl.Series(name, map(as_text, values), pl.String)


def text_lists(name: str, values: list[list[Any] | None]) -> pl.Series:
    # Polars builds a list column from JSON many times faster than from Python lists.
    encoded = [None if v is None else json.dumps([as_text(word) for word in v]) for v in values]
    return pl.Series(name, encoded, pl.String).str.json_decode(pl.List(pl.String))


def as_text(value: Any) -> str | None:
    """A value as a person would type it. Half of a surrogate pair becomes U+FFFD."""
    if value is None or (isinstance(value, float) and math.isnan(value)):
        return None
    if isinstance(value, dict | list | bool):
        value = json.dumps(value, ensure_ascii=False, default=str)
    text = value.decode("utf-8", "replace") if isinstance(value, bytes) else str(value)
    return (
        text
        if text.isascii()
        else text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")
    )


def _keys(objects: Sequence[Record]) -> Collection[str]:
    """In the order in which they first appear. Usually the first object has them all."""
    if objects and len(set().union(*objects)) == len(objects[0]):
        return objects[0].keys()
    return dict.fromkeys(chain.from_iterable(objects))


def _values(objects: Sequence[Record], key: str) -> list[Any]:
    return list(map(dict.get, objects, repeat(key)))


def _plain_column(name: str, values: list[Any]) -> pl.Series | None:
    """None unless one type of column holds every value as it is."""
    first = _first(values)
    if first is None:
        return pl.Series(name, dtype=pl.Null).clear(len(values))
    if type(first) is str:
        with suppress(TypeError, UnicodeEncodeError):
            return pl.Series(name, values, pl.String)
    dtype = _DTYPES.get(frozenset(map(type, values)) - {type(None)})
    if not dtype:
        return None
    if dtype == pl.Int64:
        limit, whole = 2**63, list(filter(None, values))
    else:
        limit, whole = 2**53, [value for value in values if type(value) is int]
    is_exact = not whole or -limit <= min(whole) <= max(whole) < limit
    return pl.Series(name, values, dtype, strict=False) if is_exact else None


def _first(values: list[Any]) -> Any:
    return next((value for value in values if value is not None), None)


def _holds_objects(values: list[Any]) -> bool:
    return isinstance(_first(values), dict) and set(map(type, values)) <= {dict, type(None)}
