"""One input behind one interface, whatever holds it: JSON, CSV, a workbook, Parquet, a frame."""

import io
import re
from collections.abc import Callable, Collection, Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any, cast

import polars as pl

from threadtopics.errors import InputError, option
from threadtopics.readers.checks.limits import MEGABYTE
from threadtopics.readers.checks.names_met import names_people
from threadtopics.readers.checks.plain_text import is_markup, is_table
from threadtopics.readers.contract import BATCH_ROWS, ROW, Chunk, Record
from threadtopics.readers.csv.delimited import find_layout, read_delimited
from threadtopics.readers.files.content import File
from threadtopics.readers.json.columnar import uniform_table
from threadtopics.readers.json.documents import read_document
from threadtopics.readers.json.flatten import columns_of, plain_table
from threadtopics.readers.json.lines import AsTable, too_deep
from threadtopics.readers.json.nesting import Unnester
from threadtopics.readers.json.records import json_layout, read_fields, read_records
from threadtopics.readers.reading import Reading
from threadtopics.readers.tables.frames import frame_batches
from threadtopics.readers.tables.header import Weights, check_width, displaced, name_key
from threadtopics.readers.tables.names import header_keys
from threadtopics.readers.tables.workbooks import OLD_EXCEL, read_workbook
from threadtopics.readers.where import matching_column, values_by_column

_SAMPLE_RECORDS = 200
_BATCH_BYTES = 8 * MEGABYTE
_MAIL_START = re.compile(
    rb"\s*From .*\n[\w-]+:|(?:Return-Path|Received|Delivered-To|Message-ID|MIME-Version): "
    # Any other header may come first, but a table's title rows are no sender or message id.
    rb"|(?:[\w-]++:.*+\n(?:[ \t].*+\n)*+)+?(?:Message-ID|MIME-Version):"
    rb"|From: .*@.*\n(?:To|Subject): ",
    re.IGNORECASE,
)
_UNREAD = {
    b"%PDF": "a PDF file",
    b"{\\rtf": "a document in Rich Text Format",
    b"SQLite format 3": "an SQLite database",
    b"!BDN": "an Outlook data file",
    b"7z\xbc\xaf": "a 7z archive",
    b"Rar!\x1a": "a RAR archive",
    b"$FL2": "an SPSS file",
    b"<stata_dta>": "a Stata file",
    b"ARROW1": "an Arrow or Feather file",
}
_CONTROL = re.compile("[\x00-\x08\x0e-\x1a\ufffd]")


class NoMessagesError(InputError):
    """The file is of a kind that holds no messages. In a folder it is passed over."""


