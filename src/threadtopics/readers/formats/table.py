"""Any table of messages: CSV, a workbook, JSON, Parquet or a data frame."""

from collections.abc import Iterator, Sequence
from functools import partial

import polars as pl

from threadtopics.readers.contract import CHAT
from threadtopics.readers.formats.collected.collectors import in_usual_columns, with_chat
from threadtopics.readers.messages import ByFile, Format, Read
from threadtopics.readers.reading import Reading
from threadtopics.readers.sources import Source
from threadtopics.readers.tables.comment_tables import CommentTables, find_comment_tables
from threadtopics.readers.tables.header import name_key
from threadtopics.readers.tables.names import ROLE_KEYS, room_column
from threadtopics.readers.tables.table_messages import TableMessages

_OWN_COLUMNS = {"topic", "shift_probability", "basis", "text"}
# The apostrophe that our own CSV files put before text that a spreadsheet would calculate.
_FORMULA_GUARD = r"^'([\t\r]|\s*[=+\-@＝＋－＠])"


def settle(sources: Sequence[Source], reading: Reading) -> Read:
    comments = None
    if reading.final and _may_keep_posts_apart(sources, reading):
        ahead = reading.ahead()
        ahead.parent_columns = reading.parent_columns
        comments = find_comment_tables((ahead.table_name, b) for b in _batches(sources, ahead))
    return partial(_read, comments)


def _read(
    comments: CommentTables | None, sources: Sequence[Source], reading: Reading
) -> Iterator[pl.DataFrame]:
    for batch in _batches(sources, reading):
        yield comments.link(batch, reading) if comments else batch


def as_chat(batch: pl.DataFrame) -> pl.DataFrame:
    """Each room of a community is one chat. No link is inferred between the table's threads."""
    room = room_column([name for name, dtype in batch.schema.items() if not dtype.is_nested()])
    names = (pl.col(name) for name in ("community", room, "thread_id") if name and name in batch)
    parts = (name.cast(pl.String).fill_null("") for name in names)
    return batch.with_columns(pl.concat_str(pl.lit(""), *parts, separator="\x1f").alias(CHAT))


def _may_keep_posts_apart(sources: Sequence[Source], reading: Reading) -> bool:
    """A look at the columns, which spares most inputs a second pass."""
    if any(source.container == "xlsx" for source in sources):
        return True
    if len(sources) == 1:
        return False
    headers = {frozenset().union(*source.sample_rows(reading)) for source in sources}
    keys = {name_key(name) for header in headers for name in header}
    return len(headers) > 1 and not keys.isdisjoint(ROLE_KEYS["thread_id"])


def _batches(sources: Sequence[Source], reading: Reading) -> Iterator[pl.DataFrame]:
    for source in sources:
        for batch in TableMessages(source, reading, partial(_adapt, source, reading)):
            yield batch if _OWN_COLUMNS.issubset(batch.columns) else with_chat(batch, source.name)


def _adapt(source: Source, reading: Reading, table: pl.DataFrame) -> pl.DataFrame:
    if not _OWN_COLUMNS.issubset(table.columns):
        return in_usual_columns(table, reading)
    if source.container != "csv":
        return table
    return table.with_columns(pl.col(pl.String).str.replace(_FORMULA_GUARD, "${1}"))


FORMAT = Format("table", ByFile(settle), in_tables=True, takes_column_names=True)
