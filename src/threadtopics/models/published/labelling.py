"""Steps that the published models share when they label messages."""

import numpy as np

from threadtopics.corpus.corpus import Corpus
from threadtopics.models.contract import Inference
from threadtopics.row_maths import by_group
from threadtopics.sparse import sum_rows


def used_words(corpus: Corpus) -> tuple[np.ndarray, np.ndarray]:
    """The distinct words of the corpus, and each token's place among them."""
    used = np.bincount(corpus.word_ids, minlength=corpus.n_words) > 0
    return np.flatnonzero(used), (np.cumsum(used, dtype=np.int32) - 1)[corpus.word_ids]


def word_probabilities(topic_word: np.ndarray, prior: float, words: np.ndarray) -> np.ndarray:
    """The smoothed probability of the given words in each topic, words by topics."""
    totals = topic_word.sum(axis=1, dtype=np.float64) + topic_word.shape[1] * prior
    return (np.array(topic_word[:, words].T, np.float64, order="C") + prior) / totals


def normalised(weights: np.ndarray) -> np.ndarray:
    return weights / weights.sum(axis=-1, keepdims=True)


def sum_over_words(logs: np.ndarray, places: np.ndarray, corpus: Corpus) -> np.ndarray:
    """For each message, the sum of its tokens' rows of `logs`. `places` is from `used_words`."""
    return sum_rows(logs, places, np.ones(places.size), corpus.offsets, np.float64)


def independent_inference(
    corpus: Corpus, probabilities: np.ndarray, groups: np.ndarray
) -> Inference:
    """For models in which a reply's topic is drawn without regard to its parent's."""
    joined = by_group(probabilities, groups).astype(np.float32)
    same = (joined * joined[corpus.parent]).sum(axis=1)
    shift = np.where(corpus.parent < 0, np.nan, np.clip(1 - same, 0, 1))
    return Inference(joined, shift.astype(np.float32))
