"""Samplers in which each token has a topic of its own: LDA's, and SATM's, which builds on it."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from threadtopics.compiled import inline_kernel, kernel
from threadtopics.corpus.blocks import Arrays
from threadtopics.corpus.corpus import Corpus
from threadtopics.models.published.samplers.chain import Sampler, cross_count
from threadtopics.models.simd.draws import stay_or_move, sweep_key, uniform, word_ahead
from threadtopics.models.simd.lanes import (
    LANES,
    bits_above,
    filled,
    keep_loops_rolled,
    load32,
    load64,
    lowest_bit,
    padded,
    padded_copy,
    padded_zeros,
    prefetch,
    replaced,
    store,
    total,
)

# SATM's probability for a word that a pseudo-document lacks.
UNSEEN = 1e-10
# A pseudo-document's weight is rescaled after this many words, and so that the best is this.
_SAFE_FACTORS = 16
_PEAK = 1e250


class _TokenCounts(NamedTuple):
    n_topics: int
    topic_prior: np.float32
    word_prior: np.float32
    word_mass: np.float32
    word_topic: np.ndarray
    tokens: np.ndarray
    # 1 / (tokens + word_mass); 0 in the padding, which so gets no weight.
    inverse: np.ndarray
    weights: np.ndarray


@dataclass(eq=False)
class _TokenSampler(Sampler):
    corpus: Corpus
    n_topics: int
    topic_prior: float
    word_prior: float

    def random_assignments(self, random: np.random.Generator) -> Arrays:
        return {"topic": random.integers(self.n_topics, size=self.corpus.n_tokens, dtype=np.int16)}

    def count(self) -> None:
        word_topic = cross_count(
            self.corpus.word_ids, self.assignments["topic"], self.corpus.n_words, self.n_topics
        )
        self.word_topic = word_topic[:, : self.n_topics]
        tokens = self.word_topic.sum(axis=0)
        word_mass = np.float32(self.corpus.n_words * self.word_prior)
        self._topics = _TokenCounts(
            self.n_topics,
            np.float32(self.topic_prior),
            np.float32(self.word_prior),
            word_mass,
            word_topic,
            padded_copy(tokens),
            padded_copy(1 / (tokens.astype(np.float32) + word_mass), np.float32),
            padded_zeros(self.n_topics, dtype=np.float32),
        )


@dataclass(eq=False)
class DocumentSampler(_TokenSampler):
    """The collapsed Gibbs sampler of LDA."""

    # Document d is the tokens documents[d]:documents[d + 1].
    documents: np.ndarray

    def sweep(self, random: np.random.Generator) -> None:
        _sweep_documents(
            self.documents,
            self.corpus.word_ids,
            self.assignments["topic"],
            self._topics,
            padded_zeros(self.n_topics),
            sweep_key(random),
        )


class _PseudoDocuments(NamedTuple):
    threshold: float
    document_topic: np.ndarray
    sizes: np.ndarray
    # The sizes, and each word's share of each pseudo-document, at the start of the sweep.
    first_sizes: np.ndarray
    word_shares: np.ndarray
    fit: np.ndarray
    candidates: np.ndarray
    running: np.ndarray


@dataclass(eq=False)
class AggregationSampler(_TokenSampler):
    """SATM's heuristic: tokens also move among the pseudo-documents that fit their message."""

    n_documents: int
    threshold: float

    def random_assignments(self, random: np.random.Generator) -> Arrays:
        document = random.integers(self.n_documents, size=self.corpus.n_tokens, dtype=np.int16)
        return super().random_assignments(random) | {"document": document}

    def count(self) -> None:
        super().count()
        size = self.n_documents
        document_topic = cross_count(
            self.assignments["document"], self.assignments["topic"], size, self.n_topics
        )
        self._pseudo = _PseudoDocuments(
            float(self.threshold),
            document_topic,
            padded_copy(document_topic.sum(axis=1)),
            padded_zeros(size),
            padded_zeros(self.corpus.n_words, size, dtype=np.float32),
            padded_zeros(size, dtype=np.float64),
            np.zeros(padded(size), np.int64),
            np.zeros(size),
        )

    def sweep(self, random: np.random.Generator) -> None:
        self._pseudo.first_sizes[:] = self._pseudo.sizes
        self._pseudo.word_shares.fill(UNSEEN)
        _sweep_snippets(
            self.corpus.offsets,
            self.corpus.word_ids,
            self.assignments["topic"],
            self.assignments["document"],
            self._topics,
            self._pseudo,
            sweep_key(random),
        )


