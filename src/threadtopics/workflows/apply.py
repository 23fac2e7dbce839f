"""The steps of labelling new messages with a stored model."""

import math
import os
import threading
from collections.abc import Sequence
from dataclasses import asdict
from itertools import chain
from pathlib import Path
from typing import Any

import polars as pl
from msgspec.structs import replace

from threadtopics.errors import RunError, option
from threadtopics.execution.scratch import Scratch, failures_of_writing, scratch_beside, scratch_in
from threadtopics.execution.workers import Workers
from threadtopics.holding import free_with, is_held
from threadtopics.pipeline.chat_links import inherit_chat_weights, linking_as_fitted
from threadtopics.pipeline.labelling import Labels
from threadtopics.pipeline.prepare import prepare
from threadtopics.pipeline.settings import job_key, named_inputs
from threadtopics.pipeline.vectors import add_vectors
from threadtopics.progress import logger
from threadtopics.readers.contract import ReadOptions
from threadtopics.store.encoded_texts import runs_near
from threadtopics.store.files.replace import check_not_input, check_replaceable
from threadtopics.store.input_names import load_names, save_joined_names
from threadtopics.store.manifest import Manifest, Origin
from threadtopics.store.messages import MessageFiles
from threadtopics.store.stored_run import StoredRun
from threadtopics.store.topics.edits import topic_edits
from threadtopics.store.versions import versions
from threadtopics.threads.ledger import Ledger
from threadtopics.wording import counted
from threadtopics.workflows.writing import (
    labelled_messages,
    new_messages,
    write_new_messages,
    write_summary,
)

# The test marks up to half of this share where the subjects are still those of the fit.
_MANY_UNLIKE = 0.1
ROWS_HELD_IN_MEMORY = 10_000


class AppliedRun(StoredRun):
    """Labelled messages in a scratch folder, whose `run` lacks files until `finish`.

    Those files take longer than a few labels. All that they need is held here, so the run that
    was applied may be edited or removed meanwhile.
    """

    def __init__(
        self, scratch: Scratch, run: StoredRun, manifest: Manifest, labels: Labels
    ) -> None:
        self.path, self._staged, self.manifest = scratch.folder / "run", None, manifest
        self.topic_map, self.fitted, self.labeller = run.topic_map, run.fitted, run.labeller
        self._scratch, self._sizes, self._names = scratch, labels.sizes(), [run.names]
        self._add_hashtag = manifest.settings["text"]["hashtag_labels"]
        # None once they are written.
        self._labels: Labels | None = labels
        # From then until the folder is whole.
        self._files: MessageFiles | None = None
        self._turn = threading.RLock()

    def __reduce__(self) -> tuple[Any, ...]:
        """Another process finds only what is on disk."""
        self.finish()
        return StoredRun, (self.path,)

    def scan_messages(self) -> pl.LazyFrame:
        with self._turn:
            if not self._labels:
                return super().scan_messages()
            table = new_messages(self._scratch, self.fitted, add_hashtag=self._add_hashtag)
            themes = self.topic_map.theme_of
            return labelled_messages(table, self._labels, self.topic_ids, themes).lazy()

    def scan_structure(self) -> pl.LazyFrame:
        if labels := self._labels:
            return labels.structure(slice(None), self.topic_ids).lazy()
        return super().scan_structure()

    def write_labels(self, workers: Workers) -> None:
        """After this the scratch folder's other files are not needed."""
        if self._labels:
            self._files = write_new_messages(
                self._scratch,
                self.fitted,
                self._labels,
                self.topic_ids,
                self.topic_map.theme_of,
                workers,
                add_hashtag=self._add_hashtag,
            )
            # Asking for the path writes whatever the scratch folder still holds.
            self.path, self.held = Path(os.fspath(self.path)), self._files.held
            self._labels, self._names = None, [load_names(self.path), *self._names]

    def write_rest(self, *, report: bool) -> None:
        if files := self._files:
            save_joined_names(self.path, *self._names)
            write_summary(self.path, self.manifest, self.fitted, self._sizes, files, report=report)
            self._files, self.held = None, {}

    def finish(self) -> None:
        with self._turn, failures_of_writing(Path(self.path)):
            if self._labels or self._files:  # Another thread may have been first.
                self.write_labels(Workers(1))
                self._scratch.leave_only_run()
                self.write_rest(report=False)


