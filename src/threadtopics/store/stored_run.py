"""A run folder, opened for reading. Everything large is read on demand."""

import zipfile
from collections.abc import Mapping
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from types import MappingProxyType
from typing import TYPE_CHECKING, Any

import msgspec
import numpy as np
import polars as pl

from threadtopics.store.block_files import BlockFiles
from threadtopics.store.files.damage import damage_reported
from threadtopics.store.files.layout import (
    CORPUS,
    MANIFEST,
    MESSAGES,
    MODEL,
    SPLITS,
    STRUCTURE,
    TOPICS_CSV,
)
from threadtopics.store.files.replace import table_hash
from threadtopics.store.files.spreadsheet import write_csv
from threadtopics.store.manifest import Manifest, read_manifest
from threadtopics.store.messages import with_all_labels
from threadtopics.store.topics.listing import own_rows
from threadtopics.store.topics.topic_map import Level
from threadtopics.store.topics.topic_threads import with_threads

if TYPE_CHECKING:
    from threadtopics.store.fitted import Fitted
    from threadtopics.store.topics.splits import Labeller
    from threadtopics.text.vocabulary import Vocabulary

_TOPIC_TYPES = pl.Schema(
    {
        "topic": pl.Int32(),
        "name": pl.String(),
        "messages": pl.Int64(),
        "share": pl.Float64(),
        "words": pl.List(pl.String),
        "threads": pl.Int64(),
        "largest_thread_share": pl.Float64(),
        "theme": pl.Int32(),
        "code": pl.String(),
        "new": pl.Boolean(),
    }
)


class StoredRun:
    # Tables that are read from memory, as their files may not be written yet.
    held: Mapping[str, pl.DataFrame] = MappingProxyType({})

    def __init__(self, path: str | Path, staged: Path | None = None) -> None:
        """The files in `staged`, if any, stand in for the run's: an edit before it is moved in."""
        self.path, self._staged = Path(path), staged
        self.manifest, self.topic_map = read_manifest(staged or self.path)
        self.edits = self.manifest.edits
        if not self.manifest.has_threads:
            topics = with_threads(self.manifest.topics, self.scan_structure())
            self.manifest = msgspec.structs.replace(self.manifest, topics=topics)
        # Largest first when fitted. `share` is of the messages that have a topic.
        self.topics = topic_table(own_rows(self.manifest, self.topic_map))

    @cached_property
    def fitted(self) -> "Fitted":
        from threadtopics.store.fitted import Fitted  # Listing and renaming topics need no numba.
        from threadtopics.store.topics.splits import load_finer

        with damage_reported(self.file(MODEL)):
            fitted = Fitted.load(self.file(MODEL))
            if sorted(fitted.topic_ids) != self.topic_map.model_ids:
                raise ValueError("the model is another run's")
        with damage_reported(self.file(SPLITS)):
            finer = load_finer(self.file(SPLITS), self.topic_map, len(fitted.vocabulary.words))
        return replace(fitted, finer=finer)

    @property
    def model_id(self) -> str:
        """Equal for runs whose topic ids mean the same, such as a fit and its applies."""
        return self.manifest.model.id

    @property
    def vocabulary(self) -> "Vocabulary":
        return self.fitted.vocabulary

    @property
    def topic_ids(self) -> np.ndarray:
        """The ids of the topics that are shown, rising, as in `topics`."""
        return self.topic_map.ids

    @property
    def level(self) -> Level:
        """What stands in the column `topic`, and the word for it in sentences."""
        return self.topic_map.level

    def titled(self, table: pl.LazyFrame) -> pl.LazyFrame:
        """A table of results, with its columns named for readers outside the program."""
        return table

    def by_topic(self) -> "StoredRun":
        return self

    def by_theme(self) -> "StoredRun":
        """The same run, with each theme standing in for a topic."""
        return self._theme_view

    @cached_property
    def _theme_view(self) -> "StoredRun":
        from threadtopics.store.theme_view import ThemeView

        return ThemeView(self)

    @cached_property
    def labeller(self) -> "Labeller":
        """The model that follows the splits, and the place in `topic_ids` of each of its topics."""
        from threadtopics.store.topics.splits import labeller_of

        return labeller_of(self.fitted, self.topic_map)

    @cached_property
    def topic_word(self) -> np.ndarray:
        """Word weights in tokens, with a row for each of `topic_ids`. Merged topics are summed."""
        return self.labeller.topic_word()

    @cached_property
    def names(self) -> pl.DataFrame:
        """What could be names in the input. A new run that shows this one's words keeps them."""
        from threadtopics.store.input_names import names_of

        return names_of(self)

    @property
    def blocks(self) -> BlockFiles:
        return BlockFiles(self.path / CORPUS, self.manifest.blocks)

    def file(self, name: str) -> Path:
        if self._staged and (self._staged / name).exists():
            return self._staged / name
        return self.path / name

    def scan_messages(self) -> pl.LazyFrame:
        return with_all_labels(self._scan(MESSAGES), self.topic_map.theme_of)

    def scan_structure(self) -> pl.LazyFrame:
        """Numbers about each message, in the same rows as `scan_messages`, for fast analysis.

        `row`, `thread` (numbered in hash order), `parent_row`, `depth`, `words` (known words),
        `copies`, `topic`, `parent_topic`, `own_topic` (from the message's words alone; null
        without words), `parent_own_topic` and `shift_probability`.
        """
        return self._scan(STRUCTURE)

    def check_files(self) -> None:
        """Notice now, and cheaply, a file that is missing or cut off."""
        self.scan_messages()
        self.scan_structure()
        for path in [self.path / MODEL, *self.blocks.paths]:
            with damage_reported(path):
                zipfile.ZipFile(path).close()

    def finish(self) -> None:
        """Write the files that the folder still lacks."""

    def _scan(self, name: str) -> pl.LazyFrame:
        if name in self.held:
            return self.held[name].lazy()
        with damage_reported(self.file(name)):
            table = pl.scan_parquet(self.file(name), glob=False, hive_partitioning=False)
            if table.select(pl.len()).collect().item() != self.manifest.ledger["messages"]:
                raise ValueError("rows are missing")
            return table


def topic_table(rows: list[dict[str, Any]]) -> pl.DataFrame:
    return pl.DataFrame(rows, schema={name: _TOPIC_TYPES[name] for name in rows[0]})


def write_topics(folder: Path, manifest: Manifest) -> Manifest:
    """topics.csv, and the manifest with its hash."""
    table = topic_table(own_rows(manifest, manifest.topic_map()))
    table = table.with_columns(pl.col("words").list.join(", "), pl.col(pl.Float64).round(6))
    write_csv(table, folder / TOPICS_CSV)
    return save_with_hashes(folder, manifest, table_hash(folder, TOPICS_CSV))


def save_with_hashes(folder: Path, manifest: Manifest, hashes: dict[str, str]) -> Manifest:
    tables = dict(sorted((manifest.tables | hashes).items()))
    (manifest := msgspec.structs.replace(manifest, tables=tables)).save(folder / MANIFEST)
    return manifest
