"""Teach the shift detector from marked replies. Its features come from LeadBP's own fits."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from threadtopics.corpus.blocks import Blocks
from threadtopics.corpus.corpus import Corpus
from threadtopics.discourse.logistic import Features, at_rows, train_logistic
from threadtopics.discourse.shifts.detector import KINDS, ShiftWeights
from threadtopics.discourse.shifts.relations import vector_features
from threadtopics.models.leadbp.labels import Labelling
from threadtopics.models.leadbp.model import LeadBP


@dataclass(frozen=True, eq=False)
class Marked:
    """One community, some of whose replies are marked."""

    corpus: Corpus
    rows: np.ndarray
    is_shift: np.ndarray

    @cached_property
    def prior_features(self) -> Features:
        reading = LeadBP(1).before_topics(self.corpus).reader.read(self.corpus)
        return at_rows(vector_features(self.corpus, reading.vectors, reading.substance), self.rows)

    def labelled(self, prior: dict[str, float], n_topics: int) -> Labelling:
        model = LeadBP(n_topics, shifts={kind: {"prior": prior} for kind in KINDS})
        return Labelling(self.corpus, model.fit(Blocks.cut(self.corpus)).parameters())

    def posterior_features(self, prior: dict[str, float], n_topics: int) -> Features:
        return at_rows(self.labelled(prior, n_topics).shift_features(), self.rows)


def teach(
    communities: Sequence[Marked],
    numbers_of_topics: Sequence[int],
    near: ShiftWeights | None = None,
) -> ShiftWeights:
    """Both stages. The second learns from a fit of each community with each number of topics."""
    near, marks = near or {}, [marked.is_shift for marked in communities]
    prior = train_logistic(
        [marked.prior_features for marked in communities], marks, near.get("prior")
    )
    features = [
        marked.posterior_features(prior, n_topics)
        for n_topics in numbers_of_topics
        for marked in communities
    ]
    marks *= len(numbers_of_topics)
    return {"prior": prior, "posterior": train_logistic(features, marks, near.get("posterior"))}
