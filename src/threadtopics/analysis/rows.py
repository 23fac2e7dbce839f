"""Read some of a run's messages, holding only one row group of the others at a time."""

import numpy as np
import polars as pl

from threadtopics.store.messages import ROW_GROUP_ROWS
from threadtopics.store.stored_run import StoredRun


def messages_at(run: StoredRun, rows: np.ndarray, *columns: pl.Expr) -> pl.DataFrame:
    """`rows` must rise."""
    names = dict.fromkeys(name for column in columns for name in column.meta.root_names())
    messages = run.scan_messages().select(*names)
    found = []
    for group in np.split(rows, np.flatnonzero(np.diff(rows // ROW_GROUP_ROWS)) + 1):
        first, last = group[[0, -1]].tolist() if group.size else (0, -1)
        chosen = messages[first : last + 1].collect()[group - first].select(*columns)
        # Until it is copied, a text keeps those that were read with it in memory.
        found.append(chosen.with_columns(pl.col(pl.String) + ""))
    return pl.concat(found)
