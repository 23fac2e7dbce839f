"""Where the rounds start with a codebook: each message at the definition nearest to it."""

import numpy as np

from threadtopics.corpus.blocks import Arrays
from threadtopics.corpus.corpus import Corpus
from threadtopics.discourse.shifts.relations import blend
from threadtopics.models.leadbp.documents import copy_weights
from threadtopics.models.leadbp.evidence.codes import CodeEvidence
from threadtopics.models.leadbp.evidence.source import ThreadReading
from threadtopics.models.leadbp.linear_algebra import sum_by_group
from threadtopics.models.leadbp.reader import Reader
from threadtopics.models.leadbp.start.search import find_clusters, map_readings

# The part of a message's words that its first topic gets. The rest is the background's.
_TOPICAL = 0.3


def coded_totals(
    sample: Corpus,
    reader: Reader,
    codes: CodeEvidence,
    n_topics: int,
    random: np.random.Generator,
    jobs: int,
) -> Arrays:
    """Totals like those of a round. Free topics start as the clusters that no code describes."""
    n_codes = len(codes.directions)

    def matched(_: slice, reading: ThreadReading) -> np.ndarray:
        return blend(reading.corpus, codes.matches(reading), reader.tuning.blend)[:, :n_codes]

    def summed(rows: slice, reading: ThreadReading) -> np.ndarray:
        votes = weights[rows] * reading.substance
        return sum_by_group(reading.vectors, topics[rows], votes, n_topics)

    matches = np.concatenate(list(map_readings(matched, sample, reader, jobs)))
    topics, weights = matches.argmax(axis=1), copy_weights(sample)
    if n_topics > n_codes:
        clusters, _ = find_clusters(sample, reader, n_topics, random, jobs)
        sums = np.array([np.bincount(clusters, column * weights, n_topics) for column in matches.T])
        described = sums.max(axis=0) / (np.bincount(clusters, weights, n_topics) + 1)
        free = np.argsort(np.argsort(described, kind="stable")) + n_codes
        # A code's subject may be too small for a cluster, so it takes only its better matches
        # from those that are given up, and keeps its very best wherever they are.
        best = matches.max(axis=1)
        is_free = (free[clusters] < n_topics) & (
            best < np.quantile(best, 1 - 0.25 * n_codes / n_topics)
        )
        topics = np.where(is_free, free[clusters], topics)
        weights = weights * (is_free | (best >= np.quantile(best, 1 - n_codes / n_topics)))

    counts = np.zeros((sample.n_words, n_topics + 1), np.float32)
    cells = sample.word_ids, np.repeat(topics, sample.lengths)
    np.add.at(counts, cells, np.repeat(weights * _TOPICAL, sample.lengths).astype(np.float32))
    counts[:, -1] = counts.sum(axis=1)
    vector_sums = sum(map_readings(summed, sample, reader, jobs))
    leaders = np.bincount(topics, weights * (sample.parent < 0), n_topics)
    return {"word_counts": counts, "vector_sums": np.asarray(vector_sums), "leaders": leaders}
