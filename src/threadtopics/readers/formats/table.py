"""Any table of messages: CSV, a workbook, JSON, Parquet or a data frame."""

from collections.abc import Iterator, Sequence
from functools import partial

import polars as pl

from threadtopics.readers.files import File
from threadtopics.readers.formats.collectors import in_usual_columns, with_chat
from threadtopics.readers.inputs import RUN_MARK
from threadtopics.readers.messages import Format
from threadtopics.readers.reading import Reading
from threadtopics.readers.sources import Source
from threadtopics.readers.table_messages import TableMessages

_OWN_COLUMNS = {"topic", "shift_probability", "basis", "text"}
# The apostrophe that our own CSV files put before text that a spreadsheet would calculate.
_FORMULA_GUARD = r"^'([\t\r]|\s*[=+\-@＝＋－＠])"


def read(sources: Sequence[Source], reading: Reading) -> Iterator[pl.DataFrame]:
    for source in sources:
        for batch in TableMessages(source, reading, partial(_adapt, source, reading)):
            yield batch if _OWN_COLUMNS.issubset(batch.columns) else with_chat(batch, source.name)


def _adapt(source: Source, reading: Reading, table: pl.DataFrame) -> pl.DataFrame:
    if not _OWN_COLUMNS.issubset(table.columns):
        return in_usual_columns(table, reading)
    if source.container != "csv":
        return table
    return table.with_columns(pl.col(pl.String).str.replace(_FORMULA_GUARD, "${1}"))


def _run_folder(files: Sequence[File]) -> list[File]:
    """Of a folder that threadtopics wrote, only the exact table of messages."""
    runs = {file.path.parent for file in files if file.path.name == RUN_MARK}
    return [f for f in files if f.path.name == "messages.parquet" and f.path.parent in runs]


FORMAT = Format("table", read, picks=_run_folder, in_tables=True, takes_column_names=True)
