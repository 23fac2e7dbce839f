"""Where replies go: whether they stay on topic at each depth, and which topic leads to which."""

from typing import Any

import polars as pl

from threadtopics.analysis.shares.transitions import Links
from threadtopics.errors import SettingError
from threadtopics.report.page import budget
from threadtopics.store.stored_run import StoredRun

# The model, the messages' own words, and shuffled parents.
_PREFIXES = ("", "own_", "shuffled_")
# How many moves are listed: from each topic, and over all topics.
_MOST_DESTINATIONS, _COMMONEST = 6, 24


def replies(levels: list[StoredRun]) -> list[dict[str, Any]]:
    """`replies`, or else `noReplies` with the reason. A move is [from, to, replies, estimates]."""
    try:
        links = Links(levels[0])
    except SettingError as error:
        return [{"replies": None, "noReplies": str(error)} for _ in levels]
    return [{"replies": _view(run, links), "noReplies": None} for run in levels]


def _view(run: StoredRun, links: Links) -> dict[str, Any]:
    overall, *by_depth = _rows(links.staying(run))
    table = links.transitions(run).sort("replies", descending=True, maintain_order=True)
    stays = pl.col("parent_topic") == pl.col("topic")
    place = pl.int_range(pl.len())
    moves = table.filter(~stays, pl.col("replies") > 0).filter(
        (place < _COMMONEST) | (place.over("parent_topic") < _MOST_DESTINATIONS)
    )
    kept = table.filter(stays, pl.col("share").is_not_null()).sort("topic")
    return {
        "overall": _estimates(overall),
        "shiftRate": _triple(overall, "shift_", "rate"),
        "depths": [(row["depth"], row["replies"], _estimates(row)) for row in by_depth],
        "stays": _listed(kept, ""),
        "moves": _listed(moves, "leaving_"),
        "commonest": _COMMONEST,
    }


def _listed(table: pl.DataFrame, kind: str) -> list[Any]:
    rows = (
        (row["parent_topic"], row["topic"], row["replies"], _estimates(row, kind))
        for row in _rows(table)
    )
    return budget.take_within(rows, budget.REPLIES / 2)


def _estimates(row: dict[str, Any], kind: str = "") -> list[Any]:
    """One for each of the three ways of counting."""
    return [_triple(row, prefix + kind) for prefix in _PREFIXES]


def _triple(row: dict[str, Any], prefix: str, name: str = "share") -> list[Any] | None:
    value, low, high = (row.get(prefix + part) for part in (name, "low", "high"))
    return None if value is None else [value, low, high]


def _rows(table: pl.DataFrame) -> list[dict[str, Any]]:
    return table.with_columns(pl.col(pl.Float64).round(4)).to_dicts()
