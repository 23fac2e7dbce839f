"""Answer a query over a run's messages: which they are, and how they spread."""

import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property, lru_cache, partial
from io import BytesIO

import numpy as np
import polars as pl

from threadtopics.analysis.columns import find_column, find_name
from threadtopics.analysis.messages.alike import most_alike
from threadtopics.analysis.messages.query import ORDERS, Query
from threadtopics.analysis.messages.search import Search
from threadtopics.analysis.shares.grouping import group_by
from threadtopics.analysis.shares.periods import PERIODS, choose_period, period_spans, usual_span
from threadtopics.analysis.threads.patterns import OUTCOMES
from threadtopics.analysis.threads.table import thread_table
from threadtopics.errors import SettingError, option
from threadtopics.offsets import spans
from threadtopics.readers import where
from threadtopics.readers.filters import date_range
from threadtopics.store.messages import ROW_GROUP_ROWS
from threadtopics.store.stored_run import StoredRun

# No column of a user's can have this name, as readers trim theirs.
ROW = " row"
_MOST_BYTES_HELD = 500_000_000
_BARS = 90
# A filter that stays apart sees only the rows that passed those before it.
_FILTERS_IN_TURN = pl.QueryOptFlags(predicate_pushdown=False)


@dataclass(frozen=True)
class Matches:
    # ROW, `topic`, `time` and `rank`, by which they are ordered.
    table: pl.DataFrame
    # The first and last time of the timeline, if the run has dates.
    span: pl.Series | None

    @property
    def total(self) -> int:
        return self.table.height

    def rows(self, offset: int = 0, n: int | None = None) -> np.ndarray:
        ranked = self.table.lazy().select(ROW, "rank").sort("rank", ROW, nulls_last=True)
        length = self.total if n is None else min(n, self.total)
        return ranked.slice(min(offset, self.total), length).collect()[ROW].to_numpy()

    def by_topic(self) -> pl.DataFrame:
        counts = self.table["topic"].value_counts(name="messages").cast({"messages": pl.Int64})
        return counts.sort("messages", "topic", descending=[True, False], nulls_last=True)

    def over_time(self) -> pl.DataFrame:
        """Messages without a date, or with a stray one, are in no period."""
        if self.span is None:
            texts = dict.fromkeys(("period", "since", "until"), pl.String)
            return pl.DataFrame(schema={**texts, "messages": pl.Int64})
        period = choose_period(self.span, most=_BARS)
        first, last = self.span.dt.truncate(PERIODS[period])
        starts = pl.datetime_range(first, last, PERIODS[period], eager=True)
        edges = pl.concat([starts, starts.tail(1).dt.offset_by(PERIODS[period])]).to_physical()
        times = self.table["time"].drop_nulls().sort().to_physical()
        counts = np.diff(np.searchsorted(times, edges))
        return period_spans(starts, period).with_columns(messages=counts)


