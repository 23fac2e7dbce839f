"""A model with one of its topics divided by a second model, which sees only its messages."""

from dataclasses import dataclass, field, replace
from typing import ClassVar

import numpy as np

from threadtopics.corpus.blocks import Blocks
from threadtopics.corpus.corpus import Corpus
from threadtopics.corpus.selecting import chosen_messages
from threadtopics.models.contract import Inference, TopicModel


@dataclass(eq=False, kw_only=True)
class Divided(TopicModel):
    """Its topics are the groups of `whole` but the one at `place`, and then the topics of `finer`.

    A message that `whole` gives to another group stays there. `whole` may be divided itself.
    """

    name: ClassVar[str] = "divided"

    n_topics: int = field(init=False)
    whole: TopicModel
    groups: np.ndarray
    place: int
    finer: TopicModel

    def __post_init__(self) -> None:
        pooled = pooled_rows(self.whole.topic_word_, self.groups)
        weights = self.finer.topic_word_ + np.float32(1e-30)
        self._sizes = weights.sum(axis=1) / weights.sum()
        # The parts share out the topic's words, so merging them gives the topic back. A word that
        # the finer model hardly gives to any part is shared by their sizes.
        weights = weights + 1e-3 * np.outer(self._sizes, pooled[self.place])
        parts = pooled[self.place] * (weights / weights.sum(axis=0))
        self.topic_word_ = np.concatenate([np.delete(pooled, self.place, axis=0), parts])
        self.n_topics = len(self.topic_word_)

    @property
    def uses_threads(self) -> bool:
        return self.whole.uses_threads

    def _fit(self, blocks: Blocks) -> None:
        raise NotImplementedError("Its two models are fitted, each on its own messages.")

    def _infer(self, corpus: Corpus, groups: np.ndarray) -> Inference:
        coarse = self.whole.infer(corpus, self.groups)
        of_parts = groups[-self.finer.n_topics :]
        inside = coarse.probabilities.argmax(axis=1) == self.place
        others = np.delete(coarse.probabilities, self.place, axis=1)
        whole = coarse.probabilities[:, [self.place]]
        parts, shift_inside = whole * self._sizes, np.zeros(corpus.n_messages, np.float32)
        if inside.any():
            members = chosen_messages(corpus, inside)
            fine = self.finer.infer(members)
            rival = others[inside].max(axis=1, initial=0)
            parts[inside] = _kept_ahead(fine.probabilities, whole[inside, 0], rival)
            distinct, joined = np.unique(of_parts, return_inverse=True)
            if distinct.size < of_parts.size:
                fine = self.finer.infer(members, joined)
            shift_inside[inside] = np.nan_to_num(fine.shift)
        probabilities = pooled_rows(np.hstack([others, parts]).T, groups).T
        # A move between groups that were merged after the split is no shift.
        before, after = (
            _apart(each, corpus.parent) for each in (coarse.probabilities, probabilities)
        )
        shift = coarse.shift * np.where(after < before - 1e-4, after / before.clip(1e-4), 1)
        shift = np.maximum(shift, shift_inside).astype(np.float32)
        alone = None if coarse.alone is None else self._alone(corpus, coarse.alone, groups)
        return replace(coarse, probabilities=probabilities, shift=shift, alone=alone)

    def _alone(self, corpus: Corpus, coarse: np.ndarray, groups: np.ndarray) -> np.ndarray:
        topic, inside = coarse - (coarse > self.place), coarse == self.place
        if inside.any():
            fine = self.finer.infer(chosen_messages(corpus, inside))
            part = fine.probabilities.argmax(axis=1) if fine.alone is None else fine.alone
            topic[inside] = self.n_topics - self.finer.n_topics + part
        return groups[topic]


def pooled_rows(table: np.ndarray, groups: np.ndarray) -> np.ndarray:
    """The rows summed by group."""
    pooled = np.zeros((groups.max() + 1, table.shape[1]), np.float32)
    for group, row in zip(groups, table, strict=True):
        pooled[group] += row
    return pooled


def _kept_ahead(shares: np.ndarray, whole: np.ndarray, rival: np.ndarray) -> np.ndarray:
    """Share out each message's probability `whole`, so that its likeliest part beats `rival`."""
    best = np.arange(len(shares)), shares.argmax(axis=1)
    parts = shares * whole[:, None]
    lead = np.maximum(parts[best], rival)
    rest = (whole - lead).clip(0) / (whole - parts[best]).clip(1e-30)
    parts *= rest.clip(max=1)[:, None]
    parts[best] = np.nextafter(lead, np.float32(2))
    return parts


def _apart(probabilities: np.ndarray, parent: np.ndarray) -> np.ndarray:
    """The chance that a message and its parent differ, were the two independent."""
    return (1 - np.einsum("mk,mk->m", probabilities, probabilities[parent])).clip(0)
