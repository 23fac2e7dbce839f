"""The account of every row: read, dropped and why, repaired and how."""

from typing import Any

import numpy as np

from threadtopics.readers.contract import ReadLog
from threadtopics.threads.forest import Fate, Forest
from threadtopics.threads.spool import Spool
from threadtopics.wording import first_few

Ledger = dict[str, Any]

_DROPPED = {Fate.REPEAT: "repeated_rows", Fate.CONFLICT: "conflicting_ids"}
REPAIRED = {
    Fate.SELF_REPLY: "self_replies",
    Fate.LOOP_CUT: "loops_cut",
    Fate.REHUNG: "replies_to_excluded",
}
_NAMED = (Fate.CONFLICT, Fate.SELF_REPLY, Fate.LOOP_CUT)
_MOST_NAMED = 20


def make_ledger(log: ReadLog, forest: Forest, spool: Spool) -> Ledger:
    """`rows_read` is `messages` plus all of `dropped`."""
    count = np.bincount(forest.fate, minlength=len(Fate)).tolist()
    names = _DROPPED | REPAIRED
    ids = {
        names[fate]: sorted(
            set(spool.take(np.flatnonzero(forest.fate == fate)[:_MOST_NAMED], ["id"])["id"])
        )
        for fate in _NAMED
        if count[fate]
    }
    dropped = dict(log.dropped) | {
        name: count[fate] + log.dropped[name] for fate, name in _DROPPED.items()
    }
    noted = dict(log.noted) | {"empty_texts": int((forest.text_bytes == 0).sum())}
    return {
        "format": ", ".join(dict.fromkeys(log.formats)),
        "rows_read": log.rows_read,
        "messages": forest.row.size,
        "threads": forest.thread_starts.size - 1,
        "replies_linked": count[Fate.REPLY],
        "missing_parents": count[Fate.MISSING_PARENT],
        "chat_links": count[Fate.CONTINUES_CHAT],
        "largest_thread": int(np.diff(forest.thread_starts).max(initial=0)),
        "deepest_reply": int(forest.depth.max(initial=0)),
        "dropped": _nonzero(dropped),
        "repaired": _nonzero({name: count[fate] for fate, name in REPAIRED.items()}),
        "noted": _nonzero(noted),
        "ids": ids,
        "guesses": list(log.guesses),
        "warnings": list(log.warnings),
        "filters": list(log.filters),
        "damaged": list(log.damaged),
    }


def describe_inputs(log: ReadLog) -> str:
    """The input's name for an error message."""
    return first_few([str(entry["path"]) for entry in log.inputs] or ["the input"], 1)


def _nonzero(counts: dict[str, int]) -> dict[str, int]:
    return {name: count for name, count in sorted(counts.items()) if count}
