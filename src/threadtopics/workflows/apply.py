"""The steps of labelling new messages with a stored model."""

from collections.abc import Sequence
from dataclasses import asdict
from itertools import chain
from pathlib import Path
from typing import Any

import numpy as np
from msgspec.structs import replace

from threadtopics.errors import RunError, option
from threadtopics.execution.scratch import scratch_beside
from threadtopics.execution.workers import Workers
from threadtopics.pipeline.chat_links import inherit_chat_weights, linking_as_fitted
from threadtopics.pipeline.labelling import Labels
from threadtopics.pipeline.prepare import prepare
from threadtopics.pipeline.settings import job_key, named_inputs
from threadtopics.pipeline.vectors import add_vectors
from threadtopics.progress import logger
from threadtopics.readers.contract import ReadOptions
from threadtopics.store.encoded_texts import runs_near
from threadtopics.store.files.journal import SECONDS_TO_WAIT
from threadtopics.store.files.layout import MANIFEST
from threadtopics.store.files.replace import check_not_input, check_replaceable
from threadtopics.store.input_names import load_names, save_joined_names
from threadtopics.store.manifest import Manifest, Origin
from threadtopics.store.stored_run import StoredRun
from threadtopics.store.topics.edits import topic_edits
from threadtopics.store.versions import versions
from threadtopics.threads.ledger import Ledger
from threadtopics.wording import counted
from threadtopics.workflows.writing import write_new_messages, write_summary

# The test marks up to half of this share where the subjects are still those of the fit.
_MANY_UNLIKE = 0.1


class AppliedRun(StoredRun):
    """Labelled messages in a folder that has no model, topic table or manifest until `finish`.

    Those files take longer than a few labels. All that they need is held here, so the run that
    was applied may be edited or removed meanwhile.
    """

    def __init__(self, path: Path, run: StoredRun, manifest: Manifest, sizes: np.ndarray) -> None:
        self.path, self._staged, self.manifest = path, None, manifest
        self.topic_map, self.fitted, self.labeller = run.topic_map, run.fitted, run.labeller
        self._sizes, self._names = sizes, [load_names(path), run.names]

    def write_rest(self, *, report: bool) -> None:
        save_joined_names(self.path, *self._names)
        write_summary(self.path, self.manifest, self.fitted, self._sizes, report=report)

    def finish(self) -> None:
        with scratch_beside(self.path, wait=SECONDS_TO_WAIT):
            if not (self.path / MANIFEST).exists():  # Another thread may have been first.
                self.write_rest(report=False)


def apply_into(
    target: Path,
    run: StoredRun,
    inputs: Sequence[Any],
    read: ReadOptions,
    workers: Workers,
    *,
    force: bool = False,
    finish: bool = True,
) -> AppliedRun:
    """Leave at `target` a run with the model, ids and edits of `run`, and the new messages."""
    check_target(target, run, inputs, "applied", force=force)
    fitted, read = run.fitted, linking_as_fitted(read, run.manifest.settings["read"])
    with scratch_beside(target, job_key(inputs, asdict(read), run.manifest.to_json())) as scratch:
        workers.check_storage(scratch.folder)
        folder = scratch.subfolder("run")
        inherit_chat_weights(folder, run.path)
        prepared = prepare(
            inputs, read, fitted.vocabulary, fitted.detector, fitted.roles, scratch, workers
        )
        earlier = chain([run.path], runs_near(target))
        prepared = add_vectors(prepared, fitted.space, earlier, scratch, workers)
        n_messages = prepared.ledger["messages"]
        labels = Labels(prepared.blocks, n_messages, *run.labeller, workers)
        ledger = prepared.ledger | {"basis": labels.bases()}
        if warning := about_misfits(ledger):
            logger.warning("%s", warning)
            ledger["warnings"] = [*ledger["warnings"], warning]
        add_hashtag = run.manifest.settings["text"]["hashtag_labels"]
        themes = run.topic_map.theme_of
        write_new_messages(
            scratch, fitted, labels, run.topic_ids, themes, workers, add_hashtag=add_hashtag
        )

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
        applied = AppliedRun(folder, run, manifest, labels.sizes())
        if finish:
            applied.write_rest(report=True)
        scratch.deliver(target)
    applied.path = target
    return applied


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
