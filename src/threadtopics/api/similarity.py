"""Questions about how alike a run's topics are, among themselves and to other runs' topics."""

from functools import cached_property
from itertools import combinations
from os import PathLike
from pathlib import Path
from typing import cast

import numpy as np
import polars as pl

from threadtopics.analysis.similarity import similarity as alike
from threadtopics.analysis.similarity.matching import matches
from threadtopics.analysis.similarity.topic_tree import Node, broad_themes, topic_tree
from threadtopics.analysis.similarity.vectors import vectors_of, with_vectors
from threadtopics.analysis.top_words import top_word_ids
from threadtopics.api.results import VectorSource
from threadtopics.errors import SettingError, option
from threadtopics.store.stored_run import StoredRun

NEAREST = 10


class Similarity:
    """What `Run.similar` gives. Each answer is worked out when it is first asked for.

    >>> run.similar("cosine", threshold=0.9).groups
    []
    """

    def __init__(
        self,
        run: StoredRun,
        metric: str | None,
        threshold: float | None,
        vectors: str | Path | None,
    ) -> None:
        self.run, self.metric = run, (metric or alike.DEFAULT_METRIC).lower()
        usual = alike.metric_named(self.metric).threshold
        self.threshold = usual if threshold is None else threshold
        if not 0 <= self.threshold <= 1:
            raise SettingError(f"Set {option('threshold')} between 0 and 1, not {threshold}.")
        if vectors is not None:
            self.run = with_vectors(run, Path(vectors))

    @cached_property
    def matrix(self) -> np.ndarray:
        """Topics by topics, in the order of `run.topics`."""
        return alike.similarity_matrix(self.run, self.metric)

    @cached_property
    def pairs(self) -> pl.DataFrame:
        """The likely duplicates, closest first, with the words that they share and do not."""
        return alike.likely_duplicates(
            self.run, self.metric, self.threshold, similarity=self.matrix
        )

    def closest(self, n: int = NEAREST) -> pl.DataFrame:
        """The closest pairs, whatever the threshold.

        >>> run.similar("js").closest(3).height
        3
        """
        return alike.likely_duplicates(self.run, self.metric, -1, similarity=self.matrix, limit=n)

    @property
    def groups(self) -> list[list[int]]:
        """The ids that `pairs` joins, also by way of other topics: for `Run.edit(merges=...)`."""
        # SciPy's connected components take a quarter of a second to import.
        group_of = np.arange(len(self.matrix))
        for topic, is_close in enumerate(self.matrix >= self.threshold):
            joined = np.append(group_of[is_close], group_of[topic])
            group_of[np.isin(group_of, joined)] = joined.min()
        groups = (self.run.topic_ids[group_of == group].tolist() for group in np.unique(group_of))
        return [group for group in groups if len(group) > 1]

    def nearest(self, topic: int, n: int = NEAREST) -> pl.DataFrame:
        """The topics that are closest to one topic, as rows like those of `pairs`.

        >>> run.similar("js").nearest(0, n=2).height
        2
        """
        place = self._place_of(topic)
        others = alike.nearest_topics(self.matrix, n)[place]
        return alike.pair_table(self.run, self.matrix, np.full_like(others, place), others)

    @cached_property
    def tree(self) -> list[Node]:
        """The topics, and then the themes that join them two by two. The root is last."""
        return topic_tree(self.run, self.matrix)

    def themes(self, n: int | None = None) -> pl.DataFrame:
        """The tree cut into `n` broader themes, largest first.

        >>> run.similar("js").themes(2).height
        2
        """
        if n is not None and n < 1:
            raise SettingError(f"Ask for 1 or more themes, not {n}.")
        return pl.DataFrame(
            {
                "name": theme.name,
                "messages": theme.messages,
                "similarity": theme.similarity,
                "topics": list(theme.topics),
            }
            for theme in broad_themes(self.tree, n)
        )

    def match(self, *others: str | PathLike[str], topic: int | None = None) -> pl.DataFrame:
        """For each topic, or one, the closest topic in each other run. Runs or folders will do.

        The vocabularies may differ. Word vectors are this run's, so a word that it lacks has
        none; `coverage` is the share of the match's top words that this run knows.

        >>> run.similar("js").match("run")["match"].to_list()
        [0, 1, 2, 3, 4, 5]
        """
        runs = [StoredRun(Path(other).expanduser()) for other in others]
        if not runs:
            raise SettingError("Name at least one other run to match the topics with.")
        places = slice(None) if topic is None else [self._place_of(topic)]
        tables = [matches(self.run, other, self.metric)[places] for other in runs]
        return pl.concat(tables).sort("topic", maintain_order=True)

    def overlap(self, n: int = NEAREST) -> pl.DataFrame:
        """For each two metrics: how many of a topic's `n` nearest both name, on average.

        >>> run.similar().overlap(3)["nearest"][0]
        3
        """
        if self.run.topic_ids.size < 2:
            raise SettingError(f"{self.run.path} has one topic, which has no nearest; fit more.")
        nearest = {
            name: alike.nearest_topics(alike.similarity_matrix(self.run, name), n)
            for name in alike.METRICS
        }
        return pl.DataFrame(
            {
                "first": first,
                "second": second,
                "nearest": ours.shape[1],
                "shared": (ours[:, :, None] == theirs[:, None]).sum() / len(ours),
                "same_closest": (ours[:, 0] == theirs[:, 0]).mean(),
            }
            for (first, ours), (second, theirs) in combinations(nearest.items(), 2)
        )

    def vectors(self) -> VectorSource:
        """Where the word vectors came from, and the share of the top words that have one.

        >>> run.similar("wem").vectors()["file"] is None
        True
        """
        run = self.run
        top_ids = top_word_ids(run.topic_word, run.vocabulary.counts, alike.EMBEDDED_WORDS)
        return cast(VectorSource, vectors_of(run).describe(top_ids))

    @property
    def uses_vectors(self) -> bool:
        """Whether the metric needs word vectors."""
        return alike.METRICS[self.metric].needs_vectors

    def __repr__(self) -> str:
        return f"Likely duplicates ({self.metric} at least {self.threshold}): {self.pairs!r}"

    def _place_of(self, topic: int) -> int:
        self.run.topic_map.check(topic)
        return int(np.searchsorted(self.run.topic_ids, topic))
