"""Write the files of a run that follow from its model, its labels and its edits."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from operator import call
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl
from msgspec.structs import replace

from threadtopics.analysis.shares.weighting import array_of
from threadtopics.analysis.themes import broad_word_ids
from threadtopics.analysis.top_words import names_from, shown_words
from threadtopics.analysis.word_spread import WordUses, count_uses, naming_word_ids
from threadtopics.execution.scratch import Scratch
from threadtopics.execution.workers import Workers
from threadtopics.parallel import beside, ordered_map
from threadtopics.pipeline.labelling import Labels
from threadtopics.pipeline.linking import load_forest, spool_of
from threadtopics.pipeline.message_table import MessageTable, TablePart
from threadtopics.pipeline.prepare import load_languages
from threadtopics.progress import progress
from threadtopics.report.page.page import write_report
from threadtopics.store.block_files import BlockFiles
from threadtopics.store.files.layout import CORPUS, MESSAGES_CSV, MODEL, REPORT, SPLITS, STRUCTURE
from threadtopics.store.files.replace import table_hash
from threadtopics.store.fitted import Fitted
from threadtopics.store.manifest import Manifest, TopicRecord
from threadtopics.store.messages import (
    Held,
    hold_or_write,
    theme_of,
    with_csv,
    write_held,
    write_messages,
)
from threadtopics.store.stored_run import StoredRun, write_topics
from threadtopics.store.topics.splits import labeller_of, save_finer
from threadtopics.store.topics.topic_threads import with_threads

WORDS_A_TOPIC = 15
# A batch of messages, their labels, and whether it is the first.
_ToLabel = tuple[pl.DataFrame | TablePart, pl.DataFrame, bool]


def write_new_messages(
    scratch: Scratch,
    fitted: Fitted,
    labels: Labels,
    ids: np.ndarray,
    themes: Mapping[int, int],
    workers: Workers,
    *,
    add_hashtag: bool,
) -> Held:
    """The labelled rows of a fit or an apply. Group g is the topic `ids[g]`."""
    table = new_messages(scratch, fitted, add_hashtag=add_hashtag)
    return write_labelled(scratch.folder / "run", table, table.schema, labels, ids, themes, workers)


def new_messages(scratch: Scratch, fitted: Fitted, *, add_hashtag: bool) -> MessageTable:
    return MessageTable(
        spool_of(scratch),
        load_forest(scratch),
        load_languages(scratch),
        add_hashtag=add_hashtag,
        vector_column=fitted.space.source.column if fitted.space else None,
    )


def labelled_messages(
    table: MessageTable, labels: Labels, ids: np.ndarray, themes: Mapping[int, int]
) -> pl.DataFrame:
    """What `write_labelled` writes, in memory."""
    items = _beside_labels(table, labels, ids, themes)
    return pl.concat(_labelled(item, table.schema.names()) for item in items)


def write_labelled(
    folder: Path,
    batches: Iterable[pl.DataFrame | TablePart],
    schema: pl.Schema,
    labels: Labels,
    ids: np.ndarray,
    themes: Mapping[int, int],
    workers: Workers,
) -> Held:
    """Write the messages with the columns of `labels` in place of their own, and the structure.

    The tables that it gives back are left to `write_summary` or `write_held`.
    """
    items = _beside_labels(batches, labels, ids, themes)
    with progress("Writing", labels.n_messages) as advance:

        def counted() -> Iterator[tuple[pl.DataFrame, bytes]]:
            for batch, lines in workers.map(_labelled_with_csv, items, schema.names()):
                yield batch, lines
                advance(batch.height)

        held = write_messages(folder, counted(), schema, labels.n_messages)
    structure = (labels.structure(rows, ids) for rows in labels.spans())
    schema = labels.structure(slice(0, 1), ids).schema
    return {**held, **hold_or_write(folder, STRUCTURE, structure, schema, labels.n_messages)}


def _beside_labels(
    batches: Iterable[pl.DataFrame | TablePart],
    labels: Labels,
    ids: np.ndarray,
    themes: Mapping[int, int],
) -> Iterator[_ToLabel]:
    first = 0
    for batch in batches:
        rows = slice(first, first := first + batch.height)
        yield batch, labels.columns(rows, ids, themes), rows.start == 0


def _labelled(item: _ToLabel, names: list[str]) -> pl.DataFrame:
    part, columns, _ = item
    batch = part.collect() if isinstance(part, TablePart) else part
    return pl.DataFrame([(columns if name in columns else batch)[name] for name in names])


def _labelled_with_csv(item: _ToLabel, names: list[str]) -> tuple[pl.DataFrame, bytes]:
    return with_csv(_labelled(item, names), is_first=item[2])


def relabel(run: StoredRun, manifest: Manifest, folder: Path) -> None:
    """Write in `folder` the messages and topics of `run` under the edits of `manifest`."""
    topic_map = manifest.topic_map()
    labeller, messages = labeller_of(run.fitted, topic_map), run.scan_messages()
    labels = Labels(run.blocks, manifest.ledger["messages"], *labeller, Workers())
    in_use = [division.parts[0] for division in topic_map.divisions]
    save_finer(folder / SPLITS, {first: run.fitted.finer[first] for first in in_use})
    batches = (messages[rows].collect() for rows in labels.spans())
    (folder / STRUCTURE).parent.mkdir()
    held = write_labelled(
        folder,
        batches,
        messages.collect_schema(),
        labels,
        topic_map.ids,
        topic_map.theme_of,
        Workers(),
    )
    with beside(lambda: write_held(folder, held)):
        _write_topics(folder, manifest, run.fitted, run.blocks, labels.sizes(), held)


def write_summary(
    folder: Path,
    manifest: Manifest,
    fitted: Fitted,
    sizes: np.ndarray,
    held: Held,
    *,
    report: bool = True,
) -> None:
    """The held tables, model, topic table, manifest and report. `sizes` follows the rising ids."""
    # The rest is mostly Python, and leaves other cores free for compressing.
    with beside(lambda: write_held(folder, held)):
        fitted.save(folder / MODEL)
        save_finer(folder / SPLITS, fitted.finer)
        blocks = BlockFiles(folder / CORPUS, manifest.blocks)
        uses = _write_topics(folder, manifest, fitted, blocks, sizes, held)
        if report:
            run, by, baseline = StoredRun(folder), manifest.report_by, manifest.report_baseline
            run.fitted, run.held = fitted, held
            write_report(run, folder / REPORT, by=by, baseline=baseline, uses=uses)


def _write_topics(
    folder: Path,
    manifest: Manifest,
    fitted: Fitted,
    blocks: BlockFiles,
    sizes: np.ndarray,
    held: Held,
) -> WordUses | None:
    """Returns the counts behind the names, if it needed any."""
    topic_map = manifest.topic_map()
    topic_word = labeller_of(fitted, topic_map).topic_word()
    if STRUCTURE in held:
        structure = held[STRUCTURE].lazy()
    else:
        structure = pl.scan_parquet(folder / STRUCTURE, glob=False, hive_partitioning=False)

    def count_words() -> WordUses | None:
        if not manifest.settings["text"]["names_from_messages"]:
            return None
        place = pl.col("topic").replace_strict(topic_map.ids, range(sizes.size), default=-1)
        return count_uses(
            blocks, array_of(structure.select(place.cast(pl.Int16))), *topic_word.shape
        )

    passes: list[Callable[[], Any]] = [count_words, lambda: table_hash(folder, MESSAGES_CSV)]
    uses, hashed = ordered_map(call, passes, len(passes))
    leading = uses and naming_word_ids(uses)
    lists = shown_words(topic_word, fitted.vocabulary, fitted.phrases, WORDS_A_TOPIC, leading)
    members = topic_map.members().values()
    lists = [
        manifest.words_kept("topic", ids) or new for ids, new in zip(members, lists, strict=True)
    ]
    total, names = max(int(sizes.sum()), 1), topic_map.names
    topics = [
        TopicRecord(topic, names.get(topic) or name, size, size / total, words)
        for topic, name, size, words in zip(
            topic_map.ids.tolist(), names_from(lists), sizes.tolist(), lists, strict=True
        )
    ]
    themes = _theme_records(topics, manifest, topic_word, fitted)
    by_theme = structure.with_columns(theme_of(pl.col("topic"), topic_map.theme_of))
    topics, themes = with_threads(topics, structure), with_threads(themes, by_theme)
    tables = manifest.tables | hashed
    write_topics(folder, replace(manifest, topics=topics, themes=themes, tables=tables))
    return uses


def _theme_records(
    topics: list[TopicRecord], manifest: Manifest, topic_word: np.ndarray, fitted: Fitted
) -> list[TopicRecord]:
    records, topic_map = [], manifest.topic_map()
    ids, names, vocabulary = topic_map.ids, topic_map.theme_names, fitted.vocabulary
    for theme, members in topic_map.themes.items():
        places = np.searchsorted(ids, members)
        ours = [topics[place] for place in places]
        words = ours[0].words
        if len(ours) > 1:
            leading = broad_word_ids(topic_word, places, vocabulary.counts)
            weights = topic_word[places].sum(axis=0, keepdims=True)
            (words,) = shown_words(weights, vocabulary, fitted.phrases, WORDS_A_TOPIC, [leading])
        words = manifest.words_kept("theme", members) or words
        size, share = sum(each.messages for each in ours), sum(each.share for each in ours)
        records.append(TopicRecord(theme, "", size, min(share, 1), words))
    named = zip(records, names_from(record.words for record in records), strict=True)
    return [replace(record, name=names.get(record.topic) or name) for record, name in named]
