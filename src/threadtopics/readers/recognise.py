"""Which format each input is in, and which files of a folder hold messages."""

import re
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Any

from threadtopics.errors import InputError, SettingError, option
from threadtopics.readers.checks.own_output import OwnOutputError, is_in_run, is_own, named_outright
from threadtopics.readers.checks.plain_text import is_markup, structure_of
from threadtopics.readers.contract import ReadOptions, Record
from threadtopics.readers.files.content import File
from threadtopics.readers.files.inputs import Found
from threadtopics.readers.messages import Format
from threadtopics.readers.reading import Reading
from threadtopics.readers.sources import NoMessagesError, Source, open_source
from threadtopics.readers.tables.columns import check_roles, find_roles
from threadtopics.readers.tables.header import name_key
from threadtopics.readers.tables.names import ROLE_OPTIONS, header_keys, named_columns
from threadtopics.wording import first_few

# These name what holds a plain table, so they are other names for the format `table`.
_CONTAINERS = {"csv", "tsv", "json", "jsonl", "ndjson", "parquet", "xlsx", "frame"}
# In a folder, a file is opened if it has one of these endings, or none at all. Mail folders
# number their files, as in `1.` and `1714644000.M2P3.host`.
_MAY_HOLD_MESSAGES = re.compile(
    r"(?:^[^.]*\.?|^\d{9,}\..*|:2,\w*|\.(?:csv|tsv|tab|psv|dat|txt|log|jsonl?|ndjson|js|parquet|xlsx?|ods"
    r"|mbox|mbx|eml|xml|gz|bz2|xz|zst|\d+))$",
    re.IGNORECASE,
)

_MAY_BE_PROSE = re.compile(r"^[^.]*$|\.(?:txt|js)$", re.IGNORECASE)

_TRIED_OF_A_SHAPE = 20
_ROWS_TRIED_FIRST = 200

Planned = tuple[Format, Source]


