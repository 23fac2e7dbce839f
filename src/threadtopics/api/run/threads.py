"""A run's threads."""

from pathlib import Path

import polars as pl

from threadtopics.api.run.contents import Contents


class Threads(Contents):
    def threads(self, output: str | Path | None = None, *, by_author: bool = False) -> pl.DataFrame:
        """A row for each thread, in input order. What the input cannot show is null.

        The columns are `thread_id`, `messages`, `replies_by_others`, `depth`, `people`, `started`,
        `duration_seconds`, `first_reply_seconds`, `opening_topic`, `main_topic`, `turns`,
        `first_turn_depth`, `opens_with_question`, `unanswered`, `disputes`, `longest_dispute` and
        `has_first_post`. The page "Studying roles and threads" defines them.

        Args:
            output: Also write the table to this .csv, .xlsx or .parquet file.
            by_author: A row for each `author` instead, with `messages`, `threads_opened`,
                `replies_drawn`, `turns`, `turns_followed` and `usual_topic`. It names people.

        >>> run.threads()["messages"].sum() == run.messages.height
        True
        """
        from threadtopics.analysis.threads.openers import openers
        from threadtopics.analysis.threads.table import thread_table
        from threadtopics.workflows.selection import write_table

        run = self.stored
        table = thread_table(run)
        table = openers(run, table) if by_author else table.drop("row")
        if output is not None:
            name = "authors" if by_author else "threads"
            write_table(run, name, [table], table.schema, Path(output).expanduser())
        return table

    def thread_outcomes(self) -> pl.DataFrame:
        """By opening `topic`, how often threads are "unanswered", "long_dispute" or "derailed".

        Of the `threads` that could have had that `outcome`, `cases` did, which is a `share` with a
        95% interval from `low` to `high`. Derailed threads also have their `usual_destination`
        and the `median_turn_depth` of their first turn.

        >>> run.thread_outcomes().filter(outcome="derailed").height
        6
        """
        from threadtopics.analysis.threads.patterns import outcomes
        from threadtopics.analysis.threads.table import Threads

        return outcomes(self.stored, Threads(self.stored).table(self.stored))
