"""Sort a run's messages into groups, by a column or by period."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from datetime import datetime

import numpy as np
import polars as pl

from threadtopics.analysis.columns import DEPTH, as_text, columns_in, find_column, scan_values
from threadtopics.analysis.shares.periods import PERIODS, choose_period, period_names, usual_span
from threadtopics.analysis.shares.weighting import array_of
from threadtopics.errors import SettingError, option
from threadtopics.store.messages import LABEL_SCHEMA
from threadtopics.store.stored_run import StoredRun

MISSING, OTHER, STRAY_DATES = "(missing)", "(other)", "(stray dates)"
MAX_GROUPS = 30
# Replies this deep or deeper are counted together.
DEEPEST = 8
DEPTHS = [*map(str, range(DEEPEST)), f"{DEEPEST}+"]
_MOST_PERIODS = 10_000
_RANGES = 5
# In these columns, letter case tells values apart.
_ID_COLUMNS = ("author", "parent_id", "inferred_parent_id", "thread_id")
# Digits in these columns, or as many digits as this anywhere, are names and not amounts.
_NAME_COLUMNS = (*_ID_COLUMNS, "source", "community", "topic", "input_topic")
_LEAST_ID = 1e9


@dataclass(frozen=True)
class Grouping:
    names: list[str]
    # The place in `names` of each message.
    codes: np.ndarray
    # The row of each code. A list column puts a message in several groups.
    rows: np.ndarray | slice = field(default_factory=lambda: slice(None))
    # For periods: which kind, and when each group starts.
    period: str | None = None
    starts: list[datetime | None] | None = None
    # For two columns at once: each group's name in the first, and in the second.
    sides: tuple[list[str], list[str]] | None = None

    def recoded(self, places: np.ndarray, names: list[str]) -> "Grouping":
        """With each group moved to one of `places` in `names`."""
        if isinstance(self.rows, slice):
            return replace(self, names=names, codes=places[self.codes])
        return _of_items(names, places[self.codes], self.rows)


def one_group(run: StoredRun) -> Grouping:
    return Grouping(["all"], np.zeros(run.manifest.ledger["messages"], np.int8))


def group_by(run: StoredRun, by: str | Sequence[str], max_groups: int = MAX_GROUPS) -> Grouping:
    """`by` is a column in any letter case, `depth`, or a period such as `year`; or two of them."""
    wanted = [find_grouping(run, each) for each in ([by] if isinstance(by, str) else by)]
    if len(set(wanted)) != len(wanted) or len(wanted) not in (1, 2):
        raise SettingError(f"Give {option('by')} one column, or two different ones.")
    name = wanted[0]
    if wanted[1:]:
        return _crossed(*(group_by(run, each, max_groups) for each in wanted))
    if name not in columns_in(run):
        if name == DEPTH:
            depth = scan_values(run, DEPTH)[0].collect().to_series().to_numpy()
            return Grouping(DEPTHS, np.minimum(depth, DEEPEST))
        return group_by_period(run, name)
    if max_groups < 1:
        raise SettingError(f"Allow 1 or more groups, not {max_groups}.")
    values, dtype = scan_values(run, name)
    if isinstance(dtype, pl.Datetime | pl.Date):
        return _periods(run, values, None, f"The column '{name}' is empty; choose another.")
    if isinstance(dtype, pl.List):
        return _list_items(values, max_groups)
    column = _Column(values, dtype)
    counts = column.counts
    if counts.is_empty():
        raise SettingError(f"The column '{name}' is empty; choose another.")
    amounts = counts["value"].cast(pl.Float64, strict=False)
    if not are_amounts(name, amounts):
        return _commonest(column, max_groups, keep_case=name in _ID_COLUMNS)
    if counts.height <= max_groups:
        return column.grouped(pl.col("value"), counts["value"].gather(amounts.arg_sort()).to_list())
    return _ranges(values.select(value=as_text(pl.col("value"), dtype)))


def group_by_period(run: StoredRun, period: str | None = None) -> Grouping:
    """Calendar periods in UTC. Without `period`, one that suits the span and the threads."""
    if period is not None and (period := period.strip().lower()) not in PERIODS:
        raise SettingError(f"There is no period '{period}'; choose from {', '.join(PERIODS)}.")
    no_dates = f"The messages have no dates; name that column with {option('time')} when fitting."
    messages = run.scan_messages()
    if not isinstance(messages.collect_schema().get("created_at"), pl.Datetime):
        raise SettingError(no_dates)
    return _periods(run, messages.select(value="created_at"), period, no_dates)


def find_grouping(run: StoredRun, by: str) -> str:
    """The input's column that the user means, or else one of the model's, or a period."""
    return find_column(by, columns_in(run), "column to group by", [*LABEL_SCHEMA, *PERIODS, DEPTH])


def are_amounts(column: str, values: pl.Series) -> bool:
    """From a column's filled cells as numbers, with null for any that is none."""
    if values.fill_nan(None).has_nulls() or column in _NAME_COLUMNS:
        return False
    return not (values.abs() >= _LEAST_ID).all()


