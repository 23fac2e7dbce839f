"""What becomes of threads: unanswered questions, long disputes and derailments, by topic."""

from typing import Any

import polars as pl

from threadtopics.analysis.shares.role_mix import reliability_text
from threadtopics.analysis.threads.patterns import LEAST_TO_DERAIL, LONG_DISPUTE, OUTCOMES, outcomes
from threadtopics.analysis.threads.table import Threads
from threadtopics.store.stored_run import StoredRun

_MOST_ROWS = 8


def thread_outcomes(levels: list[StoredRun]) -> list[dict[str, Any]]:
    """For each outcome that the data can show, its totals and the topics where it is commonest."""
    threads = Threads(levels[0]) if levels[0].manifest.ledger["replies_linked"] else None
    return [{"outcomes": threads and _view(run, threads)} for run in levels]


def _view(run: StoredRun, threads: Threads) -> dict[str, Any]:
    view: dict[str, Any] = dict.fromkeys(OUTCOMES)
    # By the interval's lower end, so that one thread of two does not come first.
    table = outcomes(run, threads.table(run)).sort(
        "low", "share", "topic", descending=[True, True, False], nulls_last=True
    )
    for row in table.drop("name").with_columns(pl.col(pl.Float64).round(4)).to_dicts():
        outcome = row.pop("outcome")
        view[outcome] = each = view[outcome] or {"threads": 0, "cases": 0, "rows": [], "more": 0}
        each["threads"] += row["threads"]
        each["cases"] += row["cases"]
        if row["cases"] and len(each["rows"]) < _MOST_ROWS:
            each["rows"].append(row)
        elif row["cases"]:
            each["more"] += 1
    limits = {"longDispute": LONG_DISPUTE, "leastToDerail": LEAST_TO_DERAIL}
    return view | limits | {"reliability": reliability_text(run.manifest)}
