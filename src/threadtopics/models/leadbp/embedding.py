"""A vector for each message, from word vectors that are learned from the corpus itself."""

import math
from functools import partial
from typing import NamedTuple

import numpy as np

from threadtopics.compiled import inline_kernel, kernel
from threadtopics.corpus.corpus import VECTORS, Corpus
from threadtopics.discourse.shifts.relations import sum_relatives
from threadtopics.models.leadbp.documents import pool_words
from threadtopics.models.leadbp.linear_algebra import main_axes
from threadtopics.models.leadbp.tuning import Tuning
from threadtopics.models.simd.lanes import (
    LANES,
    filled,
    load32,
    padded,
    padded_copy,
    padded_zeros,
    store,
    total,
)
from threadtopics.parallel import ordered_map
from threadtopics.row_maths import to_unit_rows

_MESSAGES_FOR_MEANS = 30_000
_LEAST_REPLIES_AN_AXIS = 10


class Embedding(NamedTuple):
    # Words by axes, with each word's idf as a factor.
    word_vectors: np.ndarray
    # The mean of the messages' unit vectors, which is taken off each.
    centre: np.ndarray
    # Turns an encoder's vectors toward what tells subjects apart. Empty without an encoder.
    encoder_axes: np.ndarray

    @property
    def is_encoded(self) -> bool:
        return self.encoder_axes.size > 0

    @property
    def kind(self) -> str:
        """Each kind of vectors has its own trained weights."""
        return "encoder" if self.is_encoded else "words"

    def of_encoded(self, encoded: np.ndarray) -> np.ndarray:
        # In double precision, how the rows are batched does not reach the bits that are kept.
        return to_unit_rows(encoded.astype(float) @ self.encoder_axes).astype(np.float16)

    def of_messages(self, corpus: Corpus, tuning: Tuning) -> np.ndarray:
        """Unit vectors, or zeros without words. Those of an encoder are joined on."""
        axes, width = self.centre.size, self.centre.size + len(self.encoder_axes)
        if self.word_vectors.shape != (corpus.n_words, padded(axes)):
            raise ValueError("the word vectors are not those of this corpus")
        vectors = padded_zeros(corpus.n_messages, width, dtype=np.float32)
        last_message, uses = np.full((2, corpus.n_words), -1, np.int32)
        _embed(
            corpus.offsets,
            corpus.word_ids,
            self.word_vectors,
            self.centre,
            last_message,
            uses,
            vectors,
        )
        if self.is_encoded:
            encoded = self.of_encoded(corpus.further[VECTORS])
            vectors *= np.float32((1 - tuning.encoded_share) ** 0.5)
            vectors[:, axes:width] = encoded * np.float32(tuning.encoded_share**0.5)
            vectors[corpus.lengths == 0] = 0
        return vectors


def learn_embedding(
    sample: Corpus, tuning: Tuning, random: np.random.Generator, jobs: int = 1
) -> Embedding:
    """Latent semantic analysis of messages and threads together.

    Threads bring together the words of a subject, which short messages rarely do alone.
    """
    levels = np.arange(sample.n_messages), sample.thread_of
    documents = list(ordered_map(partial(pool_words, sample), levels, jobs))
    idf = documents[0].idf()
    # Copies of one message would otherwise take an axis, or all of them.
    weights = (sample.lengths > 0) / sample.copies
    thread_lengths = tuning.thread_weight * np.sqrt(np.bincount(sample.thread_of, weights))
    scaled = zip(documents, (np.sqrt(weights), thread_lengths), strict=True)
    parts = list(ordered_map(lambda each: each[0].tf_idf(idf, each[1]), scaled, jobs))
    del documents, scaled
    axes, singular_values = main_axes(parts, tuning.axes, random, jobs)
    axes *= np.sqrt(singular_values)
    axes *= idf[:, None]
    word_vectors = padded_copy(axes, np.float32)
    uncentred = Embedding(
        word_vectors, np.zeros(word_vectors.shape[1], np.float32), np.zeros((0, 0))
    )
    first = next(sample.batches(_MESSAGES_FOR_MEANS))
    weights = weights[: first.n_messages].astype(np.float32)
    centre = weights @ uncentred.of_messages(first, tuning) / (weights.sum() + np.float32(1e-9))
    if VECTORS not in sample.further:
        return uncentred._replace(centre=centre)
    return Embedding(word_vectors, centre, _subject_axes(first, tuning))


def _subject_axes(corpus: Corpus, tuning: Tuning) -> np.ndarray:
    """An encoder also hears tone and form. The subject is what a message shares with its tree.

    So the axes are those of a canonical correlation between messages and their relatives.
    """
    vectors = corpus.further[VECTORS].astype(np.float32)
    identity = np.eye(vectors.shape[1])
    if np.count_nonzero(corpus.lengths[corpus.parent >= 0]) < _LEAST_REPLIES_AN_AXIS * len(
        identity
    ):
        return identity
    weighted = vectors * substance_of(corpus, tuning)[:, None]
    shared = weighted.T @ to_unit_rows(np.add(*sum_relatives(corpus, weighted)))
    variances, axes = np.linalg.eigh(weighted.T @ vectors + identity)
    whitening = axes / np.sqrt(variances)
    correlations, turned = np.linalg.eigh(whitening.T @ (shared + shared.T) @ whitening)
    return whitening @ turned * correlations.clip(1e-3) ** tuning.correlation_power


def substance_of(corpus: Corpus, tuning: Tuning) -> np.ndarray:
    return (corpus.lengths / (corpus.lengths + tuning.half_weight_words)).astype(np.float32)


@kernel
def _embed(
    offsets: np.ndarray,
    word_ids: np.ndarray,
    word_vectors: np.ndarray,
    centre: np.ndarray,
    last_message: np.ndarray,
    uses: np.ndarray,
    vectors: np.ndarray,
) -> None:
    for message in range(offsets.size - 1):
        vector = vectors[message]
        for token in range(offsets[message], offsets[message + 1]):
            word, weight = np.uint32(word_ids[token]), np.float32(1)
            if last_message[word] == message:
                # Together, a word's uses weigh the root of their number.
                uses[word] += 1
                weight = np.float32(math.sqrt(uses[word]) - math.sqrt(uses[word] - 1))
            else:
                last_message[word], uses[word] = message, 1
            for lane in range(0, centre.size, LANES):
                added = load32(word_vectors[word], lane) * weight
                store(vector, lane, load32(vector, lane) + added)
        if _to_unit(vector):
            for lane in range(0, centre.size, LANES):
                store(vector, lane, load32(vector, lane) + load32(centre, lane) * -1)
            _to_unit(vector)


@inline_kernel
def _to_unit(vector: np.ndarray) -> bool:
    """False if there is nothing to scale."""
    squares = filled(np.float32(0))
    for lane in range(0, vector.size, LANES):
        squares += load32(vector, lane) * load32(vector, lane)
    length = math.sqrt(total(squares))
    for lane in range(0, vector.size, LANES):
        store(vector, lane, load32(vector, lane) * (1 / (length + np.float32(1e-12))))
    return length > 0
