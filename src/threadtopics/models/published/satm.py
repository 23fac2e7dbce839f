"""The self-aggregation topic model (Quan, Kit, Ge and Pan, IJCAI 2015)."""

from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from threadtopics.corpus.blocks import Blocks
from threadtopics.corpus.corpus import Corpus
from threadtopics.models.contract import Inference, TopicModel
from threadtopics.models.published.labelling import (
    independent_inference,
    sum_over_words,
    used_words,
    word_probabilities,
)
from threadtopics.models.published.samplers.chain import PRIOR_RANGE, flat_prior, run_chain
from threadtopics.models.published.samplers.token_sampler import AggregationSampler
from threadtopics.row_maths import softmax


@dataclass(eq=False)
class SATM(TopicModel):
    """Each message is a snippet of one of a few long, hidden documents, which follow LDA."""

    name: ClassVar[str] = "satm"
    ranges: ClassVar[dict[str, tuple[float, float]]] = TopicModel.ranges | {
        "topic_prior": PRIOR_RANGE,
        "word_prior": PRIOR_RANGE,
        "pseudo_documents": (1, 10_000),
        "threshold": (0, 1),
    }

    topic_prior: float | None = None
    word_prior: float = 0.1
    pseudo_documents: int = 300
    # A message's tokens may move to the pseudo-documents that are likelier than this.
    threshold: float = 0.001

    @property
    def uses_threads(self) -> bool:
        return False

    def sampler(self, corpus: Corpus) -> AggregationSampler:
        priors = flat_prior(self.topic_prior, self.n_topics), self.word_prior
        return AggregationSampler(
            corpus, self.n_topics, *priors, self.pseudo_documents, self.threshold
        )

    def _fit(self, blocks: Blocks) -> None:
        sampler = self.sampler(blocks.whole())
        run_chain(sampler, blocks, self.sweeps, self.seed)
        self.topic_word_ = np.ascontiguousarray(sampler.word_topic.T, np.float32)

    def _infer(self, corpus: Corpus, groups: np.ndarray) -> Inference:
        words, places = used_words(corpus)
        logs = np.log(word_probabilities(self.topic_word_, self.word_prior, words))
        probabilities = softmax(sum_over_words(logs, places, corpus))
        return independent_inference(corpus, probabilities, groups)
