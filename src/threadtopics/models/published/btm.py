"""The biterm topic model (Yan, Guo, Lan and Cheng, WWW 2013)."""

from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from threadtopics.compiled import vector_kernel
from threadtopics.corpus.blocks import Blocks
from threadtopics.corpus.corpus import Corpus
from threadtopics.errors import InputError
from threadtopics.models.contract import Inference, TopicModel
from threadtopics.models.published.labelling import (
    independent_inference,
    normalised,
    used_words,
    word_probabilities,
)
from threadtopics.models.published.samplers.biterm_sampler import BitermSampler, count_biterms
from threadtopics.models.published.samplers.chain import PRIOR_RANGE, flat_prior, run_chain

# Each biterm adds two to counts that are 32-bit integers.
MAX_BITERMS = 10**9


@dataclass(eq=False)
class BTM(TopicModel):
    """Each pair of nearby tokens draws a topic from one mixture, then both its words from it."""

    name: ClassVar[str] = "btm"
    ranges: ClassVar[dict[str, tuple[float, float]]] = TopicModel.ranges | {
        "topic_prior": PRIOR_RANGE,
        "word_prior": PRIOR_RANGE,
        "window": (2, 1_000),
    }

    topic_prior: float | None = None
    word_prior: float = 0.01
    # Two tokens of a message form a biterm if they fit in a window of this many.
    window: int = 15

    @property
    def uses_threads(self) -> bool:
        return False

    def learned_shapes(self, n_words: int) -> dict[str, tuple[int | None, ...]]:
        return super().learned_shapes(n_words) | {
            "count_scale_": (1,),
            "mixture_": (self.n_topics,),
        }

    def sampler(self, corpus: Corpus) -> BitermSampler:
        topic_prior = flat_prior(self.topic_prior, self.n_topics)
        return BitermSampler(corpus, self.n_topics, topic_prior, self.word_prior, self.window)

    def _fit(self, blocks: Blocks) -> None:
        corpus = blocks.whole()
        n_biterms = count_biterms(corpus.lengths, self.window).sum()
        if not n_biterms:
            raise InputError("btm needs messages of two or more words; choose another model.")
        if n_biterms > MAX_BITERMS:
            raise InputError(
                f"btm takes at most {MAX_BITERMS:,} pairs of words and the input has "
                f"{n_biterms:,}; set a smaller window, or choose another model."
            )
        sampler = self.sampler(corpus)
        run_chain(sampler, blocks, self.sweeps, self.seed)
        # A token is in many biterms. One scale for all keeps the model's ranking of words.
        self.count_scale_ = np.array([corpus.n_tokens / (2 * n_biterms)])
        self.topic_word_ = np.ascontiguousarray(
            sampler.word_topic.T * self.count_scale_, np.float32
        )
        self.mixture_ = normalised(sampler.biterms + sampler.topic_prior)

    def _infer(self, corpus: Corpus, groups: np.ndarray) -> Inference:
        words, places = used_words(corpus)
        sums = np.zeros((corpus.n_messages, self.n_topics))
        word_topic = word_probabilities(
            self.topic_word_, self.word_prior * self.count_scale_[0], words
        )
        mixture = np.array(self.mixture_, np.float64)
        _sum_biterms(corpus.offsets, places, self.window, word_topic, mixture, mixture.copy(), sums)
        single = corpus.lengths == 1
        sums[single] = mixture * word_topic[places[corpus.offsets[:-1][single]]]
        sums[corpus.lengths == 0] = mixture
        return independent_inference(corpus, normalised(sums), groups)


@vector_kernel
def _sum_biterms(
    offsets: np.ndarray,
    word_ids: np.ndarray,
    window: int,
    word_topic: np.ndarray,
    mixture: np.ndarray,
    weights: np.ndarray,
    sums: np.ndarray,
) -> None:
    """Add up the topic probabilities of each message's biterms."""
    for message in range(offsets.size - 1):
        stop = offsets[message + 1]
        for left in range(offsets[message], stop):
            for right in range(left + 1, min(left + window, stop)):
                first, second, total = word_ids[left], word_ids[right], 0.0
                for k in range(mixture.size):
                    weights[k] = mixture[k] * word_topic[first, k] * word_topic[second, k]
                    total += weights[k]
                for k in range(mixture.size):
                    sums[message, k] += weights[k] / total
