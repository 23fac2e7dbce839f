"""By the topic that threads open with: what goes unanswered, draws long disputes, or derails."""

import numpy as np
import polars as pl

from threadtopics.analysis.shares.intervals import Tally
from threadtopics.store.stored_run import StoredRun

# So many disputing replies in a row, each answering the one before.
LONG_DISPUTE = 3
# In a smaller thread, no second topic can outnumber the first.
LEAST_TO_DERAIL = 3

_SIZE = pl.col("messages")
# Each is true or false of the threads that it could be true of, and null for the rest.
OUTCOMES = {
    "unanswered": pl.when("opens_with_question").then("unanswered"),
    "long_dispute": pl.when(_SIZE > LONG_DISPUTE).then(pl.col("longest_dispute") >= LONG_DISPUTE),
    "derailed": pl.when(_SIZE >= LEAST_TO_DERAIL).then(
        pl.col("main_topic") != pl.col("opening_topic")
    ),
}


def outcomes(run: StoredRun, threads: pl.DataFrame) -> pl.DataFrame:
    """The rows that `Run.thread_outcomes` describes, from `Threads.table`."""
    columns = "row", "opening_topic", "main_topic", "first_turn_depth"
    threads = threads.select(*columns, **OUTCOMES).drop_nulls("opening_topic")
    thread, n_topics = threads["row"].to_numpy(), run.topic_ids.size
    place = np.searchsorted(run.topic_ids, threads["opening_topic"])
    tables = []
    for outcome in OUTCOMES:
        happened = threads[outcome].cast(pl.Int8).fill_null(-1).to_numpy()
        tally = Tally(place, thread, happened, (n_topics, 2))
        figures = {
            "outcome": [outcome] * n_topics,
            "topic": run.topics["topic"],
            "name": run.topics["name"],
            "threads": tally.messages.sum(axis=1),
            "cases": tally.messages[:, 1],
            "share": tally.shares.value[:, 1],
            "low": tally.shares.low[:, 1],
            "high": tally.shares.high[:, 1],
        }
        tables.append(pl.DataFrame(figures, nan_to_null=True))
    destinations = (
        threads.filter("derailed")
        .group_by(topic="opening_topic")
        .agg(
            pl.lit("derailed").alias("outcome"),
            usual_destination=pl.col("main_topic").mode().min(),
            median_turn_depth=pl.col("first_turn_depth").median(),
        )
    )
    possible = pl.concat(tables).filter(pl.col("threads") > 0)
    return possible.join(destinations, ["outcome", "topic"], "left", maintain_order="left")
