"""What LeadBP knows of some threads before it knows any topic."""

from dataclasses import dataclass

import numpy as np

from threadtopics.corpus.blocks import Arrays
from threadtopics.corpus.corpus import LEADER_GIVEN, Corpus
from threadtopics.discourse.logistic import Features, logistic
from threadtopics.discourse.shifts.detector import ShiftWeights
from threadtopics.discourse.shifts.relations import vector_features
from threadtopics.models.leadbp.documents import cut_giant_threads, pool_words
from threadtopics.models.leadbp.embedding import Embedding, substance_of
from threadtopics.models.leadbp.evidence.source import ThreadReading
from threadtopics.models.leadbp.tuning import Tuning


@dataclass(frozen=True)
class Reader:
    """The part of the model that the rounds do not change."""

    tuning: Tuning
    embedding: Embedding
    # A thread with more tokens than this is cut into several documents.
    document_tokens: int
    # Without weights, the leader probabilities stand in for the shift detector.
    shift_weights: ShiftWeights
    leader_scale: float

    def learned(self) -> Arrays:
        return {
            "word_vectors_": self.embedding.word_vectors,
            "centre_": self.embedding.centre,
            "document_tokens_": np.array(self.document_tokens),
            "encoder_axes_": self.embedding.encoder_axes,
        }

    def read(self, corpus: Corpus) -> ThreadReading:
        tuning = self.tuning
        document_of = cut_giant_threads(corpus, self.document_tokens, tuning.trunk_tokens)
        return ThreadReading(
            corpus,
            pool_words(corpus, document_of),
            self.embedding.of_messages(corpus, tuning),
            substance_of(corpus, tuning),
        )

    def prior_shift(self, reading: ThreadReading) -> tuple[np.ndarray, Features]:
        """Each reply's chance of leaving its parent's subject, and the features behind it."""
        corpus = reading.corpus
        # Squaring trusts a leader probability more where it is sure.
        of_leaders = corpus.leader**2 * np.float32(self.tuning.squared_leader_weight)
        if not self.shift_weights or (corpus.parent < 0).all():
            return of_leaders, {}
        features = vector_features(corpus, reading.vectors, reading.substance)
        detected = logistic(self.shift_weights["prior"], features)
        return np.where(corpus.further.get(LEADER_GIVEN, False), of_leaders, detected), features
