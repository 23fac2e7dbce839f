"""Latent Dirichlet allocation, on pooled threads or on single messages."""

from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from threadtopics.compiled import inline_kernel, vector_kernel
from threadtopics.corpus.blocks import Blocks
from threadtopics.corpus.corpus import Corpus
from threadtopics.models.contract import Inference, TopicModel
from threadtopics.models.published.labelling import (
    independent_inference,
    used_words,
    word_probabilities,
)
from threadtopics.models.published.samplers.chain import PRIOR_RANGE, flat_prior, run_chain
from threadtopics.models.published.samplers.token_sampler import DocumentSampler

MIXTURE_UPDATES = 20


@dataclass(eq=False)
class LDA(TopicModel):
    """Each token draws its own topic from its document's mixture."""

    name: ClassVar[str] = "lda"
    ranges: ClassVar[dict[str, tuple[float, float]]] = TopicModel.ranges | {
        "topic_prior": PRIOR_RANGE,
        "word_prior": PRIOR_RANGE,
    }

    # Whether a document is a whole thread, or one message.
    pooled: bool = True
    topic_prior: float | None = None
    word_prior: float | None = None

    @property
    def uses_threads(self) -> bool:
        return self.pooled

    def sampler(self, corpus: Corpus) -> DocumentSampler:
        documents = corpus.offsets[self._document_starts(corpus)]
        return DocumentSampler(corpus, self.n_topics, *self._priors(), documents)

    def _priors(self) -> tuple[float, float]:
        # 50 / K would swamp the few tokens of a single message.
        topic, word = (flat_prior(None, self.n_topics), 0.1) if self.pooled else (0.1, 0.01)
        return float(self.topic_prior or topic), float(self.word_prior or word)

    def _document_starts(self, corpus: Corpus) -> np.ndarray:
        return corpus.thread_starts if self.pooled else np.arange(corpus.n_messages + 1)

    def _fit(self, blocks: Blocks) -> None:
        sampler = self.sampler(blocks.whole())
        run_chain(sampler, blocks, self.sweeps, self.seed)
        self.topic_word_ = np.ascontiguousarray(sampler.word_topic.T, np.float32)

    def _infer(self, corpus: Corpus, groups: np.ndarray) -> Inference:
        topic_prior, word_prior = self._priors()
        words, places = used_words(corpus)
        probabilities = np.zeros((corpus.n_messages, self.n_topics))
        _fold_in(
            self._document_starts(corpus),
            corpus.offsets,
            places,
            word_probabilities(self.topic_word_, word_prior, words),
            topic_prior,
            np.empty(self.n_topics),
            np.empty(self.n_topics),
            probabilities,
        )
        return independent_inference(corpus, probabilities, groups)


@vector_kernel
def _fold_in(
    document_starts: np.ndarray,
    offsets: np.ndarray,
    word_ids: np.ndarray,
    word_topic: np.ndarray,
    topic_prior: float,
    mixture: np.ndarray,
    counts: np.ndarray,
    probabilities: np.ndarray,
) -> None:
    """Fit each document's mixture by EM. A message gets the mean of its tokens' probabilities."""
    n_topics = word_topic.shape[1]
    for document in range(document_starts.size - 1):
        first, stop = document_starts[document], document_starts[document + 1]
        mass = n_topics * topic_prior + offsets[stop] - offsets[first]
        for k in range(n_topics):
            mixture[k] = 1 / n_topics
        for _ in range(MIXTURE_UPDATES):
            for k in range(n_topics):
                counts[k] = topic_prior
            _add_tokens(word_topic, word_ids[offsets[first] : offsets[stop]], mixture, 1.0, counts)
            for k in range(n_topics):
                mixture[k] = counts[k] / mass
        for message in range(first, stop):
            words = word_ids[offsets[message] : offsets[message + 1]]
            if words.size:
                _add_tokens(word_topic, words, mixture, 1 / words.size, probabilities[message])
            else:
                for k in range(n_topics):
                    probabilities[message, k] = mixture[k]


@inline_kernel
def _add_tokens(
    word_topic: np.ndarray, words: np.ndarray, mixture: np.ndarray, weight: float, sums: np.ndarray
) -> None:
    for word in words:
        total = 0.0
        for k in range(mixture.size):
            total += mixture[k] * word_topic[word, k]
        scale = weight / total
        for k in range(mixture.size):
            sums[k] += scale * mixture[k] * word_topic[word, k]
