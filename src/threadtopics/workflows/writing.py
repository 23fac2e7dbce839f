"""Write the files of a run that follow from its model, its labels and its edits."""

from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path

import numpy as np
import polars as pl
from msgspec.structs import replace

from threadtopics.analysis.shares.weighting import array_of
from threadtopics.analysis.themes import broad_word_ids
from threadtopics.analysis.top_words import names_from, shown_words
from threadtopics.analysis.word_spread import WordUses, count_uses, naming_word_ids
from threadtopics.execution.scratch import Scratch
from threadtopics.execution.workers import Workers
from threadtopics.parallel import beside
from threadtopics.pipeline.labelling import Labels
from threadtopics.pipeline.linking import load_forest, spool_of
from threadtopics.pipeline.message_table import MessageTable, TablePart
from threadtopics.pipeline.prepare import load_languages
from threadtopics.progress import progress
from threadtopics.report.page.page import write_report
from threadtopics.store.block_files import BlockFiles
from threadtopics.store.files.layout import CORPUS, MODEL, REPORT, SPLITS, STRUCTURE
from threadtopics.store.fitted import Fitted
from threadtopics.store.manifest import Manifest, TopicRecord
from threadtopics.store.messages import MessageFiles, theme_of, with_csv
from threadtopics.store.stored_run import StoredRun, save_with_hashes, write_topics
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
) -> MessageFiles:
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
) -> MessageFiles:
    """Write the messages with the columns of `labels` in place of their own, and the structure.

    `write_summary` finishes the files.
    """
    files = MessageFiles(folder, labels.n_messages)
    items = _beside_labels(batches, labels, ids, themes)
    with progress("Writing", labels.n_messages) as advance:

        def counted() -> Iterator[tuple[pl.DataFrame, bytes]]:
            for batch, lines in workers.map(_labelled_with_csv, items, schema.names()):
                yield batch, lines
                advance(batch.height)

        files.add_messages(counted(), schema)
    structure = (labels.structure(rows, ids) for rows in labels.spans())
    files.add_structure(structure, labels.structure(slice(0, 1), ids).schema)
    return files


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
    files = write_labelled(
        folder,
        batches,
        messages.collect_schema(),
        labels,
        topic_map.ids,
        topic_map.theme_of,
        Workers(),
    )
    with beside(files.finish) as hashed:
        manifest, _ = _write_topics(folder, manifest, run.fitted, run.blocks, labels.sizes(), files)
    save_with_hashes(folder, manifest, hashed.result())


def write_summary(
    folder: Path,
    manifest: Manifest,
    fitted: Fitted,
    sizes: np.ndarray,
    files: MessageFiles,
    *,
    report: bool = True,
) -> None:
    """The model, topic table, manifest and report. `sizes` follows the rising topic ids."""

    def store() -> dict[str, str]:
        hashed = files.finish()
        fitted.save(folder / MODEL)
        save_finer(folder / SPLITS, fitted.finer)
        return hashed

    # The rest is mostly Python, and leaves another core free.
    with beside(store) as hashed:
        blocks = BlockFiles(folder / CORPUS, manifest.blocks)
        manifest, uses = _write_topics(folder, manifest, fitted, blocks, sizes, files)
        if report:
            run, by, baseline = StoredRun(folder), manifest.report_by, manifest.report_baseline
            run.fitted, run.held = fitted, files.held
            write_report(run, folder / REPORT, by=by, baseline=baseline, uses=uses)
    save_with_hashes(folder, manifest, hashed.result())


def _write_topics(
    folder: Path,
    manifest: Manifest,
    fitted: Fitted,
    blocks: BlockFiles,
    sizes: np.ndarray,
    files: MessageFiles,
) -> tuple[Manifest, WordUses | None]:
    """Gives the manifest as it was saved, and the counts behind the names, if it needed any."""
    topic_map = manifest.topic_map()
    topic_word = labeller_of(fitted, topic_map).topic_word()
    if STRUCTURE in files.held:
        structure = files.held[STRUCTURE].lazy()
    else:
        structure = pl.scan_parquet(folder / STRUCTURE, glob=False, hive_partitioning=False)
    uses = None
    if manifest.settings["text"]["names_from_messages"]:
        place = pl.col("topic").replace_strict(topic_map.ids, range(sizes.size), default=-1)
        places = array_of(structure.select(place.cast(pl.Int16)))
        uses = count_uses(blocks, places, *topic_word.shape)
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
    return write_topics(folder, replace(manifest, topics=topics, themes=themes)), uses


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
