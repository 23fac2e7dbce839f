"""Blocks of JSON Lines straight to columns, by polars, which lets other threads work meanwhile.

Each function gives None for a block that polars might read otherwise than a JSON parser would.
"""

import io
import re
from collections.abc import Collection
from itertools import islice

import msgspec
import polars as pl

from threadtopics.readers.contract import ROW
from threadtopics.readers.json.flatten import plain_table

_FEWEST_BYTES = 100_000
_LINES_SAMPLED = 100
_PLAIN_KEY = re.compile(r"[\w .-]+")
_HAS_NUL = pl.all().str.contains("\0", literal=True).any()
_HEX = "[0-9a-fA-F]"
_CODE_POINT = (
    rf"[0-9a-cefA-CEF]{_HEX}{{3}}|[dD][0-7]{_HEX}{{2}}"
    rf"|[dD][89abAB]{_HEX}{{2}}\\u[dD][c-fC-F]{_HEX}{{2}}"
)
# The values that a column of each type holds exactly.
_VALUES: dict[object, str] = {
    pl.String: rf'"(?:[^"\\\x00-\x1f]|\\["\\/bfnrt]|\\u(?:{_CODE_POINT}))*"',
    pl.Int64: "0|-?[1-9][0-9]{0,17}|[1-8][0-9]{18}",
    pl.Float64: r"-?(?:0|[1-9][0-9]{0,14})\.[0-9]{1,20}",
    pl.Boolean: "true|false",
}


def text_fields(fields: Collection[str], block: bytes, n_lines: int) -> pl.DataFrame | None:
    """These keys as text, whatever else the records hold."""
    try:
        table = pl.read_ndjson(block, schema=dict.fromkeys(fields, pl.String))
    except pl.exceptions.PolarsError:
        return None
    # Polars passes over blank lines, and turns half a surrogate pair into NUL.
    return None if table.height != n_lines or any(table.select(_HAS_NUL).row(0)) else table


def uniform_table(block: bytes, n_lines: int) -> pl.DataFrame | None:
    """As `plain_table` gives it, if every line has the same keys, in order, and the same types."""
    if len(block) < _FEWEST_BYTES or not (schema := _first_types(block)):
        return None
    members = (f'"{pl.escape_regex(key)}": ?(?:null|{_VALUES[to]})' for key, to in schema.items())
    lines = rf"\A(?:\{{{', ?'.join(members)}\}}\r?\n)+\z"
    try:
        if not pl.Series([block]).cast(pl.String).str.contains(lines).item():
            return None
        table = pl.read_ndjson(block, schema=schema)
    except pl.exceptions.PolarsError:
        return None
    return table.cast({column.name: pl.Null for column in table if column.null_count() == n_lines})


def _first_types(block: bytes) -> dict[str, pl.DataType] | None:
    try:
        first = list(map(msgspec.json.decode, islice(io.BytesIO(block), _LINES_SAMPLED)))
    except (ValueError, RecursionError):
        return None
    table = plain_table(first) if set(map(type, first)) == {dict} else None
    if table is None or ROW in table.columns or not all(map(_PLAIN_KEY.fullmatch, table.columns)):
        return None
    return {key: pl.String() if to == pl.Null else to for key, to in table.schema.items()}
