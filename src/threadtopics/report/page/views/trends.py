"""The topics' shares overall, over time and by group, under each weight."""

from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from math import isnan
from typing import Any

import numpy as np
import polars as pl

from threadtopics.analysis.columns import columns_in, first_named
from threadtopics.analysis.shares.changes import changes_over
from threadtopics.analysis.shares.grouping import (
    Grouping,
    find_grouping,
    group_by,
    group_by_period,
    one_group,
)
from threadtopics.analysis.shares.intervals import Estimate
from threadtopics.analysis.shares.periods import period_spans
from threadtopics.analysis.shares.shares import baselines
from threadtopics.analysis.shares.weighting import (
    WEIGHTS,
    Counted,
    Weighting,
    topic_places,
    weightings_of,
)
from threadtopics.errors import SettingError
from threadtopics.report.page import budget
from threadtopics.report.page.sentences import Timeline
from threadtopics.store.stored_run import StoredRun

# Without `by`, the first of these that tells messages apart is compared.
_OBVIOUS_COLUMNS = ("community", "source", "group", "category", "label", "hashtag", "language")
_LEAST_OTHER_LANGUAGES = 0.05
_MOST_PERIODS = 400
_NAME_LENGTH = 80
# The most bytes that a value takes with its interval.
_TRIPLE_BYTES = 26


@dataclass(frozen=True)
class Trends:
    # `shares` by weight; `time` and `groups`, each a view or None; `noTime`, the reason.
    views: dict[str, Any]
    # By weight. Empty if there is no view over time.
    timelines: dict[str, Timeline]


@dataclass(frozen=True)
class _Figures:
    """What the page needs of one grouping under one weight."""

    messages: np.ndarray
    threads: np.ndarray
    shares: Estimate
    # From a topic's place to its changes, as the page holds them.
    change: Callable[[int], Any] | None


def trends(levels: list[StoredRun], by: str | None, baseline: str | None) -> list[Trends]:
    run = levels[0]
    column, chosen = _compared(run, by)
    if baseline is not None and not chosen:
        raise SettingError("A baseline is one of the groups; name the column to group by as well.")
    groupings = {"all": one_group(run)}
    no_time = None
    if chosen and chosen.period:
        groupings["time"] = _drawable(chosen)
    else:
        try:
            groupings["time"] = _drawable(group_by_period(run))
        except SettingError as error:
            no_time = str(error)
    if chosen:
        groupings["groups"] = chosen
    weightings = weightings_of(run)
    return [_trends(run, groupings, weightings, column, baseline, no_time) for run in levels]


def _trends(
    run: StoredRun,
    groupings: dict[str, Grouping],
    weightings: dict[str, Weighting],
    column: str | None,
    baseline: str | None,
    no_time: str | None,
) -> Trends:
    figures: dict[str, dict[str, _Figures]] = {view: {} for view in groupings}
    timelines: dict[str, Timeline] = {}
    # A tally is as large as the run, so only its figures are kept.
    for weight, view, counted in _counts(run, groupings, weightings):
        change: Callable[[int], Any] | None = None
        if view == "time":
            timelines[weight] = _timeline(run, groupings[view], counted)
            change = partial(_change_over_time, timelines[weight])
        elif view == "groups":
            differences = _differences(counted, groupings[view].names, baseline, weight)
            change = partial(_change_by_group, differences, _present(groupings[view]))
        sizes = counted.messages.sum(axis=1)
        figures[view][weight] = _Figures(sizes, counted.threads, counted.shares(), change)
        del counted

    shares = {
        weight: [triple or (0, None, None) for triple in _triples(each.shares, 0)]
        for weight, each in figures["all"].items()
    }
    views: dict[str, Any] = {"shares": shares, "time": None, "noTime": no_time, "groups": None}
    if periods := groupings.get("time"):
        view_over_time = _view(run, periods, figures["time"], np.arange(_n_periods(periods)))
        undated = int(figures["time"]["message"].messages[_n_periods(periods) :].sum())
        starts = pl.Series(periods.starts).drop_nulls()
        spans = period_spans(starts, str(periods.period)).drop("period").to_dicts()
        about = {"period": periods.period, "spans": spans, "undated": undated}
        views["time"] = view_over_time | about
    if chosen := groupings.get("groups"):
        by_group = _view(run, chosen, figures["groups"], _present(chosen))
        views["groups"] = by_group | {"column": column}
    return Trends(views, timelines)


def _triples(estimate: Estimate, part: Any) -> list[list[float | None] | None]:
    """[value, low, high] for each cell of `part`; None for no value, and for each missing end."""
    cells = np.array([estimate.value[part], estimate.low[part], estimate.high[part]]).round(4)
    return [
        None
        if isnan(value)
        else [value, None if isnan(low) else low, None if isnan(high) else high]
        for value, low, high in cells.T.tolist()
    ]


