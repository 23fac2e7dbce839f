"""A codebook as evidence: a message speaks for the codes whose words and meaning it shares."""

from dataclasses import dataclass, field, replace

import numpy as np

from threadtopics.corpus.blocks import Arrays, Counts
from threadtopics.corpus.corpus import Corpus
from threadtopics.models.leadbp.documents import pool_words
from threadtopics.models.leadbp.evidence.source import Assignment, ThreadReading
from threadtopics.models.leadbp.evidence.vectors import VectorEvidence
from threadtopics.models.leadbp.reader import Reader
from threadtopics.models.leadbp.tuning import Tuning
from threadtopics.models.simd.lanes import padded_copy, padded_zeros
from threadtopics.row_maths import to_unit_rows
from threadtopics.sparse import sum_rows


@dataclass(frozen=True)
class CodeEvidence:
    """The first topics are the codes. Their definitions stay as they are, whatever is learned."""

    tuning: Tuning
    # Words by codes, and codes by axes: each code has a unit vector in both.
    words: np.ndarray = field(default_factory=lambda: np.zeros((0, 0)))
    directions: np.ndarray = field(default_factory=lambda: np.zeros((0, 0)))

    def defined(
        self, sample: Corpus, reader: Reader, words: list[list[int]], encoded: list[list[float]]
    ) -> "CodeEvidence":
        """From each definition's word ids and, with an encoder, its vector."""
        uses = np.array(
            [np.bincount(np.array(ids, int), minlength=sample.n_words) for ids in words]
        )
        # A word that several definitions use does not tell them apart.
        weights = np.sqrt(uses) / np.maximum(np.count_nonzero(uses, axis=0), 1)
        weights = to_unit_rows(weights * pool_words(sample, np.arange(sample.n_messages)).idf())
        own = to_unit_rows(weights @ to_unit_rows(reader.embedding.word_vectors.copy()))
        parts = [_apart(own)]
        if (embedding := reader.embedding).is_encoded:
            # A column of vectors comes without any for the definitions.
            given = np.array(encoded or np.zeros((len(words), len(embedding.encoder_axes))))
            share = self.tuning.encoded_share if encoded else 0
            given = embedding.of_encoded(given).astype(float)
            parts = [parts[0] * (1 - share) ** 0.5, _apart(given) * share**0.5]
        directions = padded_copy(np.hstack(parts), np.float32)
        return replace(self, words=weights.T.astype(np.float32), directions=directions)

    def matches(self, reading: ThreadReading) -> np.ndarray:
        """The log evidence of each message for each code, padded to whole lanes."""
        corpus, tuning = reading.corpus, self.tuning
        by_role = padded_zeros(corpus.n_messages, 2, len(self.directions), dtype=np.float32)
        VectorEvidence(tuning.code_cosine_weight, self.directions).add_evidence(
            reading, {}, by_role
        )
        weights = tuning.code_word_weight / np.sqrt(corpus.lengths + tuning.half_weight_words)
        words = padded_copy(self.words, np.float32)
        by_token = weights[corpus.message_of]
        return by_role[:, 0] + sum_rows(words, corpus.word_ids, by_token, corpus.offsets)

    def add_evidence(self, reading: ThreadReading, state: Arrays, evidence: np.ndarray) -> None:
        if n_codes := len(self.directions):
            evidence[:, :, :n_codes] += self.matches(reading)[:, None, :n_codes]

    def gather(
        self, reading: ThreadReading, state: Arrays, assignment: Assignment
    ) -> tuple[Arrays, Counts]:
        return {}, {}

    def updated(self, totals: Arrays) -> "CodeEvidence":
        return self

    def learned(self) -> Arrays:
        return {"code_words_": self.words, "code_directions_": self.directions}

    def restored(self, learned: Arrays) -> "CodeEvidence":
        return replace(self, words=learned["code_words_"], directions=learned["code_directions_"])


def _apart(directions: np.ndarray) -> np.ndarray:
    """Without what all definitions share. The fewer there are, the less is known of that."""
    n_codes = len(directions)
    return to_unit_rows(directions - directions.mean(axis=0) * (n_codes - 1) / (n_codes + 1))
