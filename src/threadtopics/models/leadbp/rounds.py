"""What LeadBP does to one block of threads in a round of fitting."""

from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from threadtopics.corpus.blocks import AT_HAND, Arrays, Counts
from threadtopics.corpus.corpus import Corpus
from threadtopics.models.leadbp.beliefs import NO_LEADERS, Leaders, keep_two, pass_beliefs
from threadtopics.models.leadbp.documents import copy_weights
from threadtopics.models.leadbp.evidence.source import (
    LEADER,
    Assignment,
    EvidenceSource,
    ThreadReading,
    writeable,
)
from threadtopics.models.leadbp.evidence.vectors import VectorEvidence
from threadtopics.models.leadbp.evidence.words import WordEvidence
from threadtopics.models.leadbp.reader import Reader
from threadtopics.models.simd.lanes import padded_zeros


@dataclass(frozen=True)
class Parameters:
    """All that a block needs to know of the model."""

    reader: Reader
    sources: tuple[WordEvidence, VectorEvidence, *tuple[EvidenceSource, ...]]
    # Each topic's part of the corpus's mixture, from which leaders pick.
    topic_prior: np.ndarray = field(default_factory=lambda: np.zeros(0))

    def updated(self, totals: Arrays) -> "Parameters":
        prior = (totals["leaders"] + 1) ** self.reader.tuning.prior_power
        sources: Any = tuple(source.updated(totals) for source in self.sources)
        return replace(self, sources=sources, topic_prior=prior / prior.sum())

    def learned(self) -> Arrays:
        of_sources = {name: a for source in self.sources for name, a in source.learned().items()}
        return self.reader.learned() | of_sources | {"topic_prior_": self.topic_prior}

    def restored(self, learned: Arrays) -> "Parameters":
        sources: Any = tuple(source.restored(learned) for source in self.sources)
        return replace(self, sources=sources, topic_prior=learned["topic_prior_"])

    def evidence(self, reading: ThreadReading, state: Arrays) -> np.ndarray:
        """The sum of the sources' log evidence: messages by roles by padded topics."""
        shape = reading.corpus.n_messages, 2, self.topic_prior.size
        evidence = padded_zeros(*shape, dtype=np.float32)
        for source in self.sources:
            source.add_evidence(reading, state, evidence)
        evidence[:, :, self.topic_prior.size :] = evidence[:, :, :1]
        return evidence

    def pass_beliefs(
        self, corpus: Corpus, evidence: np.ndarray, shift: np.ndarray, last: Leaders
    ) -> None:
        leads = (shift * np.float32(self.reader.leader_scale)).clip(max=1)
        leaders = self.topic_prior * (self.reader.tuning.mixture_prior * self.topic_prior.size)
        pass_beliefs(corpus, evidence, leads, leaders, last)

    def believe(self, corpus: Corpus, evidence: np.ndarray, shift: np.ndarray) -> np.ndarray:
        """The probability of each role and topic. A first pass learns each thread's mixture."""
        last, beliefs = NO_LEADERS, evidence.copy()
        if corpus.n_threads < corpus.n_messages:
            self.pass_beliefs(corpus, beliefs, shift, last)
            topics, roles = keep_two(beliefs)
            last, beliefs[:] = Leaders(topics, roles[LEADER]), evidence
        self.pass_beliefs(corpus, beliefs, shift, last)
        return beliefs


def fit_block(block: Corpus, state: Arrays, parameters: Parameters) -> tuple[Arrays, Counts]:
    """One round. The state holds what the block added to the last round's counts."""
    reading: Any = state.get(AT_HAND) or parameters.reader.read(block)
    n_topics = parameters.topic_prior.size
    if state:
        if state["topics"].max() >= n_topics:
            raise ValueError("these blocks hold the state of another fit")
        shift, last = state["shift"], Leaders(*map(writeable, (state["topics"], state["leads"])))
    else:
        shift, last = parameters.reader.prior_shift(reading)[0], NO_LEADERS
    beliefs = parameters.evidence(reading, state)
    parameters.pass_beliefs(block, beliefs, shift, last)
    topics, roles = keep_two(beliefs)
    assignment = Assignment(topics, roles * copy_weights(block))
    new_state = {AT_HAND: reading, "shift": shift, "topics": topics, "leads": roles[LEADER].copy()}
    counts: Counts = {
        "leaders": np.bincount(topics.ravel(), assignment.votes[LEADER].ravel(), n_topics),
        "messages": np.bincount(topics[0, block.lengths > 0], minlength=n_topics),
    }
    for source in parameters.sources:
        kept, gathered = source.gather(reading, state, assignment)
        new_state, counts = new_state | kept, counts | gathered
    return new_state, counts
