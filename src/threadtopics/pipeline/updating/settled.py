"""The labels that an update need not work out again: it leaves the earlier topics as they are."""

import polars as pl

from threadtopics.models.extended import Extended
from threadtopics.pipeline.labelling import Settled
from threadtopics.store.fitted import Fitted
from threadtopics.store.stored_run import StoredRun
from threadtopics.store.versions import versions
from threadtopics.threads.forest import Fate, Forest


def settled_labels(run: StoredRun, were_read: Forest, fitted: Fitted) -> Settled | None:
    """`fitted` is the run's, or has one more addition. None if other releases labelled the run."""
    if run.manifest.versions != versions():
        return None

    def group(name: str) -> pl.Expr:
        places = range(run.topic_ids.size)
        return pl.col(name).replace_strict(run.topic_ids, places, default=-1, return_dtype=pl.Int16)

    structure = run.scan_structure().select(
        group=group("topic"), own_group=group("own_topic"), shift="shift_probability"
    )
    messages = run.scan_messages().select("probability", unlike=pl.col("basis") == "unlike")
    columns = (column for table in (structure, messages) for column in table.collect())
    labels = {column.name: column.to_numpy() for column in columns}
    model = fitted.whole
    is_taken = model.takes if fitted is not run.fitted and isinstance(model, Extended) else None
    return Settled(labels, were_read.fate != Fate.EXCLUDED, is_taken)
