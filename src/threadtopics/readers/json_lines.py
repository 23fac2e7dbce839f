"""JSON Lines: a damaged line is skipped, and a cut-off file refused."""

import json
import re
from collections.abc import Iterator
from itertools import islice
from typing import Any

import msgspec

from threadtopics.errors import InputError
from threadtopics.readers import limits
from threadtopics.readers.files import HEAD_BYTES, File
from threadtopics.readers.reading import Reading

# Lines that people put around JSON: comments, and the code fence of a chat.
DECORATION = ("//", "#", "```")
_CHUNK_BYTES = 4 * limits.MEGABYTE
_LAST_COMMA = re.compile(r",\s{0,9}\}$")
_DAMAGED = object()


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
    file: File, reading: Reading, record_type: Any = Any
) -> Iterator[tuple[list[Any], list[int]]]:
    """Yield chunks of values, or of msgspec structs, with their line numbers."""
    decode = msgspec.json.Decoder(record_type).decode
    number = seen = 0
    for lines, closed in _chunks(file):
        values: list[Any] = []
        numbers = []
        for line in lines:
            number += 1
            if not line:
                continue
            try:
                value = decode(line)
            except (ValueError, RecursionError):
                text = line.decode("utf-8", "replace").strip().strip("\ufeff\x1e")
                if not text or text.startswith(DECORATION):
                    continue
                value = _decode_leniently(line, record_type, file, number)
                if value is _DAMAGED:
                    if not closed:
                        raise cut_off(file, number) from None
                    seen += 1
                    reading.damaged(file.name, f"line {number:,}", seen + len(values))
                    continue
            values.append(value)
            numbers.append(number)
        seen += len(values)
        yield values, numbers
    reading.check_damage(file.name, seen)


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


def _chunks(file: File) -> Iterator[tuple[list[bytes], bool]]:
    """Lists of lines in UTF-8, and whether the last of them had its line end."""
    with file.open() if file.is_utf8 else file.open_text() as stream:
        rest, line_end, count = b"", None, 0
        # The first chunk is small, as recognising the format needs no more.
        while read := stream.read(_CHUNK_BYTES if line_end else HEAD_BYTES):
            chunk = read.encode("utf-8", "replace") if isinstance(read, str) else read
            line_end = line_end or (b"\r" if b"}\r{" in chunk and b"\n" not in chunk else b"\n")
            lines = chunk.split(line_end)
            lines[0] = rest + lines[0]
            if len(lines[0]) > limits.RECORD_BYTES:
                raise too_long(file, count + 1)
            rest = lines.pop()
            count += len(lines)
            yield lines, True
        yield [rest], False


def _decode_leniently(line: bytes, record_type: Any, file: File, number: int) -> Any:
    """Takes a stray comma, and what Python writes: bare NaN and lone surrogates."""
    try:
        text = line.decode("utf-8-sig").strip().strip(",\x1e")
        return msgspec.convert(json.loads(_LAST_COMMA.sub("}", text), strict=False), record_type)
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
