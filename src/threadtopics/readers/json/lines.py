"""JSON Lines: a damaged line is skipped, and a cut-off file refused."""

import io
import json
import re
from collections.abc import Collection, Iterator
from contextlib import suppress
from itertools import islice
from typing import Any

import msgspec
import polars as pl

from threadtopics.errors import InputError
from threadtopics.readers.checks import limits
from threadtopics.readers.contract import ROW
from threadtopics.readers.files.content import HEAD_BYTES, File
from threadtopics.readers.files.encoding import count_lines
from threadtopics.readers.reading import Reading

# Lines that people put around JSON: comments, and the code fence of a chat.
DECORATION = ("//", "#", "```")
_BLOCK_BYTES = 4 * limits.MEGABYTE
_LAST_COMMA = re.compile(r",\s{0,9}\}$")
_HAS_NUL = pl.all().str.contains("\0", literal=True).any()
_DAMAGED = object()
_decode = msgspec.json.Decoder().decode


def is_json_lines(head: str) -> bool:
    """Whether the lines of a file's head are whole records, even if the first is damaged."""
    stripped = (line.strip() for line in _split(head))
    lines = list(islice((x for x in stripped if x and not x.startswith(DECORATION)), 50))
    if len(lines) < 2 or lines[0].endswith(("[", "{")):
        return False
    whole = [line[0] in "{[" and _is_json(line) for line in lines]
    objects = sum(ok and line[0] == "{" for ok, line in zip(whole, lines, strict=True))
    return (lines[0][0] in "{[" and _is_json(lines[0].rstrip(","))) or objects * 2 >= len(lines)


def read_lines(file: File, reading: Reading) -> Iterator[tuple[list[Any], list[int]]]:
    """Yield chunks of values with their line numbers."""
    reader = LineReader(file, reading)
    return map(reader.decode, reader.blocks())


class LineReader:
    """Cuts a file into blocks of whole lines. The caller decodes each before taking the next."""

    def __init__(self, file: File, reading: Reading) -> None:
        self.file, self.reading = file, reading
        # The numbers of the lines in the current block.
        self.numbers = range(1, 1)
        self.seen = 0

    def blocks(self) -> Iterator[bytes]:
        """In UTF-8. Each ends with a line feed, but for a last line that has none."""
        with self.file.open() if self.file.is_utf8 else self.file.open_text() as stream:
            rest, ends_with_return = b"", None
            # The first block is small, as recognising the format needs no more.
            while read := stream.read(HEAD_BYTES if ends_with_return is None else _BLOCK_BYTES):
                chunk = read.encode("utf-8", "replace") if isinstance(read, str) else read
                if ends_with_return is None:
                    ends_with_return = b"}\r{" in chunk and b"\n" not in chunk
                chunk = chunk.replace(b"\r", b"\n") if ends_with_return else chunk
                end = chunk.rfind(b"\n") + 1
                if len(rest) + (chunk.find(b"\n") if end else len(chunk)) > limits.RECORD_BYTES:
                    raise too_long(self.file, self.numbers.stop)
                if end:
                    self.numbers = range(self.numbers.stop, self.numbers.stop + count_lines(chunk))
                    yield rest + memoryview(chunk)[:end]
                rest = chunk[end:] if end else rest + chunk
        if rest:
            self.numbers = range(self.numbers.stop, self.numbers.stop + 1)
            yield rest
        self.reading.check_damage(self.file.name, self.seen)

    def decode(self, block: bytes) -> tuple[list[Any], list[int]]:
        lines = io.BytesIO(block).readlines()
        with suppress(ValueError, RecursionError):
            values = list(map(_decode, lines))
            self.seen += len(values)
            return values, list(self.numbers)
        values, numbers = [], []
        for number, line in zip(self.numbers, lines, strict=True):
            try:
                value = _decode(line)
            except (ValueError, RecursionError):
                text = line.decode("utf-8", "replace").strip().strip("\ufeff\x1e")
                if not text or text.startswith(DECORATION):
                    continue
                value = _decode_leniently(line, self.file, number)
                if value is _DAMAGED:
                    if not block.endswith(b"\n"):
                        raise cut_off(self.file, number) from None
                    self.seen += 1
                    self.reading.damaged(
                        self.file.name, f"line {number:,}", self.seen + len(values)
                    )
                    continue
            values.append(value)
            numbers.append(number)
        self.seen += len(values)
        return values, numbers

    def decode_fields(self, block: bytes, fields: Collection[str]) -> pl.DataFrame | None:
        """These keys as text, twice as fast as `decode`; None unless every line is sound."""
        try:
            frame = pl.read_ndjson(block, schema=dict.fromkeys(fields, pl.String))
        except pl.exceptions.PolarsError:
            return None
        # Polars passes over blank lines, and turns half a surrogate pair into NUL.
        if frame.height != len(self.numbers) or any(frame.select(_HAS_NUL).row(0)):
            return None
        self.seen += frame.height
        rows = pl.int_range(self.numbers.start, self.numbers.stop, dtype=pl.Int64, eager=True)
        return frame.with_columns(rows.alias(ROW))


def cut_off(file: File, line: int) -> InputError:
    return InputError(
        f"{file.name} is cut off in line {line:,}; download or export it again, "
        "or remove the unfinished record."
    )


def too_deep(name: str, place: str) -> InputError:
    return InputError(
        f"{name}, {place} is nested more than {limits.NESTING} levels deep; "
        "save one flat record for each message."
    )


def too_long(file: File, line: int) -> InputError:
    return InputError(
        f"{file.name} has a record of over {limits.RECORD_SIZE} at line {line:,}; "
        "save one record for each message."
    )


def _decode_leniently(line: bytes, file: File, number: int) -> Any:
    """Takes a stray comma, and what Python writes: bare NaN and lone surrogates."""
    try:
        text = line.decode("utf-8-sig").strip().strip(",\x1e")
        return json.loads(_LAST_COMMA.sub("}", text), strict=False)
    except ValueError:
        return _DAMAGED
    except RecursionError:
        raise too_deep(file.name, f"line {number:,}") from None


def _split(head: str) -> list[str]:
    return head.split("\n" if "\n" in head else "\r")


def _is_json(line: str) -> bool:
    try:
        json.loads(line, strict=False)
    except (ValueError, RecursionError):
        return False
    return True