def _crossed(first: Grouping, second: Grouping) -> Grouping:
    """A group for each pair that occurs."""
    rows: np.ndarray | slice = slice(None)
    one, other = first.codes, second.codes
    if not (isinstance(first.rows, slice) and isinstance(second.rows, slice)):
        left, right = (
            pl.DataFrame({"code": each.codes}).with_columns(
                row=pl.int_range(pl.len())
                if isinstance(each.rows, slice)
                else each.rows.astype(int)
            )
            for each in (first, second)
        )
        joined = left.join(right, on="row", maintain_order="left_right")
        one, rows, other = (column.to_numpy() for column in joined)
    pairs, codes = np.unique(one * np.int64(len(second.names)) + other, return_inverse=True)
    sides = (
        [first.names[place] for place in pairs // len(second.names)],
        [second.names[place] for place in pairs % len(second.names)],
    )
    names = [" × ".join(pair) for pair in zip(*sides, strict=True)]
    return Grouping(names, codes.astype(np.int32), rows, sides=sides)


class _Column:
    """A column of `scan_values` as text. Each distinct cell is tidied once, however common."""

    def __init__(self, values: pl.LazyFrame, dtype: pl.DataType) -> None:
        text, cell = as_text(pl.col("value"), dtype), pl.col("value")
        early, late = (cell, text) if dtype == pl.String else (text, cell)
        self._cells = values.select(value=early)
        distinct = self._cells.drop_nulls().group_by("value").len().collect(engine="streaming")
        self._distinct = distinct.with_columns(cell=cell, value=late)
        self.counts = self._distinct.drop_nulls("value").group_by("value").agg(pl.sum("len"))

    def grouped(self, key: pl.Expr, names: list[str]) -> Grouping:
        """By which of `names` is the `key` of each `value`."""
        places = self._distinct.select("cell", place=_place_in(key, names))
        cells, place = places.filter(pl.col("place") != len(names))
        codes = array_of(self._cells.select(_place_in(pl.col("value"), cells.to_list())))
        ends = np.arange(len(names), len(names) + 2, dtype=np.int32)
        return Grouping([*names, OTHER, MISSING], np.append(place, ends)[codes])


def _place_in(text: pl.Expr, names: list[str]) -> pl.Expr:
    """Other text follows the names, and null follows that."""
    place = text.cast(pl.Enum(names), strict=False).to_physical().cast(pl.Int32)
    return place.fill_null(text.is_null().cast(pl.Int32) + len(names))


def _commonest(column: _Column, max_groups: int, *, keep_case: bool = False) -> Grouping:
    """Spellings that differ in letter case are one group, which takes the commonest as its name."""
    key = pl.col("value") if keep_case else pl.col("value").str.to_lowercase()
    top = (
        column.counts.filter(~key.is_in([OTHER, MISSING]))
        .sort("len", "value", descending=[True, False])
        .group_by(key=key)
        .agg(pl.first("value"), pl.sum("len"))
        .sort("len", "value", descending=[True, False])
        .head(max_groups)
    )
    grouping = column.grouped(key, top["key"].to_list())
    return replace(grouping, names=[*top["value"], OTHER, MISSING])


def _list_items(values: pl.LazyFrame, max_groups: int) -> Grouping:
    dtype = values.collect_schema()["value"].inner  # type: ignore[attr-defined]
    items = values.with_row_index("row").explode("value", empty_as_null=True, keep_nulls=True)
    each, rows = _commonest(_Column(items, dtype), max_groups), array_of(items.select("row"))
    return _of_items(each.names, each.codes, rows)


def _of_items(names: list[str], codes: np.ndarray, rows: np.ndarray) -> Grouping:
    """A message counts once in a group, however many of its items fall there."""
    pairs = pl.Series(rows * np.int64(len(names)) + codes).sort().unique(maintain_order=True)
    rows, codes = (part.astype(np.int32) for part in np.divmod(pairs.to_numpy(), len(names)))
    return Grouping(names, codes, rows)


def _ranges(text: pl.LazyFrame) -> Grouping:
    """Ranges of about equally many messages."""
    amounts = text.select(pl.col("value").cast(pl.Float64)).collect(engine="streaming")
    values = amounts.to_series().to_numpy()
    known = np.sort(values[~np.isnan(values)])
    tops = np.unique(known[(np.arange(1, _RANGES + 1) * known.size - 1) // _RANGES])
    bottoms = known[np.append(0, np.searchsorted(known, tops[:-1], "right"))]
    spelled = _spelled({*bottoms.tolist(), *tops.tolist()})
    names = [
        spelled[top] if bottom == top else f"{spelled[bottom]} to {spelled[top]}"
        for bottom, top in zip(bottoms, tops, strict=True)
    ]
    # NaN sorts last, so it falls in the last group.
    return Grouping([*names, MISSING], np.searchsorted(tops, values).astype(np.int32))


def _spelled(amounts: set[float]) -> dict[float, str]:
    """Whole numbers in full, and the others with enough digits to tell them apart."""
    for digits in (4, 8, 17):
        spelled = {
            amount: np.format_float_positional(amount, digits, fractional=abs(amount) > 1, trim="-")
            for amount in amounts
        }
        if len(set(spelled.values())) == len(amounts):
            break
    return spelled


def _periods(run: StoredRun, values: pl.LazyFrame, period: str | None, if_empty: str) -> Grouping:
    in_utc = pl.col("value").cast(pl.Datetime("us", "UTC")).to_physical()
    times = values.select(in_utc).collect(engine="streaming").to_series().cast(pl.Datetime("us"))
    if times.null_count() == len(times):
        raise SettingError(if_empty)
    span = usual_span(times)
    period = period or choose_period(span, run.manifest.ledger["threads"])
    first, last = span.dt.truncate(PERIODS[period])
    starts = pl.datetime_range(first, last, PERIODS[period], eager=True)
    if len(starts) > _MOST_PERIODS:
        raise SettingError(f"The dates span {len(starts):,} {period}s; choose a longer period.")
    ends = starts.extend_constant(None, 1).fill_null(starts.dt.offset_by(PERIODS[period])[-1])
    places = (
        ends.to_physical().search_sorted(chunk.to_physical().fill_null(0), "right").cast(pl.Int16)
        for chunk in times.get_chunks()
    )
    codes = pl.concat(places).to_numpy().astype(np.int32) - 1
    codes[codes < 0] = len(starts)
    codes[times.is_null().to_numpy()] = len(starts) + 1
    return Grouping(
        [*period_names(starts, period), STRAY_DATES, MISSING],
        codes,
        period=period,
        starts=[*starts.dt.replace_time_zone("UTC"), None, None],
    )
