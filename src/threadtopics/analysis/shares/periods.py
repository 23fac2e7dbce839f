"""Calendar periods: which suits a span of dates, and what each is called."""

import polars as pl

# Shortest first, with the duration as polars writes it.
PERIODS = {
    "hour": "1h",
    "day": "1d",
    "week": "1w",
    "month": "1mo",
    "quarter": "3mo",
    "half-year": "6mo",
    "year": "1y",
}
_DAYS = dict(zip(PERIODS, (1 / 24, 1, 7, 30.4, 91.3, 182.6, 365.25), strict=True))
_FORMATS = {"hour": "%Y-%m-%d %H:00", "month": "%Y-%m", "quarter": "%Y-Q%q", "year": "%Y"}
_DAY = 86_400_000_000
_MOST_PERIODS, _FEWEST_PERIODS = 40, 5
_THREADS_A_PERIOD = 12


def usual_span(times: pl.Series) -> pl.Series:
    """The first and last time, ignoring a few that lie far from all the rest, such as 1970."""
    known = times.drop_nulls().to_physical().to_numpy(writable=True)
    known.sort()
    few = max(known.size // 50, min(known.size // 10, 5))
    early, late = int(known[few]), int(known[-1 - few])
    reach = max(2 * (late - early), 31 * _DAY)
    first, end = known.searchsorted(early - reach), known.searchsorted(late + reach, "right")
    return pl.Series(known[[first, end - 1]]).cast(times.dtype)


def choose_period(span: pl.Series, n_threads: int = 0, most: float | None = None) -> str:
    """The shortest period that leaves at most `most` of them. By default that is a readable
    number, each with enough threads."""
    first, last = span.to_physical()
    most = most or min(max(n_threads / _THREADS_A_PERIOD, _FEWEST_PERIODS), _MOST_PERIODS)
    return next((name for name in PERIODS if (last - first) / _DAY <= most * _DAYS[name]), "year")


def period_names(starts: pl.Series, period: str) -> list[str]:
    """A week is named by its Monday."""
    if period == "half-year":
        return [f"{start.year}-H{1 + start.month // 7}" for start in starts]
    return starts.dt.to_string(_FORMATS.get(period, "%Y-%m-%d")).to_list()


def period_spans(starts: pl.Series, period: str) -> pl.DataFrame:
    """Each `period` by name, with the `since` and `until` that keep just its messages."""
    lasts = starts.dt.offset_by(PERIODS[period]).dt.offset_by("-1us")
    spelling = "%Y-%m-%dT%H:%M:%S%.f" if period == "hour" else "%Y-%m-%d"
    since, until = (times.dt.to_string(spelling) for times in (starts, lasts))
    return pl.DataFrame({"period": period_names(starts, period), "since": since, "until": until})
