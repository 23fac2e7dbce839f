"""JSON Lines: a damaged line is skipped, and a cut-off file refused."""

import io
import json
import re
from collections.abc import Callable, Iterator
from contextlib import suppress
from itertools import islice
from typing import Any

import msgspec
import polars as pl

from threadtopics.errors import InputError
from threadtopics.parallel import ordered_map
from threadtopics.readers.checks import limits
from threadtopics.readers.contract import ROW
from threadtopics.readers.files.content import HEAD_BYTES, File
from threadtopics.readers.files.encoding import count_lines
from threadtopics.readers.reading import Reading

# Lines that people put around JSON: comments, and the code fence of a chat.
DECORATION = ("//", "#", "```")
_BLOCK_BYTES = 4 * limits.MEGABYTE
_LAST_COMMA = re.compile(r",\s{0,9}\}$")
_DAMAGED = object()
_decode = msgspec.json.Decoder().decode

# Is given a block and the number of its lines.
AsTable = Callable[[bytes, int], pl.DataFrame | None]


def is_json_lines(head: str) -> bool:
    """Whether the lines of a file's head are whole records, even if the first is damaged."""
    stripped = (line.strip() for line in _split(head))
    lines = list(islice((x for x in stripped if x and not x.startswith(DECORATION)), 50))
    if len(lines) < 2 or lines[0].endswith(("[", "{")):
        return False
    whole = [line[0] in "{[" and _is_json(line) for line in lines]
    objects = sum(ok and line[0] == "{" for ok, line in zip(whole, lines, strict=True))
    return (lines[0][0] in "{[" and _is_json(lines[0].rstrip(","))) or objects * 2 >= len(lines)


def read_lines(
    file: File, reading: Reading, as_table: AsTable | None = None
) -> Iterator[tuple[list[Any], list[int]] | pl.DataFrame]:
    """Yield values with their line numbers, or the table that `as_table` makes of their block."""

    def tried(numbered: tuple[bytes, range]) -> tuple[bytes, range, pl.DataFrame | None]:
        block, numbers = numbered
        return block, numbers, as_table(block, len(numbers)) if as_table else None

    jobs = 2 if as_table and not reading.sample_rows and file.size > HEAD_BYTES else 1
    seen = 0
    for block, numbers, table in ordered_map(tried, _blocks(file), jobs):
        if table is None:
            values, lines, seen = _decoded(block, numbers, file, reading, seen)
            yield values, lines
        else:
            seen += table.height
            rows = pl.int_range(numbers.start, numbers.stop, dtype=pl.Int64, eager=True)
            yield table.hstack([rows.alias(ROW)])
    reading.check_damage(file.name, seen)


def _blocks(file: File) -> Iterator[tuple[bytes, range]]:
    """Lines in UTF-8, and their numbers. Only the file's last line may lack a line feed."""
    numbers = range(1, 1)
    with file.open() if file.is_utf8 else file.open_text() as stream:
        rest, ends_with_return = b"", None
        # The first block is small, as recognising the format needs no more.
        while read := stream.read(HEAD_BYTES if ends_with_return is None else _BLOCK_BYTES):
            chunk = read.encode("utf-8", "replace") if isinstance(read, str) else read
            if ends_with_return is None:
                ends_with_return = b"}\r{" in chunk and b"\n" not in chunk
            chunk = chunk.replace(b"\r", b"\n") if ends_with_return else chunk
            end = chunk.rfind(b"\n") + 1
            if len(rest) + (chunk.find(b"\n") if end else len(chunk)) > limits.RECORD_BYTES:
                raise too_long(file, numbers.stop)
            if end:
                numbers = range(numbers.stop, numbers.stop + count_lines(chunk))
                yield rest + memoryview(chunk)[:end], numbers
            rest = chunk[end:] if end else rest + chunk
    if rest:
        yield rest, range(numbers.stop, numbers.stop + 1)


def _decoded(
    block: bytes, numbers: range, file: File, reading: Reading, seen: int
) -> tuple[list[Any], list[int], int]:
    """The values, their lines, and how many records have been seen, damaged ones included."""
    lines = io.BytesIO(block).readlines()
    with suppress(ValueError, RecursionError):
        return list(map(_decode, lines)), list(numbers), seen + len(lines)
    values, kept = [], []
    for number, line in zip(numbers, lines, strict=True):
        try:
            value = _decode(line)
        except (ValueError, RecursionError):
            text = line.decode("utf-8", "replace").strip().strip("\ufeff\x1e")
            if not text or text.startswith(DECORATION):
                continue
            value = _decode_leniently(line, file, number)
        seen += 1
        if value is not _DAMAGED:
            values.append(value)
            kept.append(number)
        elif block.endswith(b"\n"):
            reading.damaged(file.name, f"line {number:,}", seen)
        else:
            raise cut_off(file, number)
    return values, kept, seen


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