class Finder:
    """With `hold`, it keeps the messages in memory, if they fit, to answer many queries fast."""

    def __init__(self, run: StoredRun, *, hold: bool = False) -> None:
        self.run, self._scan = run, run.scan_messages()
        self.schema = self._scan.collect_schema()
        self._held = self._scan.collect() if hold and self._size() < _MOST_BYTES_HELD else None
        self._table = (self._scan if self._held is None else self._held.lazy()).with_row_index(ROW)
        self.is_dated = isinstance(self.schema.get("created_at"), pl.Datetime)
        self.time = pl.col("created_at") if self.is_dated else pl.repeat(None, pl.len())
        self.time = self.time.cast(pl.Datetime("us", "UTC")).alias("time")
        self._grouping = lru_cache(2)(partial(group_by, run))
        self._alike = lru_cache(8)(partial(most_alike, run))

    def find(self, query: Query) -> Matches:
        start, end = date_range(query.since, query.until)
        if (start or end) and not self.is_dated:
            raise SettingError(
                f"The messages have no dates, so leave out {option('since')} and {option('until')}."
            )
        table = self._table
        for test in (
            *([self.time >= start] if start else []),
            *([self.time <= end] if end else []),
            *self._label_tests(query),
            *self._value_tests(query.where),
            *Search(query.search).tests(pl.col("text")),
        ):
            table = table.filter(test)
        matches = table.select(ROW, "topic", self.time, rank=self._rank(query.order)).collect(
            engine="streaming", optimizations=_FILTERS_IN_TURN
        )
        for kept in self._masks(query):
            matches = matches.filter(kept[matches[ROW].to_numpy()])
        if query.like is not None:
            rows = self._alike(self.row_of(query.like))
            alike = pl.DataFrame({ROW: rows}, {ROW: matches.schema[ROW]})
            matches = matches.drop("rank").join(alike.with_row_index("rank"), on=ROW)
        span = self._usual_span
        if span is not None and (start or end):
            dates = matches["time"].drop_nulls()
            inside = dates.is_between(span[0], span[1]).all()
            span = span.clip(start, end) if inside else usual_span(dates)
        return Matches(matches, span)

    def take(self, rows: np.ndarray, columns: Sequence[pl.Expr] = (pl.all(),)) -> pl.DataFrame:
        """These rows of the messages, in this order."""
        if self._held is not None:
            return self._held[rows].select(columns)
        rising = np.unique(rows)
        parts = [self._scan.clear()]
        for part in np.split(rising, np.flatnonzero(np.diff(rising // ROW_GROUP_ROWS)) + 1):
            if part.size:
                stretch = self._scan.slice(int(part[0]), int(part[-1] - part[0]) + 1)
                is_wanted = pl.col(ROW).is_in(pl.Series(part - part[0]).implode())
                parts.append(stretch.with_row_index(ROW).filter(is_wanted).drop(ROW))
        # Parts are read one after the other, so that memory holds one.
        taken = pl.concat(_compact(part.select(columns)) for part in parts)
        return taken[np.searchsorted(rising, rows)]

    def batches(self, rows: np.ndarray) -> Iterator[pl.DataFrame]:
        """`take` in parts. There is always at least one."""
        size = ROW_GROUP_ROWS if (np.diff(rows.astype(np.int64)) > 0).all() else 10 * ROW_GROUP_ROWS
        for part in spans(rows.size, size):
            yield self.take(rows[part])

    def row_of(self, message_id: str) -> int:
        rows = self._table.filter(pl.col("id") == message_id).select(ROW).head(1).collect()
        if rows.is_empty():
            raise SettingError(f"No message has the id {message_id!r}; take one from the run.")
        return int(rows.item())

    def parents_of(self, rows: np.ndarray) -> pl.Series:
        return self._parent_rows.gather(rows)

    def groups(self, by: str) -> list[tuple[str, int]]:
        """The name and size of each group that has messages."""
        grouping = self._grouping(by)
        sizes = np.bincount(grouping.codes).tolist()
        return [(name, size) for name, size in zip(grouping.names, sizes, strict=False) if size]

    @cached_property
    def _parent_rows(self) -> pl.Series:
        return self.run.scan_structure().select("parent_row").collect().to_series()

    def _size(self) -> float:
        """In memory, as estimated from a few stretches."""
        n_rows = self.run.manifest.ledger["messages"]
        sample = pl.concat(self._scan.slice(n_rows * part // 4, 500) for part in range(4)).collect()
        return (sample.estimated_size() / sample.height + 16 * sample.width) * n_rows

    @cached_property
    def _usual_span(self) -> pl.Series | None:
        times = self._table.select(self.time).collect().to_series()
        return usual_span(times) if times.null_count() < len(times) else None

    def _label_tests(self, query: Query) -> Iterator[pl.Expr]:
        for topic in (*query.topic, query.parent_topic):
            if topic is not None:
                self.run.topic_map.check(topic)
        for theme in (*query.theme, query.parent_theme):
            if theme is not None:
                self.run.topic_map.check_theme(theme)
        if query.topic:
            yield pl.col("topic").is_in(query.topic)
        if query.theme:
            yield pl.col("theme").is_in(query.theme)
        if query.role:
            from threadtopics.discourse.roles.classifier import ROLES

            yield pl.col("role").is_in([find_name(role, ROLES, "role") for role in query.role])
        least, most = query.min_probability, query.max_probability
        for name, bound in (("min_probability", least), ("max_probability", most)):
            if bound is not None and not 0 <= bound <= 1:
                raise SettingError(f"Give {option(name)} a number from 0 to 1, not {bound}.")
        if least is not None or most is not None:
            yield pl.col("probability").is_between(least or 0, 1 if most is None else most)

    def _value_tests(self, conditions: tuple[str, ...]) -> Iterator[pl.Expr]:
        names = self.schema.names()
        for wanted, values in where.values_by_column(conditions).items():
            name = where.matching_column(wanted, names)
            with suppress(SettingError):  # The run may have it under its role: subreddit, say.
                name = name or find_column(wanted, names, "column")
            if name is None:
                raise where.no_such_column("The run", wanted, names)
            # By place, since a name could be read as a pattern. The rows' numbers come first.
            cell, dtype = pl.nth(names.index(name) + 1), self.schema[name]
            if dtype.is_nested() or dtype.is_float():
                yield where.has_value(cell, dtype, values)
                continue
            # Comparing is slow, and most columns repeat a few values.
            met = self._table.select(cell.alias("value")).unique().collect(engine="streaming")
            met = met.filter(where.has_value(pl.col("value"), dtype, values))
            yield cell.is_in(met["value"].implode(), nulls_equal=True)

    def _masks(self, query: Query) -> Iterator[np.ndarray]:
        """By row, for the parts of a query that the table of messages cannot answer."""
        tests = [pl.col("topic") != pl.col("parent_topic")] if query.turns else []
        if query.parent_topic is not None:
            tests.append(pl.col("parent_topic") == query.parent_topic)
        if query.parent_theme is not None:
            tests.append(
                pl.col("parent_topic").is_in(self.run.topic_map.themes[query.parent_theme])
            )
        if query.depth is not None:
            if not re.fullmatch(r"[0-9]{1,9}\+?", query.depth):
                raise SettingError(f"Write {option('depth')} like 0, 1 or 8+, not {query.depth!r}.")
            depth, least = pl.col("depth"), int(query.depth.rstrip("+"))
            tests.append(depth >= least if query.depth.endswith("+") else depth == least)
        if tests:
            passed = self.run.scan_structure().select(pl.all_horizontal(tests).fill_null(False))
            yield passed.collect(engine="streaming").to_series().to_numpy()
        if query.outcome is not None:
            happened = OUTCOMES[find_name(query.outcome, list(OUTCOMES), "outcome")]
            threads = thread_table(self.run.by_theme() if query.theme else self.run)
            yield self._mask(threads.filter(happened)["row"].to_numpy())
        if (query.by is None) != (query.group is None):
            raise SettingError(
                f"Give {option('by')} a column and {option('group')} one of its groups."
            )
        if query.by is not None and query.group is not None:
            grouping = self._grouping(query.by)
            # The report cuts long names.
            cut = query.group.removesuffix("…")
            meant = (name for name in grouping.names if cut != query.group and name.startswith(cut))
            name = find_name(next(meant, query.group), grouping.names, "group")
            code = grouping.names.index(name)
            is_member, rows = grouping.codes == code, grouping.rows
            yield is_member if isinstance(rows, slice) else self._mask(rows[is_member])

    def _mask(self, rows: np.ndarray) -> np.ndarray:
        mask = np.zeros(self.run.manifest.ledger["messages"], bool)
        mask[rows] = True
        return mask

    def _rank(self, order: str) -> pl.Expr:
        time, probability = self.time.to_physical(), pl.col("probability")
        ranks = (pl.col(ROW), pl.col("id").hash(), -time, time, -probability, probability)
        return ranks[ORDERS.index(find_name(order, ORDERS, "order"))]


def _compact(part: pl.LazyFrame) -> pl.DataFrame:
    """A string that was picked out keeps its whole buffer alive, until it is copied."""
    return pl.DataFrame.deserialize(BytesIO(part.collect().serialize()))
