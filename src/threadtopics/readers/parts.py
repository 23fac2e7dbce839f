"""Some files of one format, which a worker can read while others read the rest."""

from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from typing import Generic, NoReturn, TypeVar

import polars as pl

from threadtopics.errors import InputError, ThreadtopicsError
from threadtopics.readers.checks import limits
from threadtopics.readers.checks.names_met import NamesMet
from threadtopics.readers.contract import CHAT, NUMBERED, ReadLog, ReadOptions
from threadtopics.readers.dates import DateReader
from threadtopics.readers.files.content import File
from threadtopics.readers.filters import Filters
from threadtopics.readers.formats import table
from threadtopics.readers.messages import Format
from threadtopics.readers.reading import Reading
from threadtopics.readers.sources import Source

Kept = TypeVar("Kept")


@dataclass
class Shapes:
    """What the sources of a format hold, which is judged once all of them are read."""

    columns: dict[str, dict[str, None]] = field(default_factory=lambda: defaultdict(dict))
    has_parents: dict[str, bool] = field(default_factory=dict)
    names_parents: bool = False

    def add(self, later: "Shapes") -> None:
        for name, columns in later.columns.items():
            self.columns[name] |= columns
        self.has_parents |= later.has_parents
        self.names_parents |= later.names_parents


@dataclass(frozen=True)
class Outcome(Generic[Kept]):
    """What was kept of each batch of a part that was read alone, and what reading it met."""

    kept: list[Kept]
    reading: Reading
    filters: Filters
    shapes: Shapes
    names: pl.DataFrame


@dataclass(frozen=True)
class Part:
    format: Format
    sources: list[Source]
    options: ReadOptions
    # These two describe all the sources of the format.
    name: str
    has_header: bool

    @property
    def files(self) -> list[File]:
        return [source.file for source in self.sources if source.file]

    def read(
        self, reading: Reading, filters: Filters, shapes: Shapes, dates: DateReader
    ) -> Iterator[pl.DataFrame]:
        found, is_table = self.format, self.format.name == table.FORMAT.name
        for batch in found.read(self.sources, reading):
            if batch.schema.get("created_at") == pl.String:
                times = dates.parse(batch["created_at"])
                unread = times.null_count() - batch["created_at"].null_count()
                reading.note("unreadable_dates", unread)
                batch = batch.with_columns(created_at=times)
            # A platform's files all have the same fields, but each table has its own columns.
            current = reading.table_name if found.takes_column_names else self.name
            shapes.columns[current] |= dict.fromkeys(batch.columns)
            if self.has_header and found.takes_column_names:
                filters.check(shapes.columns[current], current)
            shapes.names_parents |= batch["parent_id"].count() > 0
            if self.options.chat and found.takes_column_names and CHAT not in batch.columns:
                batch = table.as_chat(batch)
            batch = filters.apply(batch, reading, found.communities_apart)
            _check_cells(batch, current)
            if is_table:
                has_parents = reading.table_has_parents or batch["parent_id"].count() > 0
                shapes.has_parents[current] = has_parents
            if batch.height:
                reading.log.batch_tables.append(current if is_table else "")
                yield batch

    def read_alone(self, keep: Callable[[pl.DataFrame], Kept]) -> Outcome[Kept] | None:
        """None if that takes knowledge of other parts, or fails.

        The part is then read in its turn, so an error is the one that a single pass would give.
        """
        names, kept = NamesMet(self.options.text, self.options.author), []
        reading = Reading(self.options, ReadLog(names=names), is_quiet=True)
        reading.placeholder_ids = reading.parent_columns = _needs_the_rest
        dates = DateReader(self.name, reading, _needs_the_rest, self.format.zone_hours)
        filters, shapes = Filters(self.options), Shapes()
        try:
            for batch in self.read(reading, filters, shapes, dates):
                # Row numbers, and a platform's order of day and month, go on from file to file.
                if NUMBERED in batch.columns or dates.day_first is not None:
                    return None
                kept.append(keep(batch))
        except ThreadtopicsError:
            return None
        return Outcome(kept, reading, filters, shapes, names.table())


def _needs_the_rest() -> NoReturn:
    raise InputError("This part cannot be read without the others.")


def _check_cells(batch: pl.DataFrame, name: str) -> None:
    if batch.estimated_size() <= limits.CELL_BYTES:
        return
    for column in batch.select(pl.col(pl.String)):
        too_long = column.alias("").str.len_bytes() > limits.CELL_BYTES
        if too_long.any():
            raise InputError(
                f"{name} has over {limits.CELL_SIZE} in the {column.name} of the message "
                f"{batch['id'].filter(too_long)[0][:60]}; shorten or remove it."
            )