def _is_worth_comparing(run: StoredRun, column: str) -> bool:
    """Every run has languages, and most have a few stray messages in a second one."""
    counts = [n for code, n in run.manifest.ledger["languages"].items() if code != "unknown"]
    return column != "language" or sum(counts[1:]) >= _LEAST_OTHER_LANGUAGES * sum(counts)


def _compared(run: StoredRun, by: str | None) -> tuple[str | None, Grouping | None]:
    if by is not None:
        return find_grouping(run, by), group_by(run, by)
    columns = columns_in(run)
    for column in filter(None, (first_named([name], columns) for name in _OBVIOUS_COLUMNS)):
        # Nobody asked for this column, so an empty one is no mistake.
        with suppress(SettingError):
            grouping = group_by(run, column)
            if not grouping.period and np.ptp(grouping.codes) and _is_worth_comparing(run, column):
                return column, grouping
    return None, None


def _drawable(periods: Grouping) -> Grouping:
    if (count := _n_periods(periods)) > _MOST_PERIODS:
        raise SettingError(
            f"The dates span {count:,} {periods.period}s and the report draws up to "
            f"{_MOST_PERIODS}; choose a longer period."
        )
    return periods


def _n_periods(periods: Grouping) -> int:
    """The groups of stray and missing dates follow them."""
    return sum(start is not None for start in periods.starts or [])


def _present(groups: Grouping) -> np.ndarray:
    is_present = np.zeros(len(groups.names), bool)
    is_present[groups.codes] = True
    return np.flatnonzero(is_present)


def _counts(
    run: StoredRun, groupings: dict[str, Grouping], weightings: dict[str, Weighting]
) -> Iterator[tuple[str, str, Counted]]:
    topic = topic_places(run, "topic").astype(np.int16)
    for weight, weighting in weightings.items():
        for view, each in groupings.items():
            shape = len(each.names), run.topic_ids.size
            yield weight, view, weighting.count(each.codes, topic[each.rows], shape, each.rows)


def _timeline(run: StoredRun, periods: Grouping, counted: Counted) -> Timeline:
    names = periods.names[: _n_periods(periods)]
    changes = changes_over(counted, len(names))
    return Timeline(changes, run.topic_ids.tolist(), names, str(periods.period), run.level)


def _change_over_time(timeline: Timeline, place: int) -> dict[str, Any] | None:
    if not (changes := timeline.changes):
        return None
    swing = changes.swings.get(place)
    return {
        "overall": _triples(changes.overall, [place])[0],
        "swing": swing and (round(swing.size, 4), timeline.turning_point(swing)),
    }


def _differences(
    counted: Counted, names: list[str], wanted: str | None, weight: str
) -> dict[int, Estimate]:
    """From each baseline that there is room for, starting with the one to show first."""
    try:
        offered = baselines(counted, names, wanted)
    except SettingError:
        # Under another weight, a group may be gone only because it has no authors.
        if wanted is not None and weight == "message":
            raise
        return {} if wanted is None else _differences(counted, names, None, weight)
    table_bytes = len(names) * counted.messages.shape[1] * len(WEIGHTS) * _TRIPLE_BYTES
    room = max(int(budget.SHARE_VIEW / table_bytes) - 1, 1)
    offered = offered[:room]
    return dict(zip(offered, counted.differences_from(offered), strict=True))


def _change_by_group(differences: dict[int, Estimate], shown: np.ndarray, place: int) -> list[Any]:
    """Pairs of a baseline's place among the groups shown and the differences from it."""
    return [
        (int(shown.searchsorted(group)), _triples(estimate, np.s_[shown, place]))
        for group, estimate in differences.items()
    ]


def _view(
    run: StoredRun, grouping: Grouping, figures: dict[str, _Figures], shown: np.ndarray
) -> dict[str, Any]:
    """The groups at `shown`, for as many of the largest topics as fit."""

    def topics() -> Iterator[dict[str, Any]]:
        for place in np.argsort(-run.topics["messages"].to_numpy(), kind="stable").tolist():
            yield {
                "id": run.topics["topic"][place],
                "shares": {
                    weight: _triples(each.shares, np.s_[shown, place])
                    for weight, each in figures.items()
                },
                "change": {
                    weight: each.change(place) for weight, each in figures.items() if each.change
                },
            }

    return {
        "names": [budget.clip(grouping.names[group], _NAME_LENGTH) for group in shown],
        "messages": figures["message"].messages[shown].tolist(),
        "threads": figures["message"].threads[shown].tolist(),
        "topics": budget.take_within(topics(), budget.SHARE_VIEW),
    }
