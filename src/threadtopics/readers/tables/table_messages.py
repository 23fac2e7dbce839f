"""From a table with any column names to the message table."""

from collections.abc import Callable, Collection, Iterator
from dataclasses import dataclass

import polars as pl

from threadtopics.errors import InputError, option
from threadtopics.readers.contract import AUTHOR_ID, BOT, NUMBERED, PRIVATE_COLUMNS, ROW
from threadtopics.readers.dates import DateReader
from threadtopics.readers.reading import Reading
from threadtopics.readers.sources import Source
from threadtopics.readers.tables.cells import as_string, filled, probabilities, token_lists, where
from threadtopics.readers.tables.columns import (
    check_roles,
    find_roles,
    other_texts,
    possible_parents,
)
from threadtopics.readers.tables.header import displaced, given_names, name_key, unnamed
from threadtopics.readers.tables.ids import PLACEHOLDERS, exact_ids
from threadtopics.readers.tables.names import POST_KEYS, ROLE_KEYS, named_columns

_RESERVED = {*ROLE_KEYS.keys() - {"bot", "community", "language"}, *PRIVATE_COLUMNS, BOT, AUTHOR_ID}
# These keep their own column too, so that results can be grouped under the name the user knows.
_COPIED = ("community", "language", "bot")
_TOTALS = (
    r"(?i)^\s*(?:grand )?(?:totals?|totale|totaal|sum|summe|gesamt|合计|总计|合計|итого):?\s*$"
)
_NO_DATE = r"(?i)^\s*(?:|-|na|n/a|#n/a|nat|nan|null|none)\s*$"
_TITLES = ("title", "posttitle", "postsubject")
_YES = ["true", "yes", "y", "t", "1", "1.0"]

Adapt = Callable[[pl.DataFrame], pl.DataFrame]


