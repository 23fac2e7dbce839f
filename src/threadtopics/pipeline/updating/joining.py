"""One forest of a run's messages, which stay the first rows, and of those that it lacked."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import polars as pl

from threadtopics.execution.scratch import Scratch
from threadtopics.execution.workers import Workers
from threadtopics.offsets import offsets_of
from threadtopics.pipeline import addressees, linking
from threadtopics.pipeline.chat_links import inherit_chat_weights
from threadtopics.pipeline.message_table import MessageTable, as_type, common_types, thread_names
from threadtopics.pipeline.updating.arrivals import find_arrivals
from threadtopics.readers.contract import NUMBERED, ReadOptions
from threadtopics.store.messages import LABEL_SCHEMA, ROW_GROUP_ROWS
from threadtopics.store.stored_run import StoredRun
from threadtopics.text.language import UNKNOWN, language_codes
from threadtopics.threads.forest import Fate, Forest, build_forest
from threadtopics.threads.ledger import REPAIRED, Ledger
from threadtopics.threads.trees import kept_parents

_LINK_COLUMNS = ("id", "parent_id", "thread_id", "source", "text")


class Joined:
    """Its rows are spooled in `scratch`. The input alone is linked first, as `apply` would."""

    def __init__(
        self,
        run: StoredRun,
        inputs: Sequence[Any],
        read: ReadOptions,
        scratch: Scratch,
        workers: Workers,
    ) -> None:
        self._run, self.n_old = run, int(run.manifest.ledger["messages"])
        self.of_input = Scratch(scratch.subfolder("input"))
        inherit_chat_weights(self.of_input.subfolder("run"), run.path)
        linked = linking.link(
            inputs, read, self.of_input, workers, is_applied=True, added_to=run.manifest.ledger
        )
        self.inputs, self._input_ledger = linked["inputs"], linked["ledger"]
        self._input, self._read = (
            linking.spool_of(self.of_input),
            linking.load_forest(self.of_input),
        )
        self._is_message = self._read.fate <= Fate.REHUNG
        self._is_numbered = linking.load_numbered(self.of_input)
        self._arrivals = find_arrivals(run, self._input, self._is_message, self._is_numbered)
        self.n_new = int(self._arrivals.is_new.sum())
        space = run.fitted.space
        self._table = MessageTable(
            self._input,
            self._read,
            np.full(self._read.row.size, UNKNOWN),
            add_hashtag=run.manifest.settings["text"]["hashtag_labels"],
            vector_column=space.source.column if space else None,
        )
        old_schema = run.scan_messages().collect_schema()
        self.schema = pl.Schema(
            common_types([old_schema, self._table.schema][: 1 + bool(self.n_new)])
        )
        self._spool = linking.spool_of(scratch)
        self.forest = build_forest(self._spool.fill(self._rows_to_link()))
        if linking.is_chat(self.of_input):
            linking.mark_as_chat(scratch)

    def to_read(self) -> Forest:
        """The threads that have changed and, if there are any, those that fitted no topic."""
        forest = self.forest
        is_changed = np.arange(forest.row.size) >= self.n_old
        is_changed[self._arrivals.filled_in["row"]] = True
        if is_changed.any():
            basis = self._run.scan_messages().select(pl.col("basis") == "unlike").collect()
            is_changed[: self.n_old] |= basis.to_series().to_numpy()
            # A late parent may draw a message into another thread, which changes the one it left.
            stored = self._run.scan_structure().select("thread", pl.col("parent_row").is_null())
            thread, was_top = (column.to_numpy() for column in stored.collect())
            is_adopted = was_top & (forest.fate[: self.n_old] == Fate.REPLY)
            is_changed[: self.n_old] |= np.isin(thread, thread[is_adopted])
        threads = np.logical_or.reduceat(is_changed[forest.row], forest.thread_starts[:-1])
        sizes = np.diff(forest.thread_starts)
        chosen, fate = np.repeat(threads, sizes), forest.fate.copy()
        fate[forest.row[~chosen]] = Fate.EXCLUDED
        return replace(
            forest,
            fate=fate,
            parent=kept_parents(forest.parent, chosen),
            thread_starts=offsets_of(sizes[threads]),
            naming_row=forest.naming_row[threads],
            **{name: getattr(forest, name)[chosen] for name in ("row", "depth", "text_bytes")},
        )

    def messages(self, language: np.ndarray) -> Iterator[pl.DataFrame]:
        """All rows in `schema`, to be labelled. `language` was detected for each new message."""
        names, thread = thread_names(self._spool, self.forest), self.forest.thread_by_row()
        first = 0
        for batch in self._old_and_new():
            rows = np.arange(first, first := first + batch.height)
            if rows[0] >= self.n_old:
                detected = language_codes(language[rows - self.n_old])
                batch = batch.with_columns(pl.col("language").fill_null(detected))
            columns = (as_type(batch, name, type).alias(name) for name, type in self.schema.items())
            yield batch.select(columns).with_columns(thread_id=names.gather(thread[rows]))

    def ledger(self) -> Ledger:
        """The account of all rows that the run and this update have read."""
        old, read, forest = self._run.manifest.ledger, self._input_ledger, self.forest
        fate = self._read.fate[self._is_message][self._arrivals.is_new]
        # The input alone could not tell whether the run has a message's parent.
        fate = np.where(fate == Fate.MISSING_PARENT, forest.fate[self.n_old :], fate)
        count = np.bincount(fate, minlength=len(Fate)).tolist()
        had_parent = (
            self._run.scan_structure().select(pl.col("parent_row").count()).collect().item()
        )
        adopted = int((forest.fate[: self.n_old] == Fate.REPLY).sum()) - had_parent
        seen = {"already_in_run": self._arrivals.is_new.size - self.n_new}
        repaired = {name: count[kind] for kind, name in REPAIRED.items()}
        # Repeats and the like were counted within each input, and such counts do not add up.
        empty = {"empty_texts": int((forest.text_bytes == 0).sum())}
        return old | {
            "format": ", ".join(dict.fromkeys(f"{old['format']}, {read['format']}".split(", "))),
            "rows_read": old["rows_read"] + read["rows_read"],
            "messages": forest.row.size,
            "threads": forest.thread_starts.size - 1,
            "replies_linked": old["replies_linked"] + count[Fate.REPLY] + adopted,
            "missing_parents": max(old["missing_parents"] - adopted, 0)
            + count[Fate.MISSING_PARENT],
            "chat_links": old["chat_links"] + count[Fate.CONTINUES_CHAT],
            "largest_thread": int(np.diff(forest.thread_starts).max()),
            "deepest_reply": int(forest.depth.max()),
            "dropped": summed(old["dropped"], read["dropped"], seen),
            "repaired": summed(old["repaired"], repaired),
            "noted": summed(empty) if self.n_new else old["noted"],
            "ids": read["ids"] | old["ids"],
            "guesses": list(dict.fromkeys(old["guesses"] + read["guesses"])),
            "warnings": list(dict.fromkeys(old["warnings"] + read["warnings"] + self.warnings)),
            "filters": _joined_filters(old["filters"] + read["filters"]),
            "damaged": old["damaged"] + read["damaged"],
        }

    @property
    def warnings(self) -> list[str]:
        """Those that the input alone did not give."""
        fate = self.forest.fate[self.n_old :]
        if (fate == Fate.REPLY).any() or not (fate == Fate.MISSING_PARENT).any():
            return self._arrivals.warnings
        return [
            *self._arrivals.warnings,
            "No new reply was linked, as no parent that they name is in the input or the run; "
            "check that parents and ids are spelled alike.",
        ]

    def _old_and_new(self) -> Iterator[pl.DataFrame]:
        yield from self._old(self._run.scan_messages().drop("thread_id", *LABEL_SCHEMA))
        first = 0
        for part in self._table:
            is_new = self._arrivals.is_new[first : (first := first + part.height)]
            if is_new.any():
                yield part.collect().filter(is_new)

    def _old(self, messages: pl.LazyFrame) -> Iterator[pl.DataFrame]:
        filled = self._arrivals.filled_in
        for first in range(0, self.n_old, ROW_GROUP_ROWS):
            batch = messages.slice(first, ROW_GROUP_ROWS).collect()
            here = filled.filter(pl.col("row").is_between(first, first + batch.height, "left"))
            if here.height:
                batch = batch.with_columns(batch["text"].scatter(here["row"] - first, here["text"]))
            yield batch

    def _rows_to_link(self) -> Iterator[pl.DataFrame]:
        """With the parents that they were given when linked, such as the inferred ones of chat."""
        messages = self._run.scan_messages()
        ids = messages.select("id").collect().to_series()
        parents = ids.gather(self._run.scan_structure().select("parent_row").collect().to_series())
        # Threads without ids are ordered by their text. The same order keeps the blocks alike.
        numbered = pl.lit(bool(self._is_numbered.any())).alias(NUMBERED)
        names = _LINK_COLUMNS + (addressees.COLUMNS if linking.is_chat(self.of_input) else ())
        first = 0
        for batch in self._old(messages.select(n for n in names if n in messages.collect_schema())):
            linked = parents[first : (first := first + batch.height)]
            yield batch.with_columns(numbered, parent_id=linked.fill_null(batch["parent_id"]))

        read, place = self._read, np.cumsum(self._is_message) - 1
        ids = self._input.take(np.flatnonzero(self._is_message), ["id"])["id"]
        above = np.where(read.parent < 0, -1, place[read.row[read.parent]])[np.argsort(read.row)]
        parents = ids.gather(pl.Series(above).replace(-1, None))
        threads = thread_names(self._input, read).gather(read.thread_by_row())
        for span, batch in self._input.batches():
            is_new = self._is_message[span] & self._arrivals.is_new[place[span]]
            rows, fate = place[span][is_new], pl.Series(read.fate[span][is_new])
            parent = pl.coalesce(
                parents.gather(rows),
                pl.when(fate == Fate.MISSING_PARENT).then("parent_id"),
                # Its excluded ancestors lead up to the message that names its thread.
                pl.when(fate == Fate.REHUNG).then(threads.gather(rows)),
            )
            if rows.size:
                yield batch.filter(is_new).with_columns(
                    numbered, parent_id=parent, thread_id=threads.gather(rows)
                )


def _joined_filters(accounts: list[dict[str, Any]]) -> list[dict[str, Any]]:
    """One account for each filter. A value has matched if it did so in any input."""
    joined: dict[tuple[str, str], dict[str, Any]] = {}
    for each in accounts:
        if earlier := joined.get(key := (each["option"], each["column"])):
            matched = list(dict.fromkeys(earlier["matched"] + each["matched"]))
            others = dict.fromkeys(earlier["unmatched"] + each["unmatched"])
            unmatched = [value for value in others if value not in matched]
            dropped = earlier["dropped"] + each["dropped"]
            each = each | {"matched": matched, "unmatched": unmatched, "dropped": dropped}
        joined[key] = each
    return list(joined.values())


def summed(*counts: dict[str, int]) -> dict[str, int]:
    """Without zeros."""
    return dict(sorted(sum(map(Counter, counts), Counter[str]()).items()))
