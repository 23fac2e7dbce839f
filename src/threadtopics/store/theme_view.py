"""A run seen at the level of its themes."""

from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np
import polars as pl

from threadtopics.store.messages import theme_of
from threadtopics.store.stored_run import StoredRun, topic_table
from threadtopics.store.topics.listing import topic_rows
from threadtopics.store.topics.topic_map import ThemeMap

if TYPE_CHECKING:
    from threadtopics.store.fitted import Fitted
    from threadtopics.store.topics.splits import Labeller

TOPIC_COLUMNS = ("topic", "parent_topic", "own_topic", "parent_own_topic")


class ThemeView(StoredRun):
    """Each theme stands in for a topic, so whatever works on a run's topics works on its themes.

    A message's theme is that of its topic. Its `probability` and `shift_probability` stay those
    of the run, since new ones would take labelling every message again.
    """

    def __init__(self, run: StoredRun) -> None:
        self.path, self._staged, self._run = run.path, run._staged, run
        self.manifest, self.edits = run.manifest, run.edits
        self.topic_map = ThemeMap(run.topic_map)
        self.topics = topic_table(topic_rows(run.manifest.theme_records, self.topic_map))

    @cached_property
    def fitted(self) -> "Fitted":
        return self._run.fitted

    @cached_property
    def labeller(self) -> "Labeller":
        finer = self._run.labeller
        places = np.searchsorted(self.topic_ids, self._run.topics["theme"])
        return finer._replace(groups=places[finer.groups])

    def titled(self, table: pl.LazyFrame) -> pl.LazyFrame:
        names = {name: name.replace("topic", "theme") for name in TOPIC_COLUMNS}
        return table.drop("theme", strict=False).rename(names, strict=False)

    def by_topic(self) -> StoredRun:
        return self._run

    def by_theme(self) -> StoredRun:
        return self

    def scan_messages(self) -> pl.LazyFrame:
        return self._run.scan_messages().with_columns(topic="theme")

    def scan_structure(self) -> pl.LazyFrame:
        themes = self._run.topic_map.theme_of
        return self._run.scan_structure().with_columns(theme_of(pl.col(TOPIC_COLUMNS), themes))
