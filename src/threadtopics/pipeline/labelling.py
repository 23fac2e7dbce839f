"""Give every message its topic, block by block, with the model frozen."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import polars as pl

from threadtopics.corpus.blocks import Arrays
from threadtopics.corpus.corpus import Corpus
from threadtopics.corpus.selecting import chosen_messages
from threadtopics.discourse.roles.classifier import likeliest_roles, role_chances, role_names
from threadtopics.execution.workers import Workers
from threadtopics.models.contract import TopicModel
from threadtopics.offsets import spans
from threadtopics.progress import progress
from threadtopics.store.block_files import BlockFiles, load_block_columns
from threadtopics.store.messages import ROW_GROUP_ROWS

BASES = ("words", "context", "none", "unlike")
_TYPES = {
    "group": np.int16,
    "own_group": np.int16,
    "probability": np.float32,
    "leader": np.float32,
    "shift": np.float32,
    "unlike": np.bool_,
    "role": np.int8,
    "thread": np.int32,
    "parent_row": np.int32,
    "depth": np.int32,
    "words": np.int32,
    "copies": np.int32,
}


@dataclass(frozen=True)
class Settled:
    """The labels of the first rows, which a model gave before and would give again."""

    # For each of those rows, what `_label_batch` gives.
    labels: Arrays
    # For each row. A thread is labelled anew if it has such a message, or if `is_taken` tells so.
    is_changed: np.ndarray
    is_taken: Callable[[Corpus], np.ndarray] | None


@dataclass(frozen=True)
class _LabelJob:
    model: TopicModel
    groups: np.ndarray
    # The caller's number for each of those groups, and last the -1 of no topic.
    numbers: np.ndarray
    unlike: Callable[[Corpus], np.ndarray]
    settled: Settled | None


class Labels:
    """A few numbers for each message, by row. A group of -1 is no topic."""

    def __init__(
        self,
        blocks: BlockFiles,
        n_messages: int,
        model: TopicModel,
        groups: np.ndarray,
        unlike: Callable[[Corpus], np.ndarray],
        workers: Workers,
        settled: Settled | None = None,
    ) -> None:
        """`unlike` tells which threads fit no topic."""
        self.n_messages, self.n_groups = n_messages, int(groups.max()) + 1
        self._by_row: dict[str, np.ndarray] = {
            name: np.empty(n_messages, dtype) for name, dtype in _TYPES.items()
        }
        # The model numbers the groups in its own order of topics. Ties and the last bits of sums
        # then fall alike in `fit`, which has no ids yet, and in `apply`.
        in_model_order = np.array(list(dict.fromkeys(groups.tolist())))
        numbers = np.append(in_model_order, -1)
        if settled:
            for name, column in settled.labels.items():
                self._by_row[name][: column.size] = column
            settled = replace(settled, labels={})  # Workers do not need them.
        job = _LabelJob(model, np.argsort(in_model_order)[groups], numbers, unlike, settled)
        threads = 0
        with progress("Labelling", len(blocks)) as advance:
            for block, labelled in workers.map_blocks(_label_block, blocks.paths, job):
                block["thread"] = block["thread"] + threads
                threads = block["thread"][-1] + 1
                for part in (block, *labelled):
                    for name in part.keys() - {"rows"}:
                        self._by_row[name][part["rows"]] = part[name]
                advance(1)

    def sizes(self) -> np.ndarray:
        """The number of messages in each group."""
        return np.bincount(self._by_row["group"] + 1, minlength=self.n_groups + 1)[1:]

    def bases(self) -> dict[str, int]:
        """The number of messages with each basis. `unlike` is left out if there is none."""
        counts = np.bincount(self._basis(slice(None)), minlength=BASES.index("unlike"))
        return dict(zip(BASES, counts.tolist(), strict=False))

    def columns(self, rows: slice, ids: np.ndarray, themes: Mapping[int, int]) -> pl.DataFrame:
        """The label columns of messages.parquet, where group g is the topic `ids[g]`."""
        group = self._by_row["group"][rows]
        return pl.DataFrame(
            {
                "topic": _topics(group, ids),
                "theme": _topics(group, np.array([themes[topic] for topic in ids.tolist()])),
                "probability": self._by_row["probability"][rows],
                "leader_probability": self._by_row["leader"][rows],
                "shift_probability": self._by_row["shift"][rows],
                "basis": pl.Series(BASES)[self._basis(rows)],
                "role": role_names(self._by_row["role"][rows]),
            },
            nan_to_null=True,
        )

    def structure(self, rows: slice, ids: np.ndarray) -> pl.DataFrame:
        """The columns that `StoredRun.scan_structure` describes."""
        parent = self._by_row["parent_row"][rows]
        table = {
            "row": np.arange(*rows.indices(self.n_messages), dtype=np.int32),
            **{name: self._by_row[name][rows] for name in ("thread", "depth", "words", "copies")},
            "parent_row": pl.Series(parent).replace(-1, None),
            "shift_probability": self._by_row["shift"][rows],
        }
        for column, name in (("topic", "group"), ("own_topic", "own_group")):
            group = self._by_row[name]
            table[column] = _topics(group[rows], ids)
            table[f"parent_{column}"] = _topics(np.where(parent < 0, -1, group[parent]), ids)
        return pl.DataFrame(table, nan_to_null=True)

    def spans(self) -> list[slice]:
        return spans(self.n_messages, ROW_GROUP_ROWS)

    def _basis(self, rows: slice) -> np.ndarray:
        no_words, no_topic = self._by_row["words"][rows] == 0, self._by_row["group"][rows] < 0
        unlike = np.uint8(BASES.index("unlike"))
        return np.where(self._by_row["unlike"][rows], unlike, no_words.astype(np.uint8) + no_topic)


def _topics(group: np.ndarray, ids: np.ndarray) -> pl.Series:
    return pl.Series([*ids.tolist(), None], dtype=pl.Int32)[group]


def _label_block(block: Corpus, path: Path, job: _LabelJob) -> tuple[Arrays, list[Arrays]]:
    """What needs no model, and the labels of each batch. Each has the `rows` that it is for."""
    rows, depth = load_block_columns(path, "rows", "depth")
    described = {
        "rows": rows,
        "parent_row": np.where(block.parent < 0, -1, rows[block.parent]),
        "depth": depth,
        "thread": block.thread_of,
        "leader": block.leader,
        "role": likeliest_roles(role_chances(block)),
        "words": block.lengths,
        "copies": block.copies,
    }
    if job.settled:
        is_open = np.logical_or.reduceat(job.settled.is_changed[rows], block.thread_starts[:-1])
        if job.settled.is_taken:
            is_open |= job.settled.is_taken(block)
        if not is_open.any():
            return described, []
        chosen = is_open[block.thread_of]
        block, rows = chosen_messages(block, chosen), rows[chosen]
    labelled = []
    for batch in job.model.batches(block):
        labelled.append(_label_batch(batch, job) | {"rows": rows[: batch.n_messages]})
        rows = rows[batch.n_messages :]
    return described, labelled


def _label_batch(batch: Corpus, job: _LabelJob) -> Arrays:
    has_words = has_evidence = batch.lengths > 0
    if job.model.uses_threads:
        has_evidence = (batch.thread_lengths > 0)[batch.thread_of]
    unlike = job.unlike(batch)[batch.thread_of]
    # The own topic stays: threads that change subject are marked more often, so leaving them out
    # would make replies seem to stay on topic by their own words.
    has_evidence = has_evidence & ~unlike
    inference = job.model.infer(batch, job.groups)
    group = own_group = inference.probabilities.argmax(axis=1)
    probability = inference.probabilities[np.arange(group.size), group]
    if inference.alone is not None:
        own_group = inference.alone
    elif batch.n_threads < batch.n_messages:
        own_group = job.model.infer(batch.unlinked(), job.groups).probabilities.argmax(axis=1)
    has_shift = has_evidence & has_evidence[batch.parent]
    return {
        "group": job.numbers[np.where(has_evidence, group, -1)],
        "unlike": unlike,
        "own_group": job.numbers[np.where(has_words, own_group, -1)],
        "probability": np.where(has_evidence, probability.clip(0, 1), np.nan),
        "shift": np.where(has_shift, inference.shift.clip(0, 1), np.nan),
    }