class Recogniser:
    def __init__(self, formats: Mapping[str, Format], reading: Reading) -> None:
        self.formats, self.reading = formats, reading
        self.header_keys = header_keys(reading.options)
        self.given = self._given_format(reading.options.format)
        # Files of our own that were named outright.
        self.own_inputs: list[str] = []

    def files(self, found: Found) -> list[Planned]:
        for file in found.files:
            file.given_encoding = self.reading.options.encoding
        planned, rest = self._exports(found.files)
        if not found.is_collection:
            return planned or [self._file(rest[0])]
        passed_over: list[tuple[File, InputError | None]] = []
        own: list[File] = []
        for file in rest:
            if not _MAY_HOLD_MESSAGES.search(file.path.name):
                passed_over.append((file, None))
                continue
            if is_in_run(file, found):
                own.append(file)
                continue
            try:
                planned.append(self._file(file, among=found.files))
            except OwnOutputError:
                own.append(file)
            except NoMessagesError as error:
                passed_over.append((file, error))
        if own and not planned:
            planned = [self._file(file) for file in named_outright(found, own)]
            if not planned:
                raise InputError(
                    f"{found.name} holds no messages but what threadtopics wrote ({_listed(own)}); "
                    "to read such a file or a run's folder, name it directly."
                )
            return planned
        if not planned:
            nothing = InputError(
                f"{found.name} holds no file of messages; give a CSV or JSON file."
            )
            raise next((reason for _, reason in passed_over if reason), nothing)
        if own:
            self.reading.guess(f"{found.name}: left out what threadtopics wrote: {_listed(own)}.")
        if passed_over:
            files = [file for file, _ in sorted(passed_over, key=lambda pair: not pair[1])]
            self.reading.guess(f"{found.name}: no messages were read from {_listed(files)}.")
        return planned

    def source(self, source: Source, sample: list[Record] | None = None) -> Planned:
        named = named_columns(self.reading.options)
        if self.given and self.given.recognises_text and source.container in ("csv", "text"):
            source = replace(source, container="text")
        elif source.container == "text" and (self.given or named):
            if is_markup(_head(source)):
                raise _unreadable(source)
            source, sample = replace(source, container="csv"), None
        found = self.given or self._by_content(source, sample)
        if source.container == "mail" and found.name != "mbox":
            raise InputError(
                f"{source.name} is mail, not {found.name}; leave out {option('format')}."
            )
        if self.given and not (
            source.is_json or found.in_tables or source.container in ("mail", "text")
        ):
            raise _not_in_format(source, found)
        if named and not found.takes_column_names:
            given = option(ROLE_OPTIONS[next(iter(named))])
            if self.given or not (source.is_json or found.in_tables):
                raise SettingError(f"{given} does not apply to {found.name}; leave it out.")
            self.reading.guess(
                f"{source.name} looks like {found.name}, but with {given} it is a plain table."
            )
            found = self.formats["table"]
        return found, source

    def together(self, planned: list[Planned]) -> list[Planned]:
        """Give a plain table the format of the files beside it, where that format adopts it."""
        adopters = {found.name: found for found, _ in planned if found.adopts}.values()

        def settled(found: Format, source: Source) -> Format:
            for adopter in adopters if found.name == "table" else ():
                if adopter.adopts and adopter.adopts(source.sample_rows(self.reading)):
                    return adopter
            return found

        return [(settled(found, source), source) for found, source in planned]

    def _exports(self, files: list[File]) -> tuple[list[Planned], list[File]]:
        """Take exports that are known by their folder's layout, and leave their other files."""
        planned: list[Planned] = []
        for candidate in [self.given] if self.given else self.formats.values():
            picked = candidate.picks(files) if candidate.picks else []
            if not picked:
                continue
            for file in picked:
                try:
                    source = open_source(file, self.header_keys)
                except NoMessagesError:
                    if len(picked) == 1:
                        raise
                else:
                    planned.append((candidate, source))
            if named_columns(self.reading.options) and not candidate.takes_column_names:
                raise SettingError(
                    f"Column names do not apply to {candidate.name}; leave them out."
                )
            roots = {(f.archive, candidate.export_folder(f.path)) for f in picked}
            files = [f for f in files if not any((f.archive, p) in roots for p in f.path.parents)]
        return planned, files

    def _file(self, file: File, among: Sequence[File] = ()) -> Planned:
        """`among`: all the files of the folder, archive or pattern in which it was found."""
        source = open_source(file, self.header_keys)
        is_archive_part = source.is_json and b"window.YTD." in file.head()[:100]
        if is_archive_part and not re.search(rb"YTD\.\w*tweets?\.", file.head()[:100]):
            raise NoMessagesError(
                f"{file.name} is a part of X's archive that holds no tweets; give the whole "
                "archive or its data/tweets.js."
            )
        is_text = source.container == "text"
        # With other files around it, text is more often a note on them than their messages.
        if among[1:] and not (self.given and self.given.recognises_text):
            self._check_not_prose(file, source)
        sample = [] if is_text else source.sample(self.reading)
        if is_own(source, self._columns(file, source, sample)):
            if among:
                raise OwnOutputError(file.name)
            self.own_inputs.append(file.name)
        found, source = self.source(source, sample)
        if among and found.name == "table":
            try:
                self._check_table(source)
            except NoMessagesError:
                source.show_names(self.reading)
                raise
        elif among and self.given and found.name != "lines":
            self._check_format(source, sample, found)
        return found, source

    def _columns(self, file: File, source: Source, sample: list[Record]) -> list[str]:
        """Also those found without options, which could make another row the header."""
        rows = sample[:1]
        # As the command `messages` prints them.
        if rows and isinstance(listed := rows[0].get("messages"), list):
            rows += [row for row in listed[:1] if isinstance(row, dict)]
        if self.reading.options.text and source.container in ("csv", "xlsx"):
            with suppress(InputError):
                rows += open_source(file, header_keys(ReadOptions())).sample(self.reading)[:1]
        return [name for row in rows for name in row]

    def _check_format(self, source: Source, sample: list[Record], given: Format) -> None:
        if self._by_content(source, sample) is not given:
            raise _not_in_format(source, given)

    def _check_not_prose(self, file: File, source: Source) -> None:
        """A README is plain text, or has one column under a heading like "Content"."""
        is_prose = source.container == "text" and self._by_content(source).name == "lines"
        if source.container == "csv" and _MAY_BE_PROSE.search(file.path.name):
            try:
                is_prose = len(next(iter(source.sample(self.reading)), {})) < 2
            except InputError:
                is_prose = True
        if is_prose:
            raise NoMessagesError(
                f"{source.name} is not a table; if it has one message a line, name it directly or "
                f"add {option('format', 'lines')}."
            )

    def _check_table(self, source: Source) -> None:
        """A few rows will do to accept a table. To refuse it takes a whole batch."""
        try:
            self._check_start(source, _ROWS_TRIED_FIRST)
        except InputError:
            self._check_start(source, None)

    def _check_start(self, source: Source, n_rows: int | None) -> None:
        options = self.reading.options
        table = next(source.frames(self.reading.ahead(n_rows)), None)
        if table is None or not table.height:
            raise NoMessagesError(f"{source.name} has no rows; check that the export finished.")
        check_roles(find_roles(table, options), table, source.name, options)

    def _by_content(self, source: Source, sample: list[Record] | None = None) -> Format:
        if source.container == "text":
            head = _head(source)
            for candidate in self.formats.values():
                if candidate.recognises_text and candidate.recognises_text(head):
                    return candidate
            raise _unreadable(source)
        if source.container == "mail":
            return self.formats["mbox"]
        candidates = [f for f in self.formats.values() if source.is_json or f.in_tables]
        sample = source.sample(self.reading) if sample is None else sample
        matches = (f for record in _varied(sample) for f in candidates if _recognises(f, record))
        if found := next(matches, None):
            return found
        tabular = [f for f in candidates if f.takes_column_names]
        rows = source.sample_rows(self.reading) if source.is_json else []
        matches = (f for row in rows for f in tabular if _recognises(f, row))
        return next(matches, self.formats["table"])

    def _given_format(self, name: str | None) -> Format | None:
        if name is None:
            return None
        key = "table" if name_key(name) in _CONTAINERS else name_key(name)
        for candidate in self.formats.values():
            if name_key(candidate.name) == key:
                return candidate
        raise SettingError(
            f"{option('format')} {name} is unknown; choose from {', '.join(self.formats)}."
        )


