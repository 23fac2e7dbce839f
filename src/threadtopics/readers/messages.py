"""What a platform's reader makes of a record, and how those become batches."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import chain
from pathlib import PurePath
from typing import Any

import msgspec
import polars as pl

from threadtopics.readers.checks.limits import MEGABYTE
from threadtopics.readers.contract import AUTHOR_ID, BATCH_ROWS, BOT, CHAT, EXCLUDED, RANK, Record
from threadtopics.readers.files.content import File
from threadtopics.readers.json.flatten import columns_of, text_column, text_lists
from threadtopics.readers.reading import Reading
from threadtopics.readers.sources import Source

EMBEDDED = -1
_BATCH_CHARACTERS = 32 * MEGABYTE
_TEXT_FIELDS = ("id", "parent_id", "text", "thread_id", "created_at", "author", "source")
_OPTIONAL_FIELDS = {
    "community": ("community", pl.String),
    "language": ("language", pl.String),
    "author_id": (AUTHOR_ID, pl.String),
    "chat": (CHAT, pl.String),
    "is_repost": ("is_repost", pl.Boolean),
    "is_bot": (BOT, pl.Boolean),
    "rank": (RANK, pl.Int64),
    "is_private": (EXCLUDED, pl.Boolean),
}


class Message(msgspec.Struct, kw_only=True):
    """Ids may be numbers, and `created_at` is as the platform wrote it."""

    id: Any
    text: str | None
    parent_id: Any = None
    thread_id: Any = None
    created_at: Any = None
    author: Any = None
    author_id: Any = None
    # Left out, it is the platform.
    source: str | None = None
    community: Any = None
    language: Any = None
    hashtags: list[Any] | None = None
    chat: Any = None
    is_repost: bool | None = None
    is_bot: bool | None = None
    is_private: bool | None = None
    rank: int | None = None
    # A kind of message that the ledger counts.
    note: str | None = None
    carried: dict[str, Any] | None = None


@dataclass(frozen=True)
class Skipped:
    """A sound record that is no message."""

    reason: str


Parsed = Iterable[Message | Skipped]
Read = Callable[[Sequence[Source], Reading], Iterator[pl.DataFrame]]


@dataclass(frozen=True)
class ByFile:
    """A `Read` that workers can share. Shown all sources, `settle` gives one for any of them."""

    settle: Callable[[Sequence[Source], Reading], Read]

    def __call__(self, sources: Sequence[Source], reading: Reading) -> Iterator[pl.DataFrame]:
        return self.settle(sources, reading)(sources, reading)


@dataclass(frozen=True)
class Format:
    name: str
    read: Read
    # Whether a record is of this format. It is shown rows of tables only if `in_tables`.
    recognises: Callable[[Record], object] = lambda record: False
    in_tables: bool = False
    # Whether a text file that is neither JSON, mail nor a table is of this format, by its start.
    recognises_text: Callable[[str], object] | None = None
    # Whether a plain table with these first rows belongs with this format's files beside it.
    adopts: Callable[[list[Record]], bool] | None = None
    # For an export that is a folder: the files to read in it, or none if it is something else.
    picks: Callable[[Sequence[File]], list[File]] | None = None
    # That folder, given a file that was picked. Its other files are never opened.
    export_folder: Callable[[PurePath], PurePath] = lambda path: path.parent
    # Whether --text and its kin apply.
    takes_column_names: bool = False
    # Whether a reply is always in its parent's community.
    communities_apart: bool = False
    # The offset from UTC of times that state no zone.
    zone_hours: int = 0


def parse_records(source: Source, reading: Reading, parse: Callable[[Record], Parsed]) -> Parsed:
    """Parsers index records freely. One that is not shaped as they expect is damaged."""
    seen = 0
    for records, lines in source.records(reading):
        for record, line in zip(records, lines, strict=True):
            for item in guarded(parse, record):
                seen += 1
                if item:
                    yield item
                else:
                    place = f"{source.place(line)} (not shaped like its format)"
                    reading.damaged(source.name, place, seen, stage="shape")
    reading.check_damage(source.name, seen, stage="shape")


def parse_all(
    sources: Iterable[Source], reading: Reading, parse: Callable[[Record], Parsed]
) -> Parsed:
    return chain.from_iterable(parse_records(source, reading, parse) for source in sources)


def look_ahead(
    sources: Iterable[Source], reading: Reading, find: Callable[[Record], Iterable[Any]]
) -> Iterator[Any]:
    """A first pass for what a record alone does not say. Damage is left to the second."""
    for source in sources:
        for records, _ in source.records(reading.ahead()):
            yield from (found for r in records for found in guarded(find, r) if found is not None)


def guarded(parse: Callable[[Any], Iterable[Any]], record: Any) -> Iterator[Any]:
    """Yield what `parse` does, with None for damage. Nested calls confine damage to one part."""
    try:
        for item in parse(record):
            is_broken = isinstance(item, Message) and (
                type(item.id) not in (str, int) or item.id == "" or type(item.text or "") is not str
            )
            yield None if is_broken else item
    except (LookupError, TypeError, AttributeError, ValueError, ArithmeticError, RecursionError):
        yield None


def each(parse: Callable[[Any], Iterable[Any]], parts: Iterable[Any] | None) -> Iterator[Any]:
    """Parse the parts of a page or a chat, so that one damaged part costs only itself."""
    return chain.from_iterable(guarded(parse, part) for part in parts or ())


def record_reader(platform: str, parse: Callable[[Record], Parsed]) -> Read:
    """The reader of a format whose records can each be understood alone."""

    def read(sources: Sequence[Source], reading: Reading) -> Iterator[pl.DataFrame]:
        return batches(parse_all(sources, reading, parse), platform, reading)

    return ByFile(lambda sources, reading: read)


def server_reader(
    platform: str,
    find_server: Callable[[list[Record]], str | None],
    parse: Callable[[str | None, Record], Parsed],
) -> Read:
    """Where ids are local to the server that was asked, files from two servers are kept apart."""

    def read(sources: Sequence[Source], reading: Reading) -> Iterator[pl.DataFrame]:
        servers = [find_server(source.sample(reading)) for source in sources]
        apart = len(set(servers) - {None}) > 1
        names = (f"{platform}/{server}" if apart and server else None for server in servers)
        parsed = (
            parse_records(source, reading, partial(parse, name))
            for source, name in zip(sources, names, strict=True)
        )
        return batches(chain.from_iterable(parsed), platform, reading)

    return read


def batches(parsed: Parsed, platform: str, reading: Reading) -> Iterator[pl.DataFrame]:
    held: list[Message] = []
    characters = 0
    for item in parsed:
        if isinstance(item, Skipped):
            reading.drop(item.reason)
            continue
        _count(item, reading)
        held.append(item)
        characters += len(item.text or "")
        if len(held) == BATCH_ROWS or characters > _BATCH_CHARACTERS:
            yield _batch(held, platform)
            held, characters = [], 0
    if held:
        yield _batch(held, platform)


def dig(value: Any, *keys: str) -> Any:
    """The value under a path of keys, or None where the path ends early."""
    for key in keys:
        value = value.get(key) if isinstance(value, dict) else None
    return value


def _count(message: Message, reading: Reading) -> None:
    if message.is_private:
        reading.log.dropped["private_posts"] += 1
    elif message.rank == EMBEDDED:
        reading.note("embedded_posts")
    else:
        reading.note("reposts", bool(message.is_repost))
        reading.note("bot_posts", bool(message.is_bot))
        reading.note(message.note or "", bool(message.note))


def _batch(messages: list[Message], platform: str) -> pl.DataFrame:
    def values(field: str) -> list[Any]:
        return [getattr(message, field) for message in messages]

    columns = [text_column(field, values(field)) for field in _TEXT_FIELDS]
    for field, (name, dtype) in _OPTIONAL_FIELDS.items():
        found = values(field)
        columns.append(
            text_column(name, found) if dtype == pl.String else pl.Series(name, found, dtype)
        )
    if any(tags := values("hashtags")):
        columns.append(text_lists("hashtags", [found or None for found in tags]))
    if any(carried := values("carried")):
        taken = {column.name for column in columns} | {"tokens", "leader_probability"}
        extra = columns_of([fields or {} for fields in carried], platform)
        columns += [c for c in extra if c.name not in taken and not c.name.startswith("_")]
    batch = pl.DataFrame(columns).with_columns(
        pl.col("text").fill_null(""),
        pl.col("source").fill_null(platform),
        pl.col("parent_id", "thread_id", "author", "created_at").replace("", None),
        pl.col(EXCLUDED).fill_null(False),
    )
    unused = [c.name for c in batch if not c.count() and c.name != "parent_id"]
    batch = batch.drop(unused if batch[EXCLUDED].any() else [*unused, EXCLUDED])
    return batch.with_columns(
        pl.col(f"^{RANK}$").fill_null(0), pl.col("^is_repost$").fill_null(False)
    )