@dataclass
class TableMessages:
    """Reads one table. `adapt` first rewrites what is peculiar to a platform."""

    source: Source
    reading: Reading
    adapt: Adapt = lambda table: table
    fields: Collection[str] | None = None
    # A platform's own column names are no guess, so they are not reported as one.
    states_names: bool = True

    def _start_afresh(self) -> None:
        self.roles: dict[str, str] = {}
        self.judged: set[str] = set()
        self.dates = DateReader(self.source.name, self.reading, self._dates_ahead)
        self.dates_readable: bool | None = None
        self.has_own_titles: bool | None = None

    def __iter__(self) -> Iterator[pl.DataFrame]:
        options = self.reading.options
        self.reading.table_name = self.source.name
        self._start_afresh()
        header = None
        for batch in self.source.frames(self.reading, self.fields):
            if self.source.container == "xlsx" and header != given_names(batch.columns):
                # A sheet of comments has other columns than the sheet of their posts.
                header = given_names(batch.columns)
                self._start_afresh()
            table = _without_empty_margins(batch)
            if not table.height:
                continue
            table = self.adapt(table)
            found = find_roles(table, options)
            if "id" in found and "parent_id" not in found | self.roles:
                found |= self._parents_elsewhere(table)
            if not self.roles:
                check_roles(found, table, self.source.name, options)
                self._state(found)
            # JSON keys may first appear late, but a role keeps the column it began with.
            self.roles = {
                r: name for r, name in found.items() if name not in self.judged
            } | self.roles
            self.judged |= {column.name for column in table if column.count()}
            table = self._with_one_text(table)
            roles = {role: name for role, name in self.roles.items() if name in table.columns}
            table = self._without_remarks(table, roles)
            self.reading.table_has_parents = "parent_id" in self.roles
            if table.height:
                yield self._messages(table, roles)

    def _parents_elsewhere(self, table: pl.DataFrame) -> dict[str, str]:
        """The messages that a batch answers may all lie in other batches or files."""
        names = [name for name in possible_parents(table) if name in self.reading.parent_columns()]
        return {"parent_id": names[0]} if names else {}

    def _with_one_text(self, table: pl.DataFrame) -> pl.DataFrame:
        if "text" not in self.roles or self.reading.options.text is not None:
            return table
        name = self.roles["text"]
        if name not in table.columns:
            table = table.with_columns(pl.lit(None, pl.String).alias(name))
        for other in other_texts(table, name):
            self.reading.guess(f"{self.source.name}: read {other.name} where {name} is blank.")
            table = table.with_columns(as_string(table[name]).replace("", None).fill_null(other))
        return table

    def _messages(self, table: pl.DataFrame, roles: dict[str, str]) -> pl.DataFrame:
        def place(index: int) -> str:
            return f"{self.source.name}, {self.source.place(table[ROW][index])}"

        given = {role: table[name] for role, name in roles.items()}
        columns = self._links(given, table.height, place)
        if "tokens" in given:
            columns["tokens"] = token_lists(given["tokens"], place)
        if "text" in given:
            columns["text"] = as_string(given["text"]).fill_null("")
        elif "tokens" in given:
            columns["text"] = columns["tokens"].list.join(" ").fill_null("")
        else:
            columns["text"] = pl.repeat("", table.height, eager=True)
        if "text" in given and self.reading.options.text is None:
            columns["text"] = self._titled(table, roles["text"], columns)
        if "leader_probability" in given:
            columns["leader_probability"] = probabilities(given["leader_probability"], place)
        for role in ("author", "source", "community", "language"):
            if role in given:
                columns[role] = filled(as_string(given[role]).str.strip_chars())
        if "bot" in given:
            columns[BOT] = as_string(given["bot"]).str.to_lowercase().is_in(_YES)
        used = {name for role, name in roles.items() if role not in _COPIED or name == role}
        used.discard("bot")
        if name_key(roles.get("thread_id", "")).endswith(POST_KEYS):
            used.discard(roles["thread_id"])
        if "created_at" in given:
            times = self._times(_with_time_of_day(table, given["created_at"]), place)
            if times is None:
                used.discard(roles["created_at"])
            else:
                columns["created_at"] = times
        for name in (name for name in table.columns if name not in used and name != ROW):
            carried = name
            while carried in _RESERVED or carried in columns:
                carried = displaced(carried)
            columns[carried] = table[name]
        return pl.DataFrame(columns)

    def _titled(self, table: pl.DataFrame, name: str, columns: dict[str, pl.Series]) -> pl.Series:
        """A post's title opens its text. A column called `text` is whole, unless it is blank."""
        text = columns["text"]
        titles = [c for c in table if name_key(c.name) in _TITLES and c.dtype == pl.String]
        if not titles or "comment" in name_key(name):
            return text
        title = where(columns["parent_id"].is_null(), filled(titles[0]))
        if self.has_own_titles is None and title.count():
            # A title that repeats is that of the thread, the video or the page.
            self.has_own_titles = title.drop_nulls().n_unique() >= 0.9 * title.count()
        if not self.has_own_titles:
            return text
        has_title = pl.select(pl.lit(text).str.starts_with(pl.lit(title))).to_series()
        lacks_title = text == "" if name_key(name) == "text" else ~has_title
        parts = pl.lit(where(lacks_title, title)), pl.lit(text.replace("", None))
        titled = pl.select(pl.concat_str(parts, separator="\n\n", ignore_nulls=True)).to_series()
        if (titled != text).any():
            self.reading.guess(f"{self.source.name}: {titles[0].name} opens the text of posts.")
        return titled

    def _links(
        self, given: dict[str, pl.Series], height: int, place: Callable[[int], str]
    ) -> dict[str, pl.Series]:
        blank = pl.Series([None], dtype=pl.String).new_from_index(0, height)
        names = ["id", "parent_id", *(["thread_id"] if "thread_id" in given else [])]
        exact = exact_ids([given.get(name, blank) for name in names], place)
        columns = dict(zip(names, exact, strict=True))
        for name in names[1:] if self.reading.final else ():
            if not (column := columns[name]).count():
                continue
            present = set(column.filter(column.is_in(PLACEHOLDERS)).unique())
            if name == "thread_id":
                # A thread may well be numbered 0.
                present.discard("0")
            if present and (absent := present - self.reading.placeholder_ids()):
                columns[name] = column.replace(sorted(absent), None)
                for word in sorted(absent):
                    self.reading.guess(f"{self.source.name}: {name} {word} was taken as blank.")
        ids = columns["id"]
        if ids.null_count():
            first = self.reading.rows_numbered + 1
            numbers = pl.int_range(first, first + height, eager=True).cast(pl.String)
            if "id" in self.roles:
                self.reading.note("rows_without_id", ids.null_count())
                numbers = "row-" + numbers
            columns |= {"id": ids.fill_null(numbers), NUMBERED: ids.is_null()}
        self.reading.rows_numbered += height
        return columns

    def _times(self, values: pl.Series, place: Callable[[int], str]) -> pl.Series | None:
        """None if the column holds no dates after all, and is carried as it is."""
        if not self.reading.final:
            return values
        if self.dates_readable is False:
            return None
        times = self.dates.parse(values)
        failed = times.is_null() & values.is_not_null()
        if failed.any():
            failed &= ~as_string(values).str.contains(_NO_DATE).fill_null(True)
        if self.dates_readable is None and (failed.any() or times.count()):
            self.dates_readable = failed.sum() <= times.count()
        if self.dates_readable is False:
            index = failed.arg_true()[0]
            problem = f"{place(index)}: {str(values[index])[:60]!r} in {values.name} is not a date"
            options = self.reading.options
            if options.time or options.date_format or options.since or options.until:
                raise InputError(
                    f"{problem}; check {option('time')}, or give its pattern with "
                    f"{option('date_format')}."
                )
            self.reading.guess(
                f"{problem}, so the column is only carried; see {option('date_format')}."
            )
            return None
        self.reading.note("unreadable_dates", int(failed.sum()))
        return times

    def _dates_ahead(self) -> Iterator[pl.Series]:
        again = TableMessages(self.source, self.reading.ahead(), self.adapt, self.fields)
        return (batch["created_at"] for batch in again if "created_at" in batch.columns)

    def _without_remarks(self, table: pl.DataFrame, roles: dict[str, str]) -> pl.DataFrame:
        """Drop a row of units or totals, and the header repeated where files were joined."""
        if self.source.container not in ("csv", "xlsx") or not {"id", "text"} <= roles.keys():
            return table
        own_id, text = pl.col(roles["id"]), pl.col(roles["text"])
        no_text = text.is_null() | text.str.contains(_TOTALS)
        reasons = {
            "rows_without_message": no_text & (own_id.is_null() | own_id.str.contains(_TOTALS)),
            "repeated_headers": (own_id.str.strip_chars("\ufeff ") == roles["id"])
            & (text.str.strip_chars("\ufeff ") == roles["text"]),
        }
        for reason, is_remark in reasons.items():
            kept = table.filter(~is_remark.fill_null(False))
            self.reading.drop(reason, table.height - kept.height)
            table = kept
        return table

    def _state(self, roles: dict[str, str]) -> None:
        name, named = self.source.name, named_columns(self.reading.options)
        guessed = [
            f"{column} as {role}"
            for role, column in roles.items()
            if name_key(column) != name_key(role) and role not in (*named, *_COPIED)
        ]
        if guessed and self.states_names:
            self.reading.guess(f"{name}: read {', '.join(guessed)}.")
        if "id" not in roles:
            self.reading.guess(f"{name} has no id column, so its rows were numbered.")


def _without_empty_margins(table: pl.DataFrame) -> pl.DataFrame:
    margins = [
        name
        for position, name in enumerate(table.columns, 1)
        if name == unnamed(position) and not table[name].count()
    ]
    return table.drop(margins) if margins else table


def _with_time_of_day(table: pl.DataFrame, dates: pl.Series) -> pl.Series:
    """Join the columns `date` and `time` where the day and the clock stand apart."""
    clock = next((table[name] for name in table.columns if name_key(name) == "time"), None)
    if name_key(dates.name) != "date" or clock is None or clock.dtype not in (pl.String, pl.Time):
        return dates
    # A workbook gives a bare day the time 00:00:00, and a bare time a day in 1899.
    day = as_string(dates).str.strip_suffix(" 00:00:00")
    clock = clock.cast(pl.String).str.extract(r"^(?:1899-12-3\d )?\s*(\d\d?:\d\d.*)$")
    joined = pl.when(~day.str.contains(":")).then(day + " " + clock)
    return pl.select(pl.coalesce(joined, day).alias(dates.name)).to_series()
