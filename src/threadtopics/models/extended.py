"""A model with more words and more topics than it was fitted with. The first model is unchanged."""

from dataclasses import dataclass, field, replace
from typing import ClassVar

import numpy as np

from threadtopics.corpus.blocks import Arrays, Blocks
from threadtopics.corpus.corpus import UNKNOWN_WORDS, Corpus
from threadtopics.corpus.selecting import chosen_messages, first_words
from threadtopics.models.contract import Inference, TopicModel
from threadtopics.models.likelihood import Likelihood
from threadtopics.models.unlike import UnlikeTest


@dataclass(frozen=True)
class Addition:
    """The topics that one update found."""

    model: TopicModel
    test: UnlikeTest
    # The uses of each word in the threads that they were fitted on, and in the earlier topics'.
    word_counts: np.ndarray
    earlier_counts: np.ndarray
    # They take a thread if its log likelihood is higher by this much for each word.
    margin: float
    # Format 1 did not count unknown words, so neither does a test that was learned for such a run.
    counts_unknown: bool

    def arrays(self) -> Arrays:
        counts = {"word_counts": self.word_counts, "earlier_counts": self.earlier_counts}
        return self.model.learned() | self.test.arrays() | counts


@dataclass(eq=False, kw_only=True)
class Widened(TopicModel):
    """`first`, for a vocabulary that has grown at its end. It takes the new words for unknown."""

    name: ClassVar[str] = "widened"

    n_topics: int = field(init=False)
    first: TopicModel
    n_words: int

    def __post_init__(self) -> None:
        self.n_topics, n_known = self.first.topic_word_.shape
        self.topic_word_ = np.pad(self.first.topic_word_, [(0, 0), (0, self.n_words - n_known)])

    @property
    def uses_threads(self) -> bool:
        return self.first.uses_threads

    def _fit(self, blocks: Blocks) -> None:
        raise NotImplementedError("It is made of models that are fitted already.")

    def _infer(self, corpus: Corpus, groups: np.ndarray) -> Inference:
        return self.first.infer(first_words(corpus, self.first.topic_word_.shape[1]), groups)


@dataclass(eq=False, kw_only=True)
class Extended(Widened):
    """The topics of `first`, and then those of `addition`. One of the two labels a whole thread."""

    name: ClassVar[str] = "extended"

    n_words: int = field(init=False)
    addition: Addition

    def __post_init__(self) -> None:
        added = self.addition.model.topic_word_
        self.n_words = added.shape[1]
        super().__post_init__()
        own, earlier = self.addition.word_counts, self.addition.earlier_counts
        self._earlier = Likelihood(self.topic_word_, earlier, own)
        self._added = Likelihood(added, own, earlier)
        self.topic_word_ = np.concatenate([self.topic_word_, added])
        self.n_topics = len(self.topic_word_)

    def takes(self, corpus: Corpus) -> np.ndarray:
        """Whether each thread belongs to the added topics."""
        corpus, test = first_words(corpus, self.n_words), self.addition.test
        if not self.addition.counts_unknown:
            corpus = replace(corpus, further={**corpus.further, UNKNOWN_WORDS: 0 * corpus.lengths})
        gain = self._added.of(corpus) - self._earlier.of(corpus)
        is_taken = gain > self.addition.margin * corpus.thread_lengths
        if is_taken.any():  # Few threads get this far.
            is_taken[is_taken] = ~test.marks(chosen_messages(corpus, is_taken[corpus.thread_of]))
        return is_taken

    def _infer(self, corpus: Corpus, groups: np.ndarray) -> Inference:
        earlier, added = np.split(groups, [self.first.n_topics])
        is_taken = self.takes(corpus)[corpus.thread_of]
        probabilities = np.zeros((corpus.n_messages, groups.max() + 1), np.float32)
        shift, alone = np.zeros(corpus.n_messages, np.float32), np.zeros(corpus.n_messages, int)
        for model, own, chosen in (
            (self.first, earlier, ~is_taken),
            (self.addition.model, added, is_taken),
        ):
            if chosen.any():
                part = first_words(chosen_messages(corpus, chosen), model.topic_word_.shape[1])
                found = model.infer(part, own)
                probabilities[chosen, : own.max() + 1] = found.probabilities
                shift[chosen] = found.shift
                alone[chosen] = _alone(found, model, part, own)
        return Inference(probabilities, shift, alone)


def _alone(found: Inference, model: TopicModel, corpus: Corpus, groups: np.ndarray) -> np.ndarray:
    if found.alone is not None:
        return found.alone
    return model.infer(corpus.unlinked(), groups).probabilities.argmax(axis=1)