@dataclass
class Source:
    name: str
    # csv, json, jsonl, xlsx, parquet, frame, mail or text; `file` where a folder's layout says all.
    container: str
    file: File | None = None
    read_frames: Callable[[Reading], Iterator[pl.DataFrame]] = field(default=lambda _: iter(()))

    @property
    def is_json(self) -> bool:
        return self.container in ("json", "jsonl")

    def place(self, row: int) -> str:
        return f"{'line' if self.is_json else 'row'} {row:,}"

    def records(self, reading: Reading) -> Iterator[Chunk]:
        """Objects, or a table's rows as objects."""
        if self.file and self.is_json:
            for chunk in cast(Iterator[Chunk], self._chunks(self.file, reading)):
                if reading.log.names:
                    reading.log.names.add_records(chunk[0])
                yield chunk
            return
        for frame in self.frames(reading):
            for part in frame.iter_slices(reading.sample_rows or 5_000):
                yield part.drop(ROW).to_dicts(), part[ROW].to_list()

    def frames(
        self, reading: Reading, fields: Collection[str] | None = None
    ) -> Iterator[pl.DataFrame]:
        """A table's batches, or objects as batches. Each has the column `ROW`.

        Giving `fields` allows other keys to be left out, and the rest to be read as text.
        """
        if self.file and self.container == "jsonl" and fields:
            sample = self.sample(reading)
            fields = list(dict.fromkeys([*fields, *_filtered_keys(sample, reading)]))
            keys = {k for r in sample for k, v in r.items() if isinstance(v, str)}
            people = sorted(filter(names_people, keys.difference(fields)))
            frames = _joined(read_fields(self.file, [*fields, *people], reading), self.name)
            return (frame.drop(people) for frame in _shown(frames, reading))
        if self.file and self.is_json:
            chunks = self._chunks(self.file, reading, uniform_table)
            frames = (self._frame(chunk, reading) for chunk in chunks)
            return frames if reading.sample_rows else _joined(frames, self.name)
        if self.container == "csv":
            self.state_encoding(reading)
        return _shown(self.read_frames(reading), reading)

    def sample(self, reading: Reading) -> list[Record]:
        """The first records, by which the format is recognised."""
        return next(self.records(reading.ahead(_SAMPLE_RECORDS)), ([], []))[0][:_SAMPLE_RECORDS]

    def sample_rows(self, reading: Reading) -> list[Record]:
        """The same, but with JSON unwrapped as for a table."""
        records = self.sample(reading)
        if not self.is_json or not records:
            return records
        return Unnester(reading.options).flat((records, [0] * len(records)))[0][:_SAMPLE_RECORDS]

    def side_records(self, relative: str, reading: Reading) -> Iterator[Record]:
        """The objects of a JSON file that explains this one, if it is there."""
        if (file := reading.side_file(self.file, relative)) and file.size:
            records = [value for value, _ in read_document(file) if isinstance(value, dict)]
            if reading.log.names:
                reading.log.names.add_records(records, file.path.stem)
            yield from records

    def show_names(self, reading: Reading) -> None:
        """Take the names from a file that has no messages, such as a table of members."""
        if self.file and reading.log.names:
            with suppress(InputError):
                for records, _ in self.records(reading.ahead()):
                    reading.log.names.add_records(records, self.file.path.stem)

    def _chunks(
        self, file: File, reading: Reading, as_table: AsTable | None = None
    ) -> Iterator[Chunk | pl.DataFrame]:
        self.state_encoding(reading)
        yield from read_records(file, self.container, reading, as_table)

    def _frame(self, chunk: Chunk | pl.DataFrame, reading: Reading) -> pl.DataFrame:
        names = reading.log.names
        if isinstance(chunk, pl.DataFrame):
            if names:
                names.add_flat_records(chunk.drop(ROW))
            return chunk
        records, lines = chunk
        if (table := plain_table(records)) is not None:
            if names:
                names.add_flat_records(table)
            columns = table.get_columns()
        else:
            if names:
                names.add_records(records)
            try:
                records, lines = Unnester(reading.options).flat(chunk)
                columns = columns_of(records, self.name)
            except RecursionError:
                raise too_deep(self.name, f"from line {lines[0]:,} on,") from None
        columns = [c.alias(displaced(ROW)) if c.name == ROW else c for c in columns]
        return pl.DataFrame([*columns, pl.Series(ROW, lines, pl.Int64)])

    def state_encoding(self, reading: Reading) -> None:
        """A reader that opens a text file itself calls this too."""
        if not self.file or self.file.is_utf8 or self.file.given_encoding:
            return
        found = self.file.found_encoding
        guess = f"{self.name}: the encoding was taken to be {found.name}"
        if not found.word:
            reading.guess(f"{guess}.")
            return
        guess += f", which gives {found.word!r}"
        if found.rival:
            name, word = found.rival
            reading.warn(f"{guess}; if that should be {word!r}, add {option('encoding', name)}.")
        else:
            reading.guess(f"{guess}; if that is garbled, name it with {option('encoding')}.")


def frame_source(frame: Any, name: str) -> Source:
    return Source(
        name, "frame", None, lambda reading: frame_batches(frame, name, reading.sample_rows)
    )


