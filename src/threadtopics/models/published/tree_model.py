"""What LeadLDA, TreeLDA and StructLDA share: one topic a message, and background words."""

from abc import abstractmethod
from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from threadtopics.corpus.blocks import Blocks
from threadtopics.corpus.corpus import Corpus
from threadtopics.models.contract import Inference, TopicModel
from threadtopics.models.published.labelling import (
    normalised,
    sum_over_words,
    used_words,
    word_probabilities,
)
from threadtopics.models.published.samplers.chain import PRIOR_RANGE, run_chain
from threadtopics.models.published.samplers.tree_sampler import TreeSampler
from threadtopics.models.published.tree_labels import propagate
from threadtopics.row_maths import by_group

MIXTURE_UPDATES = 3


@dataclass(eq=False)
class TreeModel(TopicModel):
    """A subclass says who may lead, and what the leaders and the roles share."""

    ranges: ClassVar[dict[str, tuple[float, float]]] = TopicModel.ranges | {
        "word_prior": PRIOR_RANGE,
        "background_prior": PRIOR_RANGE,
    }
    # Whether each thread's leaders have a mixture of their own, or all share one.
    mixture_per_thread: ClassVar[bool] = True
    # Whether leaders and followers differ in their share of background words.
    coin_per_role: ClassVar[bool] = False

    word_prior: float = 0.1
    background_prior: float = 0.5

    @abstractmethod
    def _reply_leads(self, corpus: Corpus) -> np.ndarray | float:
        """The probability that a reply is a leader."""

    @abstractmethod
    def _topic_priors(self) -> tuple[float, float]:
        """The priors of a mixture and of a row of transitions."""

    def learned_shapes(self, n_words: int) -> dict[str, tuple[int | None, ...]]:
        return super().learned_shapes(n_words) | {
            "background_": (n_words,),
            "background_share_": (2,),
            "transitions_": (self.n_topics, self.n_topics),
            "mixture_": (self.n_topics,),
        }

    def sampler(self, corpus: Corpus) -> TreeSampler:
        mixture_of = corpus.thread_of if self.mixture_per_thread else np.zeros_like(corpus.parent)
        return TreeSampler(
            corpus,
            self.n_topics,
            *self._topic_priors(),
            self.word_prior,
            self.background_prior,
            self._leader(corpus),
            mixture_of,
            self.coin_per_role,
        )

    def _leader(self, corpus: Corpus) -> np.ndarray:
        return np.where(corpus.parent < 0, 1, self._reply_leads(corpus)).astype(np.float32)

    def _fit(self, blocks: Blocks) -> None:
        sampler = self.sampler(blocks.whole())
        run_chain(sampler, blocks, self.sweeps, self.seed)
        coins = sampler.coins if self.coin_per_role else sampler.coins[[0, 0]]
        leaders = np.zeros(self.n_topics) if self.mixture_per_thread else sampler.mixtures[0]
        self.topic_word_ = np.ascontiguousarray(sampler.word_topic.T, np.float32)
        self.background_ = normalised(sampler.background + self.word_prior)
        self.background_share_ = normalised(coins + self.background_prior)[:, 1].copy()
        self.transitions_ = normalised(sampler.transitions + sampler.transition_prior)
        self.mixture_ = normalised(leaders + sampler.mixture_prior)

    def _infer(self, corpus: Corpus, groups: np.ndarray) -> Inference:
        words, places = used_words(corpus)
        topical = word_probabilities(self.topic_word_, self.word_prior, words)
        background = self.background_[words, None]
        as_follower, as_leader = (
            sum_over_words(np.log(share * background + (1 - share) * topical), places, corpus)
            for share in self.background_share_
        )
        posterior, shift = propagate(
            corpus,
            self._leader(corpus),
            (as_follower, as_leader),
            np.array(self.transitions_, np.float64),
            np.array(self.mixture_, np.float64),
            self._topic_priors()[0],
            MIXTURE_UPDATES if self.mixture_per_thread else 0,
            groups,
        )
        return Inference(by_group(posterior, groups).astype(np.float32), shift)
