"""From JSON objects and Python values to typed columns."""

import json
import math
from collections.abc import Collection, Sequence
from contextlib import suppress
from itertools import chain
from typing import Any

import polars as pl

from threadtopics.readers.contract import Chunk, Record
from threadtopics.readers.header import check_width, name_key

_REPLY_KEYS = ("replies", "children", "comments", "answers")
_THREAD_KEYS = ("thread_id", "conversation_id", "id")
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
        keys = dict.fromkeys(chain.from_iterable(objects))
        check_width(len(columns) + len(keys), file_name)
        for key in keys:
            name, values = as_text(prefix + key) or "", [record.get(key) for record in objects]
            if level < _LEVELS_OPENED and _holds_objects(values):
                inner = [value or {} for value in values]
                if len(set(chain.from_iterable(inner))) <= _FIELDS_OPENED:
                    pending.append((f"{name}.", inner, level + 1))
                    continue
            columns.setdefault(name, typed_column(name, values))
    return list(columns.values())


def typed_column(name: str, values: list[Any]) -> pl.Series:
    """Values of mixed types, and numbers that no column type holds exactly, become text."""
    kinds = set(map(type, values)) - {type(None)}
    if kinds == {str}:
        with suppress(UnicodeEncodeError):
            return pl.Series(name, values, pl.String)
    dtype = _DTYPES.get(frozenset(kinds))
    if dtype:
        low, high = (-(2**63), 2**63) if dtype == pl.Int64 else (-(2**53), 2**53)
        whole = (
            list(filter(None, values))
            if dtype == pl.Int64
            else [v for v in values if type(v) is int]
        )
        if not whole or low <= min(whole) <= max(whole) < high:
            return pl.Series(name, values, dtype, strict=False)
    if kinds == {list} and set(map(type, chain.from_iterable(filter(None, values)))) <= {str}:
        return text_lists(name, values)
    if not kinds:
        return pl.Series(name, dtype=pl.Null).clear(len(values))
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
    text = str(value)
    return (
        text
        if text.isascii()
        else text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")
    )


def unwrap(chunk: Chunk, text_keys: Collection[str]) -> Chunk:
    """Open wrappers such as `{"messages": [...]}`, and tables saved column by column."""
    first = chunk[0][0]
    if not any(isinstance(value, list | dict) for value in first.values()):
        return chunk
    records: list[Record] = []
    lines: list[int] = []
    for record, line in zip(*chunk, strict=True):
        inner = _wrapped(record, text_keys)
        records += inner
        lines += [line] * len(inner)
    return records, lines


def _wrapped(record: Record, text_keys: Collection[str]) -> list[Record]:
    values = list(record.values())
    if _has_text(record, text_keys):
        if len(values) > 1 and all(isinstance(value, dict) for value in values):
            return [{k: column.get(row) for k, column in record.items()} for row in values[0]]
        if all(isinstance(value, list) and len(value) == len(values[0]) for value in values):
            return [dict(zip(record, row, strict=True)) for row in zip(*values, strict=True)]
        if not any(name_key(key) in text_keys and _objects(record[key]) for key in record):
            return [record]
    if isinstance(record.get("columns"), list) and isinstance(record.get("data"), list):
        names = list(map(str, record["columns"]))
        return [dict(zip(names, r, strict=False)) for r in record["data"] if isinstance(r, list)]
    inner = [*values, *(v for value in values if isinstance(value, dict) for v in value.values())]
    lists = [value for value in inner if _objects(value) and _has_text(value[0], text_keys)]
    if not lists:
        return [record]
    if "title" in record and any(record.get(key) is lists[0] for key in _REPLY_KEYS):
        # A post that has only a title, above its replies.
        text_key = next(key for key in lists[0][0] if name_key(key) in text_keys or key == "text")
        return [{**record, text_key: record["title"]}]
    thread = next((record[key] for key in _THREAD_KEYS if key in record), None)
    shared = {} if thread is None else {"thread_id": thread}
    return [shared | message for message in chain.from_iterable(lists)]


def lift_replies(chunk: Chunk, text_keys: Collection[str], id_keys: Sequence[str]) -> Chunk:
    """Make records of replies that are nested in their parents."""
    if all(map(frozenset(_REPLY_KEYS).isdisjoint, chunk[0])):
        return chunk
    records, lines = [], []
    pending = list(zip(*chunk, strict=True))[::-1]
    while pending:
        record, line = pending.pop()
        for key in _REPLY_KEYS:
            if _objects(record.get(key)) and _has_text(record[key][0], text_keys):
                names = {name_key(name): name for name in record}
                own = next((record[names[name]] for name in id_keys if name in names), None)
                pending += [({"parent_id": own, **reply}, line) for reply in record.pop(key)[::-1]]
        records.append(record)
        lines.append(line)
    return records, lines


def _holds_objects(values: list[Any]) -> bool:
    first = next((value for value in values if value is not None), None)
    return isinstance(first, dict) and set(map(type, values)) <= {dict, type(None)}


def _objects(value: Any) -> bool:
    return isinstance(value, list) and bool(value) and all(isinstance(v, dict) for v in value)


def _has_text(record: Record, text_keys: Collection[str]) -> bool:
    return "text" in record or any(name_key(key) in text_keys for key in record)