def apply_into(
    target: Path,
    run: StoredRun,
    inputs: Sequence[Any],
    read: ReadOptions,
    workers: Workers,
    *,
    force: bool = False,
) -> None:
    """Leave at `target` a run with the model, ids and edits of `run`, and the new messages."""
    check_target(target, run, inputs, "applied", force=force)
    read = linking_as_fitted(read, run.manifest.settings["read"])
    with scratch_beside(target, job_key(inputs, asdict(read), run.manifest.to_json())) as scratch:
        applied = _label(target, run, inputs, read, scratch, workers)
        applied.write_labels(workers)
        applied.write_rest(report=True)
        scratch.deliver(target)


def apply_in(
    empty_folder: Path, run: StoredRun, inputs: Sequence[Any], read: ReadOptions, workers: Workers
) -> AppliedRun:
    """The same in a folder that nobody else knows, so that each file can wait to be needed."""
    read = linking_as_fitted(read, run.manifest.settings["read"])
    rows = sum(len(each) if hasattr(each, "shape") else math.inf for each in inputs)
    in_memory = rows <= ROWS_HELD_IN_MEMORY and not workers.is_remote
    with scratch_in(empty_folder, in_memory=in_memory) as scratch:
        applied = _label(empty_folder / "run", run, inputs, read, scratch, workers)
        if not is_held(scratch.folder):
            applied.write_labels(workers)
            scratch.leave_only_run()
    free_with(applied, scratch.folder)
    return applied


def _label(
    target: Path,
    run: StoredRun,
    inputs: Sequence[Any],
    read: ReadOptions,
    scratch: Scratch,
    workers: Workers,
) -> AppliedRun:
    workers.check_storage(scratch.folder)
    inherit_chat_weights(scratch.subfolder("run"), run.path)
    fitted = run.fitted
    prepared = prepare(
        inputs, read, fitted.vocabulary, fitted.detector, fitted.roles, scratch, workers
    )
    earlier = chain([run.path], runs_near(target))
    prepared = add_vectors(prepared, fitted.space, earlier, scratch, workers)
    labels = Labels(prepared.blocks, prepared.ledger["messages"], *run.labeller, workers)
    ledger = prepared.ledger | {"basis": labels.bases()}
    if warning := about_misfits(ledger):
        logger.warning("%s", warning)
        ledger["warnings"] = [*ledger["warnings"], warning]

    origin = Origin(run.manifest.inputs, run.manifest.ledger["messages"])
    manifest = replace(
        run.manifest,
        command="apply",
        versions=versions(),
        fitted_on=run.manifest.fitted_on or origin,
        named_inputs=named_inputs(inputs),
        inputs=prepared.inputs,
        settings=run.manifest.settings | {"read": asdict(read)},
        ledger=ledger,
        blocks=len(prepared.blocks),
        edits=topic_edits(run.edits),
        inherited_edits=len(topic_edits(run.edits)),
        report_by=None,
        report_baseline=None,
    )
    return AppliedRun(scratch, run, manifest, labels)


def check_target(
    target: Path, run: StoredRun, inputs: Sequence[Any], being: str, *, force: bool
) -> None:
    """Refuse to write a run that is made from `run` and `inputs` over them, or over edits."""
    if target.resolve() == run.path.resolve():
        raise RunError(f"{target} is the run being {being}; choose another {option('output')}.")
    check_replaceable(target, force=force)
    check_not_input(target, named_inputs(inputs))


def about_misfits(ledger: Ledger) -> str | None:
    """A warning, if the model does not suit these messages."""
    n_unlike, n_messages = ledger["basis"].get("unlike", 0), ledger["messages"]
    if n_unlike > _MANY_UNLIKE * n_messages:
        return (
            f"Much of this text is unlike the model's: it fits no topic in {n_unlike:,} of "
            f"{counted(n_messages, 'message')} ({n_unlike / n_messages:.0%}), so their topic is "
            "blank. Other messages may be on new subjects too; 'update' finds topics for them."
        )
    if not ledger["basis"]["words"]:
        return "No message has a word that the model knows, so none has a topic."
    return None
