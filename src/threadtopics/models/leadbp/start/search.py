"""Where the rounds start: too many clusters of branches, merged step by step into the topics."""

from collections.abc import Callable, Iterator
from functools import partial
from typing import TypeVar

import numpy as np

from threadtopics.corpus.blocks import Arrays
from threadtopics.corpus.corpus import Corpus
from threadtopics.discourse.shifts.relations import blend
from threadtopics.models.leadbp.documents import cut_branches
from threadtopics.models.leadbp.evidence.source import ThreadReading
from threadtopics.models.leadbp.linear_algebra import k_means, merge_clusters, sum_by_group
from threadtopics.models.leadbp.reader import Reader
from threadtopics.models.leadbp.start.clustering import Clustering
from threadtopics.models.leadbp.start.matrix import tabulate
from threadtopics.offsets import offsets_of
from threadtopics.parallel import ordered_map
from threadtopics.row_maths import to_unit_rows

Result = TypeVar("Result")

_LEAST_SPARE_CLUSTERS, _MOST_SPARE_CLUSTERS = 35, 300
_SHRINK = 1.45
_FIRST_SWEEPS, _SWEEPS_AFTER_MERGING = 3, 2
_MESSAGES_AT_A_TIME = 5_000


def find_clusters(
    sample: Corpus, reader: Reader, n_topics: int, random: np.random.Generator, jobs: int
) -> tuple[np.ndarray, Arrays]:
    """Each message's cluster, and totals like those of a round."""
    tuning = reader.tuning
    # Only a corpus of middling size needs short branches. In a tiny one the vectors say too
    # little to cut by, and in a large one whole threads show the subjects well enough.
    bar = tuning.branch_tokens * (1 + tuning.tiny_corpus_tokens / sample.n_tokens)
    largeness = sample.n_tokens / (n_topics * tuning.large_topic_tokens)
    bar *= max(largeness, 1)
    branches = _Branches(sample, reader, jobs)
    matrix = tabulate(sample, branches.cut, round(bar), n_topics)
    own, blended = branches.vectors

    n_clusters = n_topics + int(np.clip(2 * n_topics, _LEAST_SPARE_CLUSTERS, _MOST_SPARE_CLUSTERS))
    weights = np.sqrt(matrix.sizes) * matrix.originality
    clusters = k_means(to_unit_rows(blended), weights, n_clusters, random, jobs)
    if reader.embedding.is_encoded:
        # An encoder knows better than the words which clusters belong together.
        n_clusters = n_topics
        clusters = merge_clusters(blended, weights, clusters, n_clusters)
    clustering = Clustering(matrix, clusters, n_clusters, tuning)
    # With much text for each topic, the clusters settle a sweep sooner.
    spared = int(largeness > 1)
    clustering.sweep(_FIRST_SWEEPS - spared)
    while clustering.n_clusters > n_topics:
        clustering.merge(max(int(clustering.n_clusters / _SHRINK), n_topics))
        clustering.sweep(_SWEEPS_AFTER_MERGING - spared)

    counts = np.zeros((sample.n_words, n_topics + 1), np.float32)
    counts[matrix.word_ids] = np.maximum(np.column_stack([clustering.counts, clustering.filler]), 0)
    return clustering.clusters[matrix.document_of], {
        "word_counts": counts,
        "vector_sums": sum_by_group(own, clustering.clusters, matrix.originality, n_topics),
        "leaders": clustering.sizes,
    }


def map_readings(
    work: Callable[[slice, ThreadReading], Result], sample: Corpus, reader: Reader, jobs: int
) -> Iterator[Result]:
    """On a few threads at a time, as the vectors of a whole sample would take much memory.

    `work` also gets their messages' place in the sample.
    """
    batches = list(sample.batches(_MESSAGES_AT_A_TIME))
    firsts = offsets_of(np.array([batch.n_messages for batch in batches]))
    return ordered_map(
        lambda i: work(slice(*firsts[i : i + 2]), reader.read(batches[i])),
        range(len(batches)),
        jobs,
    )


class _Branches:
    """Cuts a sample into documents, and sums their vectors while it has them at hand."""

    # Of each document with words in the last cut: as they are, and blended with their trees.
    vectors: np.ndarray

    def __init__(self, sample: Corpus, reader: Reader, jobs: int) -> None:
        self._sample, self._reader, self._jobs = sample, reader, jobs

    def cut(self, bar: int) -> np.ndarray:
        """Each message's document."""
        cuts = map_readings(partial(self._cut_batch, bar), self._sample, self._reader, self._jobs)
        documents, sums = zip(*cuts, strict=True)
        self.vectors = np.concatenate(sums, axis=1)
        firsts = offsets_of(np.array([each.max() + 1 for each in documents]))
        return np.concatenate([each + firsts[i] for i, each in enumerate(documents)])

    def _cut_batch(self, bar: int, _: slice, reading: ThreadReading) -> tuple[np.ndarray, ...]:
        corpus, vectors, substance = reading.corpus, reading.vectors, reading.substance
        shift = self._reader.prior_shift(reading)[0]
        document_of = cut_branches(corpus, shift / (1.001 - shift), bar)
        has_words = np.bincount(document_of, corpus.lengths) > 0
        blended = blend(corpus, vectors * substance[:, None], self._reader.tuning.blend)
        sums = [
            sum_by_group(each, document_of, substance, has_words.size)[has_words]
            for each in (vectors, to_unit_rows(blended))
        ]
        return document_of, np.array(sums)
