"""A run folder, opened for reading. Everything large is read on demand."""

import zipfile
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from threadtopics.errors import RunError
from threadtopics.store.arrays import load_json
from threadtopics.store.block_files import BlockFiles
from threadtopics.store.damage import damage_reported
from threadtopics.store.edits import Edit, TopicMap
from threadtopics.store.fitted import Fitted
from threadtopics.store.layout import (
    CORPUS,
    FORMAT_VERSION,
    MANIFEST,
    MESSAGES,
    MODEL,
    STRUCTURE,
)
from threadtopics.store.replace import recover
from threadtopics.text.vocabulary import Vocabulary

TOPIC_SCHEMA = pl.Schema(
    {
        "topic": pl.Int32(),
        "name": pl.String(),
        "messages": pl.Int64(),
        "share": pl.Float64(),
        "words": pl.List(pl.String),
    }
)
_MANIFEST_PARTS: dict[str, type] = {
    "settings": dict,
    "model": dict,
    "vocabulary": dict,
    "inputs": list,
    "versions": dict,
    "ledger": dict,
    "blocks": int,
    "tables": dict,
}


class StoredRun:
    def __init__(self, path: str | Path) -> None:
        self.path = Path(path)
        self.manifest = read_manifest(self.path)
        with damage_reported(self.path / MANIFEST):
            for part, kind in _MANIFEST_PARTS.items():
                if not isinstance(self.manifest[part], kind):
                    raise TypeError(part)
            self.edits = [Edit.from_json(edit) for edit in self.manifest["edits"]]
            self.topic_map = topic_map_of(self.manifest, self.edits)
            # Largest first when fitted. `share` is of the messages that have a topic.
            self.topics = pl.DataFrame(self.manifest["topics"], schema=TOPIC_SCHEMA)

    @cached_property
    def fitted(self) -> Fitted:
        with damage_reported(self.path / MODEL):
            fitted = Fitted.load(self.path / MODEL)
            if sorted(fitted.topic_ids) != list(range(self.topic_map.shown.size)):
                raise ValueError("the model is another run's")
            return fitted

    @property
    def model_id(self) -> str:
        """Equal for runs whose topic ids mean the same, such as a fit and its applies."""
        return self.manifest["model"]["id"]

    @property
    def vocabulary(self) -> Vocabulary:
        return self.fitted.vocabulary

    @property
    def topic_ids(self) -> np.ndarray:
        """The ids of the topics that are shown, rising, as in `topics`."""
        return self.topic_map.ids

    @property
    def groups(self) -> np.ndarray:
        """For `model.infer`: the place in `topic_ids` of each of the model's topics."""
        return groups_of(self.fitted, self.topic_map)

    @cached_property
    def topic_word(self) -> np.ndarray:
        """Word weights in tokens, with a row for each of `topic_ids`. Merged topics are summed."""
        return pooled_topic_word(self.fitted, self.topic_map)

    @property
    def blocks(self) -> BlockFiles:
        return BlockFiles(self.path / CORPUS, self.manifest["blocks"])

    def scan_messages(self) -> pl.LazyFrame:
        return self._scan(MESSAGES)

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

    def _scan(self, name: str) -> pl.LazyFrame:
        with damage_reported(self.path / name):
            table = pl.scan_parquet(self.path / name, glob=False, hive_partitioning=False)
            if table.select(pl.len()).collect().item() != self.manifest["ledger"]["messages"]:
                raise ValueError("rows are missing")
            return table


def read_manifest(folder: Path) -> dict[str, Any]:
    recover(folder)
    if not (folder / MANIFEST).is_file():
        what = f"has no {MANIFEST}" if folder.exists() else "does not exist"
        raise RunError(f"{folder} {what}; name a folder that 'threadtopics fit' wrote.")
    with damage_reported(folder / MANIFEST):
        manifest: dict[str, Any] = load_json(folder / MANIFEST)
        check_format(manifest, folder)
    return manifest


def check_format(manifest: dict[str, Any], path: Path) -> None:
    if manifest["format_version"] > FORMAT_VERSION:
        raise RunError(
            f"{path} is in run format {manifest['format_version']} and this release reads up to "
            f"{FORMAT_VERSION}; upgrade threadtopics to open it."
        )


def topic_map_of(manifest: dict[str, Any], edits: list[Edit]) -> TopicMap:
    seeded = {int(topic): name for topic, name in manifest["seeded_names"].items()}
    return TopicMap(manifest["model"]["settings"]["n_topics"], seeded, edits)


def groups_of(fitted: Fitted, topic_map: TopicMap) -> np.ndarray:
    return np.searchsorted(topic_map.ids, topic_map.shown[fitted.topic_ids])


def pooled_topic_word(fitted: Fitted, topic_map: TopicMap) -> np.ndarray:
    pooled = np.zeros((topic_map.ids.size, len(fitted.vocabulary.words)), np.float32)
    for group, weights in zip(groups_of(fitted, topic_map), fitted.model.topic_word_, strict=True):
        pooled[group] += weights
    return pooled
