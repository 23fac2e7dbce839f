"""Whole documents in clusters: a cheap stand-in for the model, in which large moves are easy."""

import numpy as np

from threadtopics.compiled import kernel
from threadtopics.models.leadbp.start.matrix import DocumentTerms
from threadtopics.models.leadbp.tuning import Tuning
from threadtopics.models.simd.lane_maths import larger, log
from threadtopics.models.simd.lanes import LANES, filled, load32, padded_copy, padded_zeros, store

_WORDS_COMPARED = 10_000
# Between these mean lengths of a document, the smoothing goes from the terse to the usual.
_TERSE_LENGTHS = (3, 5)


class Clustering:
    """A mixture model: a document draws its words from its one cluster and from the background."""

    def __init__(
        self, matrix: DocumentTerms, clusters: np.ndarray, n_clusters: int, tuning: Tuning
    ) -> None:
        self.matrix, self.clusters, self.n_clusters = matrix, clusters.astype(np.uint32), n_clusters
        self._tuning, length = tuning, matrix.sizes.mean()
        smoothings = tuning.terse_smoothing, tuning.cluster_smoothing
        self._smoothing = np.float32(np.interp(length, _TERSE_LENGTHS, smoothings))
        self._filler_odds = tuning.cluster_filler_odds * length / (length + tuning.terse_words)
        votes = matrix.originality * matrix.n_messages**tuning.replies_power
        votes *= (matrix.originality @ matrix.sizes) / (votes @ matrix.sizes)
        self._votes = votes.astype(np.float32)
        # The weight of each entry in its document's cluster. The rest is the background's.
        self._held = matrix.weights * self._votes[matrix.rows] / 2
        self.filler = np.bincount(matrix.words, self._held).astype(np.float32)
        self._counts = padded_zeros(matrix.n_words, n_clusters, dtype=np.float32)
        cells = matrix.words * np.int64(self._counts.shape[1]) + self.clusters[matrix.rows]
        np.add.at(self._counts.reshape(-1), cells, self._held)

    @property
    def counts(self) -> np.ndarray:
        """Words by clusters."""
        return self._counts[:, : self.n_clusters]

    @property
    def sizes(self) -> np.ndarray:
        """The number of documents in each cluster, with copies discounted."""
        return np.bincount(self.clusters, self.matrix.originality, self.n_clusters)

    def sweep(self, times: int) -> float:
        """Move each document in turn to the cluster that predicts it best without its own words.

        Returns how well they were predicted: the log probability of a word, plus a constant.
        """
        matrix, totals = self.matrix, self._counts.sum(axis=0)
        scale, scores = padded_zeros(2, self.n_clusters, dtype=np.float32)
        fits = np.zeros(matrix.n_documents)
        for _ in range(times):
            background = np.maximum(self.filler, 0) + np.float32(1e-3)
            background *= np.float32(self._filler_odds) / background.sum()
            members = np.bincount(self.clusters, minlength=self.n_clusters)
            prior = padded_copy(np.log((self.sizes + 1) / (self.sizes + 1).sum()), np.float32)
            _sweep(
                matrix.starts, matrix.words, matrix.weights, self._votes, background, prior, scale,
                scores, self.clusters, members, self._held, self.filler, self._counts, totals,
                fits, self._smoothing,
            )  # fmt: skip
        return float(matrix.originality @ fits / (matrix.originality @ matrix.sizes))

    def merge(self, n_clusters: int) -> None:
        """Join the two closest clusters until this many are left."""
        counts = self.counts
        if len(counts) > _WORDS_COMPARED:
            commonest = np.argsort(-np.einsum("ij->i", counts), kind="stable")[:_WORDS_COMPARED]
            counts = counts[np.sort(commonest)]
        counts = np.maximum(counts.T, 0, order="C")
        into = _merges(counts, self.n_clusters - n_clusters, self._tuning)
        left, into = np.unique(into, return_inverse=True)
        joined = padded_copy(into[:, None] == np.arange(left.size), np.float32)
        self._counts = self.counts @ joined
        self.clusters, self.n_clusters = into[self.clusters].astype(np.uint32), n_clusters


def _merges(counts: np.ndarray, n_merges: int, tuning: Tuning) -> np.ndarray:
    """The cluster that each ends up in. `counts`, clusters by words, is used up.

    A merge costs the squared Hellinger distance of the two, weighed by the smaller one's size.
    """
    sizes = counts.sum(axis=1) + np.float32(1e-6)
    counts *= counts.sum(axis=0) ** tuning.commonness_power
    roots = _roots(counts)
    everyone = np.arange(len(counts))
    into = everyone.copy()

    def costs(rows: np.ndarray) -> np.ndarray:
        cost = (1 - roots[rows] @ roots.T) * (
            1 / sizes[rows, None] + 1 / sizes
        ) ** -tuning.size_power
        cost[(rows[:, None] == everyone) | (into != everyone)] = np.inf
        return cost

    cost = costs(everyone)
    for _ in range(n_merges):
        kept, gone = sorted(divmod(int(cost.argmin()), len(counts)))
        counts[kept] += counts[gone]
        sizes[kept] += sizes[gone]
        roots[kept] = _roots(counts[kept])
        into[into == gone] = kept
        cost[kept] = cost[:, kept] = costs(np.array([kept]))[0]
        cost[gone] = cost[:, gone] = np.inf
    return into


def _roots(counts: np.ndarray) -> np.ndarray:
    return np.sqrt(counts / (counts.sum(axis=-1, keepdims=True) + np.float32(1e-6)))


@kernel
def _sweep(
    starts: np.ndarray,
    words: np.ndarray,
    weights: np.ndarray,
    votes: np.ndarray,
    background: np.ndarray,
    prior: np.ndarray,
    scale: np.ndarray,
    scores: np.ndarray,
    clusters: np.ndarray,
    members: np.ndarray,
    held_of: np.ndarray,
    filler: np.ndarray,
    counts: np.ndarray,
    totals: np.ndarray,
    fits: np.ndarray,
    least: np.float32,
) -> None:
    mass = least * np.float32(background.size)
    smoothing = filled(least)
    for document in range(clusters.size):
        cluster, first, stop = clusters[document], starts[document], starts[document + 1]
        held = np.float32(0)
        for entry in range(first, stop):
            counts[words[entry], cluster] -= held_of[entry]
            held += held_of[entry]
        totals[cluster] -= held

        for lane in range(0, scale.size, LANES):
            store(scale, lane, filled(np.float32(1)) / (load32(totals, lane) + mass))
            store(scores, lane, load32(prior, lane))
        for entry in range(first, stop):
            row, common, weight = counts[words[entry]], background[words[entry]], weights[entry]
            for lane in range(0, scale.size, LANES):
                topical = larger(load32(row, lane) + smoothing, smoothing) * load32(scale, lane)
                store(scores, lane, load32(scores, lane) + log(topical + common) * weight)

        # The last document of a cluster stays, so that no cluster is lost.
        members[cluster] -= 1
        best = scores[cluster]
        for other in range(members.size if members[cluster] else 0):
            if scores[other] > best:
                cluster, best = np.uint32(other), scores[other]
        members[cluster] += 1
        clusters[document], fits[document] = cluster, best

        held = np.float32(0)
        for entry in range(first, stop):
            word = words[entry]
            chance = (abs(counts[word, cluster]) + least) * scale[cluster]
            share = votes[document] * weights[entry] * chance / (chance + background[word])
            filler[word] += held_of[entry] - share
            counts[word, cluster] += share
            held_of[entry] = share
            held += share
        totals[cluster] += held