def open_source(file: File, known: Weights) -> Source:
    """Tell a file's container from its first bytes. `known` names mark a table's header."""
    start = file.head()
    if start.startswith(b"PAR1"):
        return Source(file.name, "parquet", file, lambda reading: _parquet(file, reading))
    if start.startswith((b"PK\x03\x04", OLD_EXCEL)):
        return Source(file.name, "xlsx", file, lambda reading: _sheets(file, known, reading))
    if _MAIL_START.match(start.removeprefix(b"\xef\xbb\xbf")):
        return Source(file.name, "mail", file)
    if start[257:262] == b"ustar":
        raise InputError(f"{file.name} is a tar archive; unpack it and give the folder.")
    if kind := next((kind for magic, kind in _UNREAD.items() if start.startswith(magic)), None):
        raise NoMessagesError(
            f"{file.name} is {kind}, which cannot be read; give the messages as CSV, JSON, "
            "Parquet or xlsx."
        )
    head = file.head_text()
    if not head.strip():
        raise NoMessagesError(f"{file.name} is empty; check that the export finished.")
    if layout := json_layout(file, head):
        return Source(file.name, layout, file)
    if len(_CONTROL.findall(head[:4096])) * 20 > len(head[:4096]):
        raise NoMessagesError(
            f"{file.name} is binary, not text; give a CSV, JSON, Parquet or xlsx file, or name its "
            f"{option('encoding')}."
        )
    if is_markup(head):
        return Source(file.name, "text", file)
    table = find_layout(file, head, known)
    container = "csv" if is_table(head, table, known, file.path.name) else "text"
    return Source(file.name, container, file, lambda reading: read_delimited(file, table, reading))


def _shown(frames: Iterator[pl.DataFrame], reading: Reading) -> Iterator[pl.DataFrame]:
    for frame in frames:
        if reading.log.names:
            reading.log.names.add_table(frame)
        yield frame


def _filtered_keys(sample: list[Record], reading: Reading) -> Iterator[str]:
    keys, roles = sorted(set().union(*sample)), header_keys(reading.options)
    for wanted in values_by_column(reading.options.where):
        if key := matching_column(wanted, keys):
            yield key
        elif name_key(wanted) not in roles:
            yield wanted  # It may first appear late.


def _parquet(file: File, reading: Reading) -> Iterator[pl.DataFrame]:
    content = file.whole()
    # Polars opens no path that is not UTF-8.
    with io.BytesIO(content) if isinstance(content, bytes) else content.open("rb") as stream:
        yield from frame_batches(pl.scan_parquet(stream), file.name, reading.sample_rows)


def _sheets(file: File, known: Weights, reading: Reading) -> Iterator[pl.DataFrame]:
    sheets = read_workbook(file, known, reading)
    for name, sheet in sheets.items():
        if len(sheets) > 1:
            reading.table_name = f"{file.name} (sheet {name})"
        yield from sheet.iter_slices(BATCH_ROWS) if sheet.height else [sheet]


def _joined(frames: Iterator[pl.DataFrame], file_name: str) -> Iterator[pl.DataFrame]:
    """Join neighbouring frames whose types agree, as later steps have a cost for each batch."""
    held: list[pl.DataFrame] = []
    types: dict[str, pl.DataType] = {}
    for frame in frames:
        own = {name: dtype for name, dtype in frame.schema.items() if dtype != pl.Null}
        is_full = (
            sum(part.height for part in held) + frame.height > BATCH_ROWS
            or sum(part.estimated_size() for part in held) > _BATCH_BYTES
        )
        if held and (
            is_full or any(types.get(name, dtype) != dtype for name, dtype in own.items())
        ):
            yield pl.concat(held, how="diagonal_relaxed", rechunk=True)
            held, types = [], {}
        held.append(frame)
        types |= own
        check_width(len(types), file_name)
    if held:
        yield pl.concat(held, how="diagonal_relaxed", rechunk=True)
