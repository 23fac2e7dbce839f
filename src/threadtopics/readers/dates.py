"""Dates in their usual spellings, as UTC. A whole column is read day first or month first."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from datetime import UTC, datetime

import polars as pl

from threadtopics.errors import InputError, SettingError, option
from threadtopics.readers.reading import Reading
from threadtopics.readers.tables.cells import where

UTC_TIME = pl.Datetime("us", "UTC")

_NUMBER = r"^\d+(?:[.,]\d+)?(?:[eE]\+?\d+)?$"
_CLOCK = (
    r"(?:t|,?\s*(?:at\s|um\s|à\s|[-·]\s)?\s*)(?P<hour>\d{1,2}):(?P<minute>\d\d)"
    r"(?::(?P<second>\d\d(?:[.,]\d+)?))?\s*(?:(?P<half>[ap])\.?m\b\.?)?\s*(?P<zone>[a-z]{1,4}\b)?"
    r"\s*(?:(?P<sign>[+-])(?P<zone_hours>\d\d?)(?::?(?P<zone_minutes>\d\d))?\b)?(?:\s*\(.*\)|\s*utc)?"
)
_WEEKDAY = r"^(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*\.?,?\s+"
_TIME = r"\d\d?:\d\d(?::\d\d(?:[.,]\d+)?)?"
# Other spellings, rewritten in turn to those that the patterns here know.
_REWRITES = {
    r"^(\d\d?[-/]?\p{L}{3}[-/]?\d{2,4}):": "${1} ",  # SAS and web servers: 31JAN2024:17:05.
    r"(?:星期|周|週)[一二三四五六日天]|\(?[月火水木金土日]曜日\)?|\([月火水木金土日]\)": " ",
    r"(\d)[时時点](\d\d)分(\d\d)秒": "${1}:${2}:${3}",
    r"(\d)[时時点](\d\d)分": "${1}:${2}",
    r"中午\s*(1[01]:)": " ${1}",
    r"晚上\s*12:": " 24:",
    rf"(?:上午|早上|凌晨|清晨|午前|오전)\s*({_TIME})": " ${1} am",
    rf"(?:下午|中午|傍晚|晚上|午後|오후)\s*({_TIME})": " ${1} pm",
    # A zone in brackets counts unless it only explains an offset.
    rf"([\st]{_TIME}(?:\s*[ap]m)?)\s*\(([a-z]{{2,3}}t|msk|(?:utc|gmt)[-+\d:]*)\)": "${1} ${2}",
}
_YEAR_FIRST = (
    r"^(?P<year>\d{4})[-/.年년]\s?(?P<month>\d\d?|\p{L}+)[-/.月월]\s?(?P<day>\d\d?)[.日일]?$"
)
_YEAR_LAST = r"^(?P<first>\d\d?)(?P<mark>[-/.])\s?(?P<second>\d\d?)[-/.]\s?(?P<year>\d{4}|\d\d)$"
_DAY = r"(?P<day>\d\d?)(?:st|nd|rd|th|er|\.)?"
_YEAR = r"(?:de )?(?P<year>\d{4}|\d\d)$"
_DAY_THEN_NAME = rf"^{_DAY}[-/ ]?(?:de |of )?(?P<month>\p{{L}}+)[-/ ,.]*{_YEAR}"
_NAME_THEN_DAY = rf"^(?P<month>\p{{L}}+)\.?[-/ ]{_DAY}[-/ ,.]+{_YEAR}"
# How month names begin in English, German, French, Spanish, Italian, Portuguese and Dutch.
_MONTH_STARTS = (
    "jan jän ene gen|feb fév fev|mar mär mrz maa mrt|apr avr abr|may mai mag mei|jun juin giu|"
    "jul juil lug|aug aoû ago|sep set|oct okt ott out|nov|dec dez déc dic"
)
_MONTHS = {
    start: str(number)
    for number, starts in enumerate(_MONTH_STARTS.split("|"), 1)
    for start in starts.split()
}
# CST, IST and AST each name several zones, so they are not read.
_ZONES = {
    -10: "hst", -9: "akst", -8: "pst akdt", -7: "mst pdt", -6: "mdt", -5: "est cdt cot pet",
    -4: "edt clt", -3.5: "nst", -3: "adt art brt clst uyt", -2.5: "ndt", -2: "brst",
    0: "z ut utc gmt wet", 1: "bst cet mez wat west", 2: "cest mesz eet cat sast",
    3: "eest msk eat idt trt", 4: "msd", 5: "pkt", 5.75: "npt", 7: "ict wib",
    8: "awst hkt myt pht sgt wita", 9: "jst kst wit", 9.5: "acst", 10: "aest", 10.5: "acdt",
    11: "aedt", 12: "nzst", 13: "nzdt",
}  # fmt: skip
_ZONE_HOURS = {name: float(hours) for hours, names in _ZONES.items() for name in names.split()}
# In these years MSK stood for UTC+4.
_MOSCOW_AHEAD = (datetime(2011, 3, 27, 2), datetime(2014, 10, 26, 1))
_DAYS_FROM_1899_TO_1970 = 25_569
_PLAUSIBLE = (datetime(1000, 1, 1, tzinfo=UTC), datetime(3000, 1, 1, tzinfo=UTC))


@dataclass
class DateReader:
    """Reads one column, batch by batch. `whole_column` is called only if a batch is ambiguous."""

    name: str
    reading: Reading
    whole_column: Callable[[], Iterable[pl.Series]]
    # The offset from UTC of times that state none.
    zone_hours: int = 0
    day_first: bool | None = None

    def parse(self, values: pl.Series) -> pl.Series:
        """Null where a value is missing or is no date, as the years 1 and 9999 are not."""
        times = self._parse(values)
        return where(times.is_between(*_PLAUSIBLE), times)

    def _parse(self, values: pl.Series) -> pl.Series:
        if values.dtype in (pl.Datetime, pl.Date):
            if getattr(values.dtype, "time_zone", None):
                return values.dt.convert_time_zone("UTC").dt.cast_time_unit("us")
            return self._from_local(values.cast(pl.Datetime("us")))
        if values.dtype != pl.String and not values.dtype.is_numeric():
            return pl.Series(values.name, [None] * len(values), UTC_TIME)
        given = self.reading.options.date_format
        if values.dtype.is_numeric() and not given:
            return self._numbers(values)
        text = values.cast(pl.String).str.strip_chars()
        parsed = pl.Series(values.name, [None] * len(values), UTC_TIME)
        # Dates that name their zone leave no doubt, whatever pattern was given for other inputs.
        steps = [self._iso, self._iso_without_zone, self._numbers_as_text, self._spelled]
        if text.drop_nulls().head(1).str.contains(_NUMBER).any():
            steps.insert(0, steps.pop(2))
        for step in [self._by_pattern, *steps] if given else steps:
            pending = (parsed.is_null() & text.is_not_null()).arg_true()
            if pending.len():
                parsed = parsed.scatter(pending, step(text.gather(pending)))
        return parsed

    def _by_pattern(self, text: pl.Series) -> pl.Series:
        pattern = str(self.reading.options.date_format)
        try:
            parsed = text.str.to_datetime(pattern, time_unit="us", strict=False)
        except pl.exceptions.PolarsError:
            parsed = None
        if parsed is None or "%" not in pattern:
            raise SettingError(
                f"{option('date_format')} {pattern} is not a date pattern; write it like "
                "'%d/%m/%Y %H:%M'."
            )
        # The pattern also settles the order for values that are spelled a little differently.
        if "%d" in pattern and "%m" in pattern and not pattern.startswith("%Y"):
            self.day_first = pattern.index("%d") < pattern.index("%m")
        if parsed.dtype.time_zone:  # type: ignore[attr-defined]
            return parsed.dt.convert_time_zone("UTC")
        return self._from_local(where(parsed.dt.year() > 999, parsed))

    def _iso(self, text: pl.Series) -> pl.Series:
        iso = where(text.str.contains(r"^\d{4}-\d\d-\d\d[T ].*[A-Za-z+−-]"), text)
        return iso.str.to_datetime("%+", time_unit="us", time_zone="UTC", strict=False)

    def _iso_without_zone(self, text: pl.Series) -> pl.Series:
        """A short cut for the commonest spelling, which `_spelled` also reads."""
        iso = pl.when(text.str.contains(r"^\d{4}-")).then(text.str.replace("T", " ", literal=True))
        local = iso.str.to_datetime("%Y-%m-%d %H:%M:%S%.f", time_unit="us", strict=False)
        return self._from_local(pl.select(local).to_series())

    def _numbers_as_text(self, text: pl.Series) -> pl.Series:
        number = pl.when(text.str.contains(_NUMBER)).then(text.str.replace(",", ".", literal=True))
        return self._numbers(pl.select(number.cast(pl.Float64, strict=False)).to_series())

    def _numbers(self, numbers: pl.Series) -> pl.Series:
        """A number's size tells seconds from finer units, 20240131 and a spreadsheet's days."""
        value = pl.first().cast(pl.Float64)
        epoch = pl.coalesce(
            pl.when(value.is_between(1e8 * unit, 1e10 * unit)).then(value * (1e6 / unit))
            for unit in (1, 1e3, 1e6, 1e9)
        )
        parsed = numbers.to_frame().select(epoch.round().cast(pl.Int64).cast(UTC_TIME)).to_series()
        if parsed.null_count() == numbers.null_count():
            return parsed
        seconds = ((value - _DAYS_FROM_1899_TO_1970) * 86_400).round()
        digits = value.cast(pl.Int64, strict=False).cast(pl.String)
        local = pl.coalesce(
            pl.when(value.is_between(_DAYS_FROM_1899_TO_1970, 73_000))
            .then(seconds * 1e6)
            .cast(pl.Int64)
            .cast(pl.Datetime("us")),
            pl.when(value.is_between(19_700_101, 20_991_231))
            .then(digits + "000000")
            .when(value.is_between(1.97e13, 2.1e13))
            .then(digits)
            .str.to_datetime("%Y%m%d%H%M%S", time_unit="us", strict=False),
        )
        return parsed.fill_null(self._from_local(numbers.to_frame().select(local).to_series()))

    def _spelled(self, text: pl.Series) -> pl.Series:
        parts = _parts(text.unique(maintain_order=True))
        if parts["first"].count():
            self._settle_order(parts)
        first, second = ("first", "second") if self.day_first else ("second", "first")
        day = pl.format(
            "{}-{}-{}",
            "year",
            pl.coalesce("month", second),
            pl.coalesce("day", first),
        ).str.to_date("%Y-%m-%d", strict=False)
        local = day.cast(pl.Datetime("us")).cast(pl.Int64) + pl.col("clock")
        offset = pl.col("offset").fill_null(self.zone_hours * 3_600_000_000)
        is_ahead = pl.col("is_moscow") & local.cast(pl.Datetime("us")).is_between(*_MOSCOW_AHEAD)
        offset += is_ahead.cast(pl.Int64) * 3_600_000_000
        parsed = parts.select((local - offset).cast(UTC_TIME)).to_series()
        self._state_zone(parsed.filter(parts["offset"].is_null()))
        return text.replace_strict(parts["written"], parsed, return_dtype=UTC_TIME)

    def _settle_order(self, parts: pl.DataFrame) -> None:
        batches: Iterable[pl.DataFrame] = [parts]
        if self.day_first is None and not _order_shown(parts):
            if (parts["first"] == parts["second"]).all():
                return
            batches = (_parts(values.cast(pl.String)) for values in self.whole_column())
        for batch in batches:
            for day_first, example in _order_shown(batch).items():
                if self.day_first is None:
                    self.day_first = day_first
                    order = "day" if day_first else "month"
                    self.reading.guess(f"{self.name}: dates were read {order} first ({example}).")
                elif self.day_first != day_first:
                    raise InputError(
                        f"{self.name} has the date {example}, whose day and month are in another "
                        f"order than the other dates or {option('date_format')}; write them all "
                        "one way."
                    )
            if self.day_first is not None:
                return
        example = parts.filter(pl.col("first") != pl.col("second"))["written"][0]
        raise InputError(
            f"{self.name} has dates such as {example} that could be day first or month first; say "
            f"which with {option('date_format', '%d/%m/%Y')} or "
            f"{option('date_format', '%m/%d/%Y')}."
        )

    def _from_local(self, local: pl.Series) -> pl.Series:
        self._state_zone(local)
        return (local.cast(pl.Int64) - self.zone_hours * 3_600_000_000).cast(UTC_TIME)

    def _state_zone(self, without_zone: pl.Series) -> None:
        if without_zone.count():
            zone = f"UTC{self.zone_hours:+}" if self.zone_hours else "UTC"
            self.reading.guess(f"{self.name}: times without a zone were taken as {zone}.")


def _order_shown(parts: pl.DataFrame) -> dict[bool, str]:
    """For day first (True) and month first (False), a date that can only be read that way."""
    first, second = pl.col("first"), pl.col("second")
    proofs = {
        True: parts.filter(first.is_between(13, 31) & (second <= 12)),
        False: parts.filter(second.is_between(13, 31) & (first <= 12)),
    }
    if not proofs[False].height and not proofs[True].height:
        # Where dates are written with full stops, the day comes first.
        proofs[True] = parts.filter(pl.col("mark") == ".")
    return {order: rows["written"][0] for order, rows in proofs.items() if rows.height}


def _parts(text: pl.Series) -> pl.DataFrame:
    """Year, month and day (or `first` and `second`), and microseconds of clock and offset."""
    clean = pl.col("written").str.normalize("NFKC").str.to_lowercase().str.strip_chars()
    for spelling, usual in _REWRITES.items():
        clean = clean.str.replace(spelling, usual)
    split = text.to_frame("written").with_columns(clean=clean)
    clean = pl.col("clean")
    split = split.with_columns(
        time=clean.str.extract_groups(_CLOCK),
        date=clean.str.replace(_CLOCK, " ")
        .str.replace(_WEEKDAY, "")
        .str.replace_all(r"\s+", " ")
        .str.strip_chars(" ,"),
    )
    date = pl.col("date").str
    named = ("year_first", "day_then_name", "name_then_day")
    split = split.with_columns(
        year_first=date.extract_groups(_YEAR_FIRST),
        day_then_name=date.extract_groups(_DAY_THEN_NAME),
        name_then_day=date.extract_groups(_NAME_THEN_DAY),
        year_last=date.extract_groups(_YEAR_LAST),
    )

    def part(name: str, spellings: Iterable[str] = named) -> pl.Expr:
        return pl.coalesce(pl.col(spelling).struct[name] for spelling in spellings)

    month = part("month").str.extract(r"^(\d+|jui.|...)").replace(_MONTHS)
    year = part("year", [*named, "year_last"])
    numbers = {
        "year": year.str.replace(r"^[0-6]\d$", "20${0}").str.replace(r"^\d\d$", "19${0}"),
        "month": month,
        "day": part("day"),
        "first": part("first", ["year_last"]),
        "second": part("second", ["year_last"]),
    }
    return split.select(
        "written",
        *(value.cast(pl.Int64, strict=False).alias(name) for name, value in numbers.items()),
        *_clock_and_offset(),
        mark=part("mark", ["year_last"]),
        is_moscow=pl.col("time").struct["zone"].eq_missing("msk")
        & pl.col("time").struct["sign"].is_null(),
    )


def _clock_and_offset() -> tuple[pl.Expr, pl.Expr]:
    time = pl.col("time").struct

    def number(name: str) -> pl.Expr:
        return time[name].str.replace(",", ".").cast(pl.Float64, strict=False).fill_null(0)

    hour, half = number("hour"), time["half"]
    hour = pl.when(half.is_null()).then(hour).otherwise(hour % 12 + (half == "p") * 12)
    seconds = hour * 3600 + number("minute") * 60 + number("second")
    zone = time["zone"].replace_strict(_ZONE_HOURS, default=None, return_dtype=pl.Float64)
    stated = (number("zone_hours") + number("zone_minutes") / 60) * (1 - 2 * (time["sign"] == "-"))
    hours = pl.coalesce(stated, zone)
    sound = (number("hour") <= 24) & (number("minute") < 60)
    sound &= time["zone"].is_null() | hours.is_not_null()
    return (
        pl.when(sound).then(seconds * 1e6).round().cast(pl.Int64).alias("clock"),
        (hours * 3.6e9).round().cast(pl.Int64).alias("offset"),
    )
