"""Gaussian mixture topics over word vectors (Sridhar, 2015)."""

from dataclasses import dataclass
from functools import partial
from typing import ClassVar

import numpy as np
from threadpoolctl import threadpool_limits

from threadtopics.corpus.blocks import Arrays, Blocks
from threadtopics.corpus.corpus import Corpus
from threadtopics.errors import SettingError
from threadtopics.models.contract import Inference, TopicModel
from threadtopics.models.fasttext import train_skip_gram
from threadtopics.models.published.gaussians import fit_gaussians, start_from_k_means
from threadtopics.models.published.labelling import (
    independent_inference,
    normalised,
    sum_over_words,
    used_words,
)
from threadtopics.row_maths import softmax, to_unit_rows

# With much less training than this, the vectors stay near their random start.
_TOKENS_TO_TRAIN, _LEAST_EPOCHS = 1_000_000, 10


@dataclass(eq=False)
class GMTM(TopicModel):
    """Each word's vector comes from one of K Gaussians, the topics. `sweeps` caps EM's steps."""

    name: ClassVar[str] = "gmtm"
    ranges: ClassVar[dict[str, tuple[float, float]]] = TopicModel.ranges | {
        "dimensions": (1, 1_000),
        "window": (1, 1_000),
        "epochs": (1, 10_000),
    }

    dimensions: int = 100
    # Words of context on each side.
    window: int = 5
    # Passes of word2vec; by default 10, and more for a small corpus.
    epochs: int | None = None
    # Rank a topic's words by count times membership, which is not the paper's rule, rather than
    # by density, which ignores how common a word is.
    rank_by_count: bool = False

    @property
    def uses_threads(self) -> bool:
        return False

    def learned_shapes(self, n_words: int) -> dict[str, tuple[int | None, ...]]:
        return super().learned_shapes(n_words) | {
            "log_density_": (self.n_topics, n_words),
            "mixture_": (self.n_topics,),
        }

    def _fit(self, blocks: Blocks) -> None:
        seen = np.flatnonzero(blocks.word_counts)
        if seen.size < max(self.n_topics, 2):
            raise SettingError(
                f"gmtm needs two words, and at least one a topic, but the input has {seen.size}; "
                "ask for fewer topics or choose another model."
            )
        vectors = blocks.remember(partial(self._train_vectors, blocks, seen))["vectors"]
        with threadpool_limits(1):
            start = start_from_k_means(vectors, self.n_topics, self.seed)
            log_density, self.mixture_ = fit_gaussians(vectors, start, self.sweeps)
        # A word that fitting never saw has no vector, and says nothing about the topic.
        self.log_density_ = np.zeros((self.n_topics, blocks.n_words), np.float32)
        self.log_density_[:, seen] = log_density.T
        membership = softmax(log_density + np.log(self.mixture_))
        tokens = (membership * blocks.word_counts[seen, None]).T
        if not self.rank_by_count:
            tokens = _ranked_by_density(log_density.T) * np.maximum(tokens.sum(axis=1), 1)[:, None]
        self.topic_word_ = np.zeros_like(self.log_density_)
        self.topic_word_[:, seen] = tokens

    def _train_vectors(self, blocks: Blocks, seen: np.ndarray) -> Arrays:
        epochs = self.epochs or np.clip(_TOKENS_TO_TRAIN // blocks.n_tokens, _LEAST_EPOCHS, 200)
        vectors = train_skip_gram(blocks, self.dimensions, self.window, int(epochs), self.seed)
        # A vector's length, and its lean in the direction that all share, tell how common its word
        # is. Left in, they make one topic of the common words, and that takes every message.
        directions = to_unit_rows(vectors[seen])
        return {"vectors": to_unit_rows(directions - directions.mean(axis=0))}

    def _infer(self, corpus: Corpus, groups: np.ndarray) -> Inference:
        words, places = used_words(corpus)
        logs = sum_over_words(self.log_density_[:, words].T, places, corpus)
        return independent_inference(corpus, softmax(logs + np.log(self.mixture_)), groups)


def _ranked_by_density(log_density: np.ndarray) -> np.ndarray:
    """Shares that fall as 1 / rank, like word counts. Raw densities leave a topic one word."""
    ranks = np.argsort(np.argsort(-log_density, axis=1, kind="stable"), axis=1)
    return normalised(1 / (ranks + 1))
