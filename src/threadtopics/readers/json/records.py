"""The objects of a JSON file, whether it holds lines, an array or one document."""

import re
from collections.abc import Collection, Iterator
from functools import partial
from typing import Any

import polars as pl

from threadtopics.readers.checks import limits
from threadtopics.readers.contract import ROW, Chunk
from threadtopics.readers.files.content import HEAD_BYTES, File
from threadtopics.readers.json.columnar import text_fields
from threadtopics.readers.json.documents import PREAMBLE, read_document
from threadtopics.readers.json.flatten import text_column
from threadtopics.readers.json.lines import AsTable, is_json_lines, read_lines
from threadtopics.readers.reading import Reading

_CHUNK_RECORDS = 5_000
_START = re.compile(r'\{|\[\s*+(?:[{\["\]]|null|$)')


def json_layout(file: File, head: str) -> str | None:
    """`jsonl`, `json`, or None for other text."""
    if is_json_lines(head):
        return "jsonl"
    start = head[PREAMBLE.match(head).end() :]  # type: ignore[union-attr]
    # A title such as "[Draft] Posts" is no array.
    if not _START.match(start):
        return None
    if len(head) * 4 >= HEAD_BYTES and head.count("\n") < 2:
        # A page of results can be a line longer than the head.
        with file.open() as stream:
            line = stream.readline(limits.RECORD_BYTES)
            if line.endswith((b"}\n", b"]\n", b"\r\n")) and stream.read(1) in (b"{", b"["):
                return "jsonl" if len(line) > HEAD_BYTES // 4 else "json"
    return "json"


def read_records(
    file: File, layout: str, reading: Reading, as_table: AsTable | None = None
) -> Iterator[Chunk | pl.DataFrame]:
    """The elements of arrays count as records. Only `as_table` makes tables, of JSON Lines."""
    seen = 0
    for chunk in read_lines(file, reading, as_table) if layout == "jsonl" else _chunked(file):
        if isinstance(chunk, pl.DataFrame):
            seen += chunk.height
            yield chunk
            continue
        values, lines = chunk
        seen += len(values)
        if set(map(type, values)) - {dict}:
            values, lines = _objects(values, lines, file, reading, seen)
        if values:
            yield values, lines
    reading.check_damage(file.name, seen, stage="type")


def read_fields(file: File, fields: Collection[str], reading: Reading) -> Iterator[pl.DataFrame]:
    """Some keys of a JSON Lines file, as text columns."""
    for chunk in read_records(file, "jsonl", reading, partial(text_fields, fields)):
        if isinstance(chunk, pl.DataFrame):
            yield chunk
        else:
            columns = [text_column(name, [r.get(name) for r in chunk[0]]) for name in fields]
            yield pl.DataFrame([*columns, pl.Series(ROW, chunk[1], pl.Int64)])


def _chunked(file: File) -> Iterator[tuple[list[Any], list[int]]]:
    values: list[Any] = []
    lines: list[int] = []
    start = 0
    for value, line in read_document(file):
        values.append(value)
        lines.append(line)
        if len(values) >= _CHUNK_RECORDS or file.unpacked - start > 4 * limits.MEGABYTE:
            yield values, lines
            values, lines, start = [], [], file.unpacked
    yield values, lines


def _objects(values: list[Any], lines: list[int], file: File, reading: Reading, seen: int) -> Chunk:
    records, kept = [], []
    pending = list(zip(values, lines, strict=True))[::-1]
    while pending:
        value, line = pending.pop()
        if isinstance(value, dict):
            records.append(value)
            kept.append(line)
        elif isinstance(value, list):
            pending.extend((element, line) for element in reversed(value))
        elif value is None:
            reading.drop("empty_records")
        else:
            reading.damaged(file.name, f"line {line:,} (not an object)", seen, stage="type")
    return records, kept
