"""Read the input, link it into threads, and partition the messages into blocks on disk."""

from collections.abc import Iterator, Sequence
from contextlib import closing, suppress
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from threadtopics.corpus.blocks import block_messages
from threadtopics.errors import InputError
from threadtopics.execution.resources import readers_that_fit
from threadtopics.execution.scratch import Scratch
from threadtopics.execution.workers import Workers
from threadtopics.offsets import offsets_of
from threadtopics.parallel import ordered_map
from threadtopics.pipeline import addressees
from threadtopics.pipeline.chat_links import account_for_chat, chat_rule
from threadtopics.pipeline.language_filter import exclude_languages, part_options
from threadtopics.progress import progress
from threadtopics.readers.checks.names_met import NamesMet
from threadtopics.readers.contract import ReadLog, ReadOptions
from threadtopics.readers.parts import Outcome, Part
from threadtopics.readers.registry import read_spread
from threadtopics.store.files.packed import load_packed, save_packed
from threadtopics.store.input_names import save_names
from threadtopics.text.rules import TextSettings, split_threads
from threadtopics.threads.conflicts import check_ids
from threadtopics.threads.forest import Forest, build_forest
from threadtopics.threads.keys import NO_KEY, Keys
from threadtopics.threads.ledger import Ledger, describe_inputs, make_ledger
from threadtopics.threads.parent_hint import hint_at_parents
from threadtopics.threads.parts import append_part, read_parts
from threadtopics.threads.spool import Spool, Written

# Long messages, such as mail, fill a block before their number does.
_BLOCK_TEXT_BYTES = 32 * 2**20
_BLOCK_COLUMNS = ("text", "tokens", "leader_probability")
_PARTITIONED_AT_ONCE = 64 * 2**20
_SPEAKERS = "speakers.arrow"
_NUMBERED = "numbered.packed"


def spool_of(scratch: Scratch) -> Spool:
    return Spool(scratch.subfolder("rows"))


def load_forest(scratch: Scratch) -> Forest:
    return Forest(**load_packed(scratch.folder / "forest.packed"))


def save_forest(scratch: Scratch, forest: Forest) -> None:
    save_packed(scratch.folder / "forest.packed", vars(forest))


def load_numbered(scratch: Scratch) -> np.ndarray:
    """For each row read, whether its id is only its number."""
    return load_packed(scratch.folder / _NUMBERED)["is_numbered"]


def mark_as_chat(scratch: Scratch) -> None:
    """Have `partition` take the names of those addressed out of the words."""
    addressees.speakers(spool_of(scratch)).write_ipc(scratch.folder / _SPEAKERS)


def is_chat(scratch: Scratch) -> bool:
    return (scratch.folder / _SPEAKERS).exists()


def link(
    inputs: Sequence[Any],
    options: ReadOptions,
    scratch: Scratch,
    workers: Workers | None = None,
    *,
    is_applied: bool = False,
    added_to: Ledger | None = None,
) -> dict[str, Any]:
    """Spool the rows and store their forest. Gives the `ledger` and the `inputs`.

    `is_applied`: a stored run labels these rows, and some of the options are that run's.
    `added_to`: the ledger of that run, if they will join its messages.
    """
    workers = workers or Workers()
    scratch.discard("rows")
    names = NamesMet(options.text, options.author)
    log, spool = ReadLog(names=names), spool_of(scratch)
    if added_to:
        log.matched_before = frozenset(v for each in added_to["filters"] for v in each["matched"])
    options, on_language = part_options(options)
    keys = spool.fill(read_spread(inputs, options, log, partial(_spread, spool, workers)))
    save_names(scratch.subfolder("run"), names.table)
    rule = chat_rule(options, spool, scratch, workers.jobs)
    forest = build_forest(keys, rule) if keys else None
    if on_language and forest and forest.row.size:
        exclude_languages(on_language, _detect_languages(forest, keys, scratch), keys, spool, log)
        forest = build_forest(keys, rule)
    if forest is None or not forest.row.size:
        raise InputError(_why_no_messages(log))
    check_ids(log, keys["id"], forest.fate, spool)
    account_for_chat(log, options, keys, forest, spool, is_applied)
    hint_at_parents(log, keys, forest.fate, spool, is_part=added_to is not None)
    save_forest(scratch, forest)
    # Runs of format 1, which have the other rule, keep their words.
    if options.chat_rule == "ranked" and "chat" in keys and keys["chat"].any():
        mark_as_chat(scratch)
    is_numbered = keys["order"] != NO_KEY if "order" in keys else np.zeros(keys["id"].size, bool)
    save_packed(scratch.folder / _NUMBERED, {"is_numbered": is_numbered})
    return {"ledger": make_ledger(log, forest, spool), "inputs": log.inputs}


def partition(scratch: Scratch) -> int:
    """Append each message to the file of its block. Gives the number of blocks."""
    forest, folder = load_forest(scratch), scratch.subfolder("partitioned", empty=True)
    block_starts = forest.thread_starts[block_cuts(forest)]

    def append(numbered: tuple[tuple[int, ...], pl.DataFrame]) -> None:
        (index,), part = numbered
        append_part(folder / f"{index:06}", part)

    for rows in _gathered(_placed(scratch, forest, block_starts)):
        parts = rows.partition_by("block", as_dict=True, include_key=False)
        list(ordered_map(append, parts.items(), jobs=2))
        del rows, parts  # Before the next are read.
    return block_starts.size - 1


