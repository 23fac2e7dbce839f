"""Plain text with one message a line."""

from collections.abc import Iterator, Sequence

import polars as pl

from threadtopics.errors import InputError, option
from threadtopics.readers.checks.limits import MEGABYTE
from threadtopics.readers.checks.plain_text import structure_of
from threadtopics.readers.contract import BATCH_ROWS, NUMBERED
from threadtopics.readers.csv.delimited import UNDECODED, Lines
from threadtopics.readers.messages import Format
from threadtopics.readers.reading import Reading
from threadtopics.readers.sources import Source

_BATCH_BYTES = 16 * MEGABYTE


def read(sources: Sequence[Source], reading: Reading) -> Iterator[pl.DataFrame]:
    for source in sources:
        for texts in _texts(source, reading):
            first = reading.rows_numbered + 1
            reading.rows_numbered += len(texts)
            batch = pl.DataFrame({"text": texts}, {"text": pl.String})
            if reading.log.names:
                reading.log.names.add_table(batch)
            yield batch.select(
                pl.int_range(first, first + len(texts)).cast(pl.String).alias("id"),
                pl.lit(None, pl.String).alias("parent_id"),
                "text",
                pl.lit(True).alias(NUMBERED),
            )


def _texts(source: Source, reading: Reading) -> Iterator[list[str]]:
    file = source.file
    if file is None or source.container != "text":
        raise InputError(f"{source.name} is not plain text; leave out {option('format')}.")
    source.state_encoding(reading)
    reading.guess(f"{source.name}: each line was read as a message, and none as a reply.")
    texts: list[str] = []
    start = seen = 0
    with file.open_text() as stream:
        for number, line in enumerate(Lines(file, stream), 1):
            text = line.strip()
            seen += bool(text)
            if not text.isascii() and UNDECODED.search(text):
                place = f"line {number:,} (not in its encoding; see {option('encoding')})"
                reading.damaged(file.name, place, seen)
            elif text:
                texts.append(text)
            if len(texts) == BATCH_ROWS or (texts and file.unpacked - start > _BATCH_BYTES):
                yield texts
                texts, start = [], file.unpacked
    reading.check_damage(file.name, seen)
    if texts:
        yield texts


FORMAT = Format("lines", read, recognises_text=lambda head: structure_of(head) is None)
