"""Divide a topic: fit a small model on its messages alone, and add that to the run's log."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from threadtopics.analysis.shares.weighting import numbers
from threadtopics.corpus.blocks import Blocks
from threadtopics.corpus.selecting import chosen_messages
from threadtopics.errors import SettingError, option
from threadtopics.execution.checkpoints import ResumableBlocks
from threadtopics.execution.scratch import Scratch, scratch_beside
from threadtopics.execution.workers import Workers
from threadtopics.models.choose_k import choose_k
from threadtopics.models.contract import MAX_TOPICS, TopicModel
from threadtopics.models.registry import DEFAULT_MODEL, make_model
from threadtopics.store.block_files import BlockFiles, block_path
from threadtopics.store.files.arrays import save_arrays
from threadtopics.store.files.journal import SECONDS_TO_WAIT
from threadtopics.store.stored_run import StoredRun
from threadtopics.store.topics.edits import Entry, Split
from threadtopics.wording import counted
from threadtopics.workflows.edit import add_edit, write_changed


def split(
    path: Path, topic: int, n_topics: int | None, seed: int, first_id: int | None = None
) -> None:
    """The parts get new ids from `first_id` or the next free one, with the largest first."""
    with scratch_beside(path, wait=SECONDS_TO_WAIT) as scratch:
        run = StoredRun(path)
        run.topic_map.check(topic)
        blocks, finer = _fit_finer(run, topic, n_topics, seed, scratch)
        sizes = np.zeros(finer.n_topics, np.int64)
        for batch in (batch for block in blocks for batch in finer.batches(block)):
            likeliest = finer.infer(batch).probabilities.argmax(axis=1)
            sizes += np.bincount(likeliest, minlength=sizes.size)
        rank = np.argsort(np.argsort(-sizes, kind="stable"))
        parts = (rank + (first_id or run.topic_map.next_id)).tolist()
        run.fitted = replace(run.fitted, finer=run.fitted.finer | {parts[0]: finer})
        write_changed(run, {"edits": [*run.edits, Split(topic, parts, seed)]}, scratch)


def repeat_log(path: Path, entries: Sequence[Entry]) -> None:
    """Make another run's edits in a run with the same model, and fit its splits again."""
    waiting: list[Entry] = []
    for entry in entries:
        if isinstance(entry, Split):
            add_edit(path, *waiting)
            waiting.clear()
            split(path, entry.topic, len(entry.parts), entry.seed, min(entry.parts))
        else:
            waiting.append(entry)
    add_edit(path, *waiting)


def _fit_finer(
    run: StoredRun, topic: int, n_topics: int | None, seed: int, scratch: Scratch
) -> tuple[BlockFiles, TopicModel]:
    make_model(DEFAULT_MODEL, n_topics=2, seed=seed)  # Refuses a bad seed now.
    folder, is_member = scratch.subfolder("members"), numbers(run, "topic") == topic
    n_blocks = n_tokens = with_words = 0
    for index, block in enumerate(run.blocks):
        if (chosen := is_member[run.blocks.rows(index)]).any():
            members = chosen_messages(block, chosen)
            save_arrays(block_path(folder, n_blocks), members.arrays())
            n_blocks, n_tokens = n_blocks + 1, n_tokens + members.n_tokens
            with_words += int(np.count_nonzero(members.lengths))
    most = min(with_words, MAX_TOPICS + 1 - run.topic_ids.size)
    if most < 2:
        why = f"has {counted(with_words, 'message')} with words"
        why = why if with_words < 2 else f"is one of {MAX_TOPICS:,}, the most that a run may have"
        raise SettingError(f"Topic {topic} {why}, so it cannot be split.")
    if n_topics is not None and not 2 <= n_topics <= most:
        raise SettingError(f"Set {option('n_topics')} between 2 and {most:,}, not {n_topics}.")

    files = BlockFiles(folder, n_blocks)
    blocks = ResumableBlocks(files, n_tokens, scratch.subfolder("rounds"), Workers())
    if n_topics is None:
        n_topics = min(max(choose_k(Blocks(blocks.parts, blocks.jobs)).n_topics, 2), most)
    return files, make_model(DEFAULT_MODEL, n_topics=n_topics, seed=seed).fit(blocks)