def read_partition(folder: Path, index: int) -> pl.DataFrame:
    """A block's messages in corpus order."""
    return read_parts(folder / f"{index:06}")


def _gathered(batches: Iterator[pl.DataFrame]) -> Iterator[pl.DataFrame]:
    """Join batches, as each adds a part to every block's file, and each part has a fixed cost."""
    held: list[pl.DataFrame] = []
    for batch in batches:
        is_full = sum(each.estimated_size() for each in held) > _PARTITIONED_AT_ONCE
        if held and (is_full or batch.schema != held[0].schema):
            yield pl.concat(held)
            held = []
        held.append(batch)
    yield pl.concat(held)


def _placed(scratch: Scratch, forest: Forest, block_starts: np.ndarray) -> Iterator[pl.DataFrame]:
    """The spool's messages, each with its block and its place in the forest."""
    position = np.full(forest.fate.size, -1, np.int32)
    position[forest.row] = np.arange(forest.row.size)
    opens_thread = np.zeros(forest.row.size, bool)
    opens_thread[forest.thread_starts[:-1]] = True
    written, names = 0, None
    if is_chat(scratch):
        speakers = pl.read_ipc((scratch.folder / _SPEAKERS).read_bytes())
        names = addressees.names_by_community(speakers)
    who = addressees.COLUMNS if names else ()
    with progress("Sorting into threads", forest.fate.size) as advance:
        for span, batch in spool_of(scratch).batches(_BLOCK_COLUMNS + who):
            if names:
                batch = batch.drop(who, strict=False).with_columns(
                    unaddressed=addressees.without_addressees(batch, names)
                )
            place = position[span][is_message := position[span] >= 0]
            block = np.searchsorted(block_starts, place, "right") - 1
            parent = np.maximum(forest.parent[place] - block_starts[block], -1)
            columns = {
                "block": block,
                "place": place,
                "row": np.arange(written, written + place.size, dtype=np.int32),
                "parent": parent.astype(np.int32),
                "depth": forest.depth[place],
                "opens_thread": opens_thread[place],
            }
            messages = batch if is_message.all() else batch.filter(is_message)
            yield messages.hstack(pl.DataFrame(columns))
            written += place.size
            advance(span.stop - span.start)


def _spread(spool: Spool, workers: Workers, parts: list[Part]) -> Iterator[Outcome[Written]]:
    """Have the workers read parts, up to the first that they cannot read alone."""
    if not workers.is_remote:
        largest = max(file.size for part in parts for file in part.files)
        workers = Workers(min(workers.jobs, readers_that_fit(largest)))
        if workers.jobs == 1:
            return
    with closing(workers.map(_read_part, [(part, _stamps(part)) for part in parts], spool)) as read:
        for outcome in read:
            if outcome is None:
                return
            yield outcome


def _read_part(stamped: tuple[Part, list[Any]], spool: Spool) -> Outcome[Written] | None:
    """Another machine may have no such files, or others at the same paths."""
    part, stamps = stamped
    with suppress(OSError):
        if _stamps(part) == stamps:
            return part.read_alone(spool.write)
    return None


def _stamps(part: Part) -> list[tuple[int, float]]:
    return [(stat.st_size, stat.st_mtime) for stat in (file.on_disk.stat() for file in part.files)]


def _detect_languages(forest: Forest, keys: Keys, scratch: Scratch) -> np.ndarray:
    """For each row read. A repeated row has the language of the one that was kept."""
    save_forest(scratch, forest)
    blocks = (
        read_partition(scratch.folder / "partitioned", index) for index in range(partition(scratch))
    )
    language = np.concatenate([split_threads(block, TextSettings()).language for block in blocks])
    ids = keys["id"][forest.row]
    by_id = np.argsort(ids)
    return language[by_id[np.searchsorted(ids, keys["id"], sorter=by_id).clip(max=ids.size - 1)]]


def block_cuts(forest: Forest) -> np.ndarray:
    """The first thread of each block, and the number of threads."""
    starts, size = forest.thread_starts, forest.row.size
    text_before = offsets_of(forest.text_bytes)[starts]
    by_number = np.searchsorted(starts, np.arange(0, size, block_messages(size)))
    by_text = np.searchsorted(text_before, np.arange(0, text_before[-1], _BLOCK_TEXT_BYTES))
    return np.unique(np.concatenate([by_number, by_text, [starts.size - 1]]))


def _why_no_messages(log: ReadLog) -> str:
    if not log.rows_read:
        return f"{describe_inputs(log)} holds no messages; check that the export finished."
    reasons = ", ".join(f"{count:,} {why.replace('_', ' ')}" for why, count in log.dropped.items())
    return (
        f"No message of {describe_inputs(log)} is left ({reasons}); check the file and any filters."
    )