def _head(source: Source) -> str:
    return source.file.head_text() if source.file else ""


def _listed(files: list[File]) -> str:
    return first_few(list(dict.fromkeys(file.path.name for file in files)), 5)


def _unreadable(source: Source) -> InputError:
    head = _head(source)
    lines = f", or add {option('format', 'lines')} to read each whole line as a message"
    return NoMessagesError(
        f"{source.name} looks like {structure_of(head)}, which cannot be read; export the messages "
        f"as CSV or JSON{'' if is_markup(head) else lines}."
    )


def _not_in_format(source: Source, given: Format) -> InputError:
    return NoMessagesError(
        f"{source.name} is not in the format {given.name}; check {option('format')}."
    )


def _varied(sample: list[Record]) -> Iterator[Record]:
    """A few records of each shape, as every one of a plain table's is offered to every format."""
    seen: Counter[tuple[Any, ...]] = Counter()
    for record in sample:
        shape = (*record, *(tuple(v) for v in record.values() if isinstance(v, dict)))
        seen[shape] += 1
        if seen[shape] <= _TRIED_OF_A_SHAPE:
            yield record


def _recognises(candidate: Format, record: Any) -> bool:
    try:
        return bool(candidate.recognises(record))
    except (TypeError, AttributeError, LookupError):
        return False