@inline_kernel
def _redraw(
    topics: _TokenCounts, in_document: np.ndarray, word: int, old: np.int64, draw: float
) -> np.int64:
    """Draw a token's topic anew. It stays in the counts unless it moves, which most do not."""
    keep_loops_rolled()
    in_word, one = topics.word_topic[word], np.float32(1)
    own = (
        (np.float32(in_document[old] - 1) + topics.topic_prior)
        * (np.float32(in_word[old] - 1) + topics.word_prior)
        / (np.float32(topics.tokens[old] - 1) + topics.word_mass)
    )
    sums = filled(np.float32(0))
    for start in range(0, in_word.size, LANES):
        weights = (
            (load32(in_document, start) + topics.topic_prior)
            * (load32(in_word, start) + topics.word_prior)
            * load32(topics.inverse, start)
        )
        weights = replaced(weights, old - start, 0)
        store(topics.weights, start, weights)
        sums += weights
    new = stay_or_move(old, own, topics.weights, sums, topics.n_topics, draw)
    if new == old:
        return old
    for topic, change in ((old, -1), (new, 1)):
        in_document[topic] += change
        in_word[topic] += change
        topics.tokens[topic] += change
        topics.inverse[topic] = one / (np.float32(topics.tokens[topic]) + topics.word_mass)
    return new


@kernel
def _sweep_documents(
    documents: np.ndarray,
    word_ids: np.ndarray,
    topic: np.ndarray,
    topics: _TokenCounts,
    in_document: np.ndarray,
    key: int,
) -> None:
    keep_loops_rolled()
    for document in range(documents.size - 1):
        first, stop = documents[document], documents[document + 1]
        for token in range(first, stop):
            in_document[topic[token]] += 1
        for token in range(first, stop):
            prefetch(topics.word_topic[word_ahead(word_ids, token)])
            old, draw = np.int64(topic[token]), uniform(key, token)
            topic[token] = _redraw(topics, in_document, word_ids[token], old, draw)
        for token in range(first, stop):
            in_document[topic[token]] = 0


@kernel
def _sweep_snippets(
    offsets: np.ndarray,
    word_ids: np.ndarray,
    topic: np.ndarray,
    document: np.ndarray,
    topics: _TokenCounts,
    pseudo: _PseudoDocuments,
    key: int,
) -> None:
    keep_loops_rolled()
    for token in range(word_ids.size):
        share = np.float32(1) / np.float32(pseudo.sizes[document[token]])
        pseudo.word_shares[word_ids[token], document[token]] += share
    for message in range(offsets.size - 1):
        first, stop = offsets[message], offsets[message + 1]
        if first == stop:
            continue
        n_candidates = _find_candidates(pseudo, word_ids[first:stop])
        for token in range(first, stop):
            prefetch(topics.word_topic[word_ahead(word_ids, token)])
            prefetch(pseudo.word_shares[word_ahead(word_ids, token)])
            old, home = np.int64(topic[token]), np.int64(document[token])
            if n_candidates > 1 or pseudo.candidates[0] != home:
                home = _rehouse(topics, pseudo, n_candidates, home, old, uniform(key, 2 * token))
                document[token] = home
            draw = uniform(key, 2 * token + 1)
            topic[token] = _redraw(topics, pseudo.document_topic[home], word_ids[token], old, draw)


@inline_kernel
def _find_candidates(pseudo: _PseudoDocuments, words: np.ndarray) -> int:
    """Weigh each pseudo-document as the source of these words, and list the likely ones."""
    keep_loops_rolled()
    fit = pseudo.fit
    for start in range(0, fit.size, LANES):
        store(fit, start, load64(pseudo.first_sizes, start))
    scale = 1.0
    for first in range(0, words.size, _SAFE_FACTORS):
        sums = filled(0.0)
        for start in range(0, fit.size, LANES):
            weights = load64(fit, start) * scale * _PEAK
            for place in range(first, min(first + _SAFE_FACTORS, words.size)):
                weights *= load64(pseudo.word_shares[words[place]], start)
            store(fit, start, weights)
            sums += weights
        scale = 1 / total(sums)
    found = 0
    for start in range(0, fit.size, LANES):
        bits = bits_above(load64(fit, start) * scale, pseudo.threshold)
        while bits:
            pseudo.candidates[found] = start + lowest_bit(bits)
            found += 1
            bits &= bits - 1
    if not found:
        pseudo.candidates[0] = 0
        for document in range(fit.size):
            if fit[document] > fit[pseudo.candidates[0]]:
                pseudo.candidates[0] = document
    return max(found, 1)


@inline_kernel
def _rehouse(
    topics: _TokenCounts,
    pseudo: _PseudoDocuments,
    n_candidates: int,
    home: np.int64,
    topic: np.int64,
    draw: float,
) -> np.int64:
    """Draw a token's pseudo-document anew, given its topic."""
    keep_loops_rolled()
    pseudo.document_topic[home, topic] -= 1
    pseudo.sizes[home] -= 1
    topic_mass = topics.n_topics * np.float64(topics.topic_prior)
    running = 0.0
    for place in range(n_candidates):
        document = pseudo.candidates[place]
        share = pseudo.document_topic[document, topic] + np.float64(topics.topic_prior)
        running += pseudo.fit[document] * share / (pseudo.sizes[document] + topic_mass)
        pseudo.running[place] = running
    chosen = 0
    for place in range(n_candidates - 1):
        chosen += pseudo.running[place] <= draw * running
    home = pseudo.candidates[chosen]
    pseudo.document_topic[home, topic] += 1
    pseudo.sizes[home] += 1
    return home
