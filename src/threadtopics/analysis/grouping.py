"""Sort a run's messages into groups, by a column or by period."""

from dataclasses import dataclass, field, replace
from datetime import datetime
from difflib import get_close_matches

import numpy as np
import polars as pl

from threadtopics.analysis.periods import PERIODS, choose_period, period_names, usual_span
from threadtopics.errors import SettingError
from threadtopics.store.spreadsheet import json_text
from threadtopics.store.stored_run import StoredRun

MISSING, OTHER, STRAY_DATES = "(missing)", "(other)", "(stray dates)"
MAX_GROUPS = 30
_MOST_PERIODS = 10_000
_RANGES = 5
# Digits in these columns, or as many digits as this anywhere, are names and not amounts.
_NAME_COLUMNS = ("author", "parent_id", "thread_id", "source", "community", "topic")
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

    def recoded(self, places: np.ndarray, names: list[str]) -> "Grouping":
        """With each group moved to one of `places` in `names`."""
        if isinstance(self.rows, slice):
            return replace(self, names=names, codes=places[self.codes])
        return _of_items(names, places[self.codes], self.rows)


def group_by(run: StoredRun, by: str, max_groups: int = MAX_GROUPS) -> Grouping:
    """`by` is a column in any letter case, or else a period such as `year`."""
    messages = run.scan_messages()
    schema = messages.collect_schema()
    name = find_column(run, by)
    if name not in schema:
        return group_by_period(run, name)
    if max_groups < 1:
        raise SettingError(f"Allow 1 or more groups, not {max_groups}.")
    # By place, since a name could be read as a pattern.
    values = messages.select(value=pl.nth(schema.names().index(name)))
    if isinstance(schema[name], pl.Datetime | pl.Date):
        return _periods(run, values, None, f"The column '{name}' is empty; choose another.")
    if isinstance(schema[name], pl.List | pl.Array):
        return _list_items(values, max_groups)
    text = values.select(_as_text(schema[name]))
    counts = _counts(text)
    if counts.is_empty():
        raise SettingError(f"The column '{name}' is empty; choose another.")
    amounts = counts["value"].cast(pl.Float64, strict=False).fill_nan(None)
    if amounts.has_nulls() or name in _NAME_COLUMNS or (amounts.abs() >= _LEAST_ID).all():
        return _commonest(text, counts, max_groups)
    if counts.height <= max_groups:
        return _listed(text, counts["value"].gather(amounts.arg_sort()).to_list())
    return _ranges(text)


def group_by_period(run: StoredRun, period: str | None = None) -> Grouping:
    """Calendar periods in UTC. Without `period`, one that suits the span and the threads."""
    if period is not None and (period := period.strip().lower()) not in PERIODS:
        raise SettingError(f"There is no period '{period}'; choose from {', '.join(PERIODS)}.")
    no_dates = "The messages have no dates; name that column with --time when fitting."
    messages = run.scan_messages()
    if not isinstance(messages.collect_schema().get("created_at"), pl.Datetime):
        raise SettingError(no_dates)
    return _periods(run, messages.select(value="created_at"), period, no_dates)


def find_column(run: StoredRun, by: str) -> str:
    """The column, or else the period, that the user means."""
    columns = run.scan_messages().collect_schema().names()
    names = [*(name for name in columns if name not in ("id", "text")), *PERIODS]
    return find_name(by, names, "column to group by")


def find_name(wanted: str, names: list[str], what: str) -> str:
    """`wanted` as it is spelled in `names`."""
    if wanted in names:
        return wanted
    folded = {name.strip().casefold(): name for name in reversed(names)}
    if (key := wanted.strip().casefold()) in folded:
        return folded[key]
    close = [folded[name] for name in get_close_matches(key, folded, 1)]
    remedy = f"did you mean '{close[0]}'?" if close else f"choose from {', '.join(names[:40])}."
    raise SettingError(f"There is no {what} named '{wanted}'; {remedy}")


def _as_text(dtype: pl.DataType) -> pl.Expr:
    value = pl.col("value")
    if dtype.is_nested():
        return json_text(value).alias("value")
    if dtype == pl.Binary:
        return value.bin.encode("hex")
    if dtype == pl.Duration:
        return value.dt.total_seconds().cast(pl.String)
    if dtype.is_float():
        return value.fill_nan(None).cast(pl.String).str.strip_suffix(".0")
    return value.cast(pl.String).str.strip_chars().replace("", None)


def _counts(text: pl.LazyFrame) -> pl.DataFrame:
    return text.drop_nulls("value").group_by("value").len().collect(engine="streaming")


def _commonest(text: pl.LazyFrame, counts: pl.DataFrame, max_groups: int) -> Grouping:
    counts = counts.filter(~pl.col("value").is_in([OTHER, MISSING]))
    top = counts.top_k(max_groups, by=["len", "value"], reverse=[False, True])
    return _listed(text, top.sort("len", "value", descending=[True, False])["value"].to_list())


def _listed(text: pl.LazyFrame, names: list[str]) -> Grouping:
    value = pl.col("value")
    place = value.cast(pl.Enum(names), strict=False).to_physical().cast(pl.Int32)
    code = place.fill_null(value.is_null().cast(pl.Int32) + len(names))
    codes = text.select(code).collect(engine="streaming").to_series().to_numpy()
    return Grouping([*names, OTHER, MISSING], codes)


def _list_items(values: pl.LazyFrame, max_groups: int) -> Grouping:
    dtype = values.collect_schema()["value"].inner  # type: ignore[attr-defined]
    items = values.with_row_index("row").explode("value", empty_as_null=True, keep_nulls=True)
    text = items.select("row", _as_text(dtype))
    each = _commonest(text, _counts(text), max_groups)
    rows = text.select("row").collect(engine="streaming").to_series().to_numpy()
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
    names = [
        f"{top:.7g}" if bottom == top else f"{bottom:.7g} to {top:.7g}"
        for bottom, top in zip(bottoms, tops, strict=True)
    ]
    # NaN sorts last, so it falls in the last group.
    return Grouping([*names, MISSING], np.searchsorted(tops, values).astype(np.int32))


def _periods(run: StoredRun, values: pl.LazyFrame, period: str | None, if_empty: str) -> Grouping:
    times = values.collect().to_series().cast(pl.Datetime("us", "UTC")).dt.replace_time_zone(None)
    if times.null_count() == len(times):
        raise SettingError(if_empty)
    span = usual_span(times)
    period = period or choose_period(span, run.manifest["ledger"]["threads"])
    first, last = span.dt.truncate(PERIODS[period])
    starts = pl.datetime_range(first, last, PERIODS[period], eager=True)
    if len(starts) > _MOST_PERIODS:
        raise SettingError(f"The dates span {len(starts):,} {period}s; choose a longer period.")
    ends = starts.extend_constant(None, 1).fill_null(starts.dt.offset_by(PERIODS[period])[-1])
    place = np.searchsorted(ends.to_physical(), times.to_physical().fill_null(0), "right") - 1
    codes = np.where(place < 0, len(starts), place).astype(np.int32)
    codes[times.is_null().to_numpy()] = len(starts) + 1
    return Grouping(
        [*period_names(starts, period), STRAY_DATES, MISSING],
        codes,
        period=period,
        starts=[*starts.dt.replace_time_zone("UTC"), None, None],
    )
