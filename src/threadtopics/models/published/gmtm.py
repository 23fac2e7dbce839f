"""Gaussian mixture topics over word vectors (Sridhar, 2015)."""

import warnings
from dataclasses import dataclass
from functools import partial
from typing import ClassVar

import numpy as np

from threadtopics.corpus.blocks import Arrays, Blocks
from threadtopics.corpus.corpus import Corpus
from threadtopics.errors import SettingError
from threadtopics.models.contract import Inference, TopicModel
from threadtopics.models.fasttext import train_skip_gram
from threadtopics.models.published.labelling import (
    independent_inference,
    normalised,
    sum_rows_by_run,
    used_words,
)
from threadtopics.row_maths import softmax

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
        return {
            "topic_word_": (self.n_topics, n_words),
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
        log_density, self.mixture_ = self._fit_gaussians(vectors)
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
        from sklearn.preprocessing import normalize

        epochs = self.epochs or np.clip(_TOKENS_TO_TRAIN // blocks.n_tokens, _LEAST_EPOCHS, 200)
        vectors = train_skip_gram(blocks, self.dimensions, self.window, int(epochs), self.seed)
        # A vector's length, and its lean in the direction that all share, tell how common its word
        # is. Left in, they make one topic of the common words, and that takes every message.
        directions = normalize(vectors[seen])
        return {"vectors": normalize(directions - directions.mean(axis=0))}

    def _fit_gaussians(self, vectors: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The log density of each word under each topic, and the topics' weights."""
        from sklearn.exceptions import ConvergenceWarning
        from sklearn.mixture import GaussianMixture
        from threadpoolctl import threadpool_limits

        vectors = vectors.astype(np.float64)
        mixture = GaussianMixture(
            self.n_topics, covariance_type="diag", max_iter=self.sweeps, random_state=self.seed
        )
        with threadpool_limits(1), warnings.catch_warnings():
            warnings.simplefilter("ignore", ConvergenceWarning)
            mixture.fit(vectors)
        log_density = [
            -0.5 * (np.log(2 * np.pi * variance) + (vectors - mean) ** 2 / variance).sum(axis=1)
            for mean, variance in zip(mixture.means_, mixture.covariances_, strict=True)
        ]
        return np.column_stack(log_density), mixture.weights_

    def _infer(self, corpus: Corpus, groups: np.ndarray) -> Inference:
        words, places = used_words(corpus)
        logs = sum_rows_by_run(self.log_density_[:, words].T, places, corpus.offsets)
        return independent_inference(corpus, softmax(logs + np.log(self.mixture_)), groups)


def _ranked_by_density(log_density: np.ndarray) -> np.ndarray:
    """Shares that fall as 1 / rank, like word counts. Raw densities leave a topic one word."""
    ranks = np.argsort(np.argsort(-log_density, axis=1, kind="stable"), axis=1)
    return normalised(1 / (ranks + 1))
