"""How the labels compare with people's codes, and the corrected shares beside the raw ones."""

import hashlib
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

import msgspec
import numpy as np

from threadtopics.analysis.coding.accuracy import score_codes
from threadtopics.analysis.coding.codes import entries_of
from threadtopics.analysis.coding.correction import LEAST_CODED, Messages, correct
from threadtopics.analysis.coding.draws import Draws, draws_of
from threadtopics.analysis.shares.grouping import Grouping, group_by, group_by_period, one_group
from threadtopics.analysis.shares.intervals import Estimate
from threadtopics.analysis.shares.periods import PERIODS
from threadtopics.analysis.shares.weighting import Weighting, topic_places, weightings_of
from threadtopics.errors import SettingError
from threadtopics.report.page import budget
from threadtopics.report.page.sentences import points
from threadtopics.store.stored_run import StoredRun
from threadtopics.store.topics.edits import CodingEntry

# The largest topics and groups are shown, which bounds the page's size.
_MOST_TOPICS, _MOST_IN_A_VIEW, _MOST_GROUPS = 100, 25, 12
_NAME_LENGTH = 80
# A period is long enough if this share of the coded messages are in periods that have enough.
_ENOUGH = 0.8


def stamp_of(run: StoredRun) -> str:
    """Changes with the codes, which can be recorded without writing the page."""
    return hashlib.sha256(msgspec.json.encode(entries_of(run.edits, CodingEntry))).hexdigest()[:16]


def checked(run: StoredRun, by: str | None, baseline: str | None) -> dict[str, Any]:
    """It holds no topic's name. `views` has, by weight, the tables of corrected shares."""
    scores, draws = score_codes(run), draws_of(run)
    order = np.argsort(-run.topics["messages"].to_numpy(), kind="stable")[:_MOST_TOPICS]
    rows = [scores["topics"][place] for place in order.tolist() if scores["topics"]]
    views = {}
    if draws and draws.n_coded >= LEAST_CODED:
        groupings = {"all": one_group(run), "time": _periods(run, draws)}
        groupings["groups"] = None if by is None else group_by(run, by)
        for weight, weighting in weightings_of(run).items():
            tables = _Tables(run, draws, weighting, order, baseline)
            views[weight] = {
                name: each and tables.of(name, each) for name, each in groupings.items()
            }
    return scores | {
        "topics": [{key: row[key] for key in row if key != "name"} for row in rows],
        "coders": len(scores["coders"]),
        # A sample from before an update may correct nothing.
        "views": views if any(any(tables.values()) for tables in views.values()) else {},
        "by": by,
        "leastCoded": LEAST_CODED,
        "stamp": stamp_of(run),
    }


def _periods(run: StoredRun, draws: Draws) -> Grouping | None:
    """The shortest that leaves few enough, with enough coded messages in each."""
    with suppress(SettingError):
        usual = group_by_period(run)
        for period in list(PERIODS)[list(PERIODS).index(str(usual.period)) :]:
            periods = group_by_period(run, period)
            coded = np.bincount(periods.codes[np.unique(draws.rows)])
            enough = coded[coded >= LEAST_CODED]
            if enough.sum() >= _ENOUGH * coded.sum() and enough.size <= _MOST_GROUPS:
                break
        return periods
    return None


class _Tables:
    def __init__(
        self,
        run: StoredRun,
        draws: Draws,
        weighting: Weighting,
        order: np.ndarray,
        baseline: str | None,
    ) -> None:
        self._run, self._draws, self._weighting = run, draws, weighting
        self._order, self._baseline = order, baseline

    def of(self, view: str, grouping: Grouping) -> dict[str, Any] | None:
        """A cell is the corrected figure, its interval and the raw figure, as they are shown."""
        run, size = self._run, self._run.topics.height
        corrected = correct(self._draws, Messages.of(run, grouping, self._weighting))
        label, shape = topic_places(run, "topic")[grouping.rows], (len(grouping.names), size)
        raw = self._weighting.count(grouping.codes, label, shape, grouping.rows).share
        known = np.flatnonzero(~np.isnan(corrected.shares.low[:, :size]).all(axis=1))
        if view == "time":
            known = known[[(grouping.starts or [])[group] is not None for group in known]]
        coded = corrected.coded.max(axis=1)
        shown = np.sort(known[np.argsort(-coded[known], kind="stable")[:_MOST_GROUPS]])
        if shown.size < (1 if view == "all" else 2):
            return None
        names = [grouping.names[group] for group in shown]
        topics = self._order if view == "all" else self._order[:_MOST_IN_A_VIEW]
        table = {
            "period": grouping.period,
            "names": [budget.clip(name, _NAME_LENGTH) for name in names],
            "coded": coded[shown].tolist(),
            "leftOut": int(np.count_nonzero(np.bincount(grouping.codes)) - shown.size),
            "shares": list(self._rows(corrected.shares, raw, shown, topics, is_difference=False)),
        }
        if view == "groups":
            folded = [name.casefold() for name in names]
            wanted = str(self._baseline).strip().casefold()
            table["baseline"] = first = folded.index(wanted) if wanted in folded else 0
            differences = corrected.differences(shown[first]), raw - raw[shown[first]]
            table["differences"] = list(self._rows(*differences, shown, topics, is_difference=True))
        return table

    def _rows(
        self,
        corrected: Estimate,
        raw: np.ndarray,
        groups: np.ndarray,
        topics: np.ndarray,
        *,
        is_difference: bool,
    ) -> Iterator[tuple[int, list[list[str] | None]]]:
        spelled = points if is_difference else lambda share: f"{100 * share:.1f}"

        def cell(place: tuple[int, int]) -> list[str] | None:
            value, low, high = (part[place] for part in vars(corrected).values())
            if np.isnan(low):
                return None
            interval = (" to " if is_difference else "–").join(map(spelled, (low, high)))
            return [spelled(value), interval, "–" if np.isnan(raw[place]) else spelled(raw[place])]

        for topic in topics.tolist():
            yield int(self._run.topic_ids[topic]), [cell((group, topic)) for group in groups]
