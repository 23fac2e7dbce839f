"""Label threads with LeadBP frozen."""

from functools import cached_property

import numpy as np

from threadtopics.corpus.corpus import Corpus
from threadtopics.discourse.logistic import Features, logistic
from threadtopics.discourse.shifts.relations import blend, sum_by_thread, topic_features
from threadtopics.models.contract import Inference
from threadtopics.models.leadbp.beliefs import keep_two
from threadtopics.models.leadbp.documents import pool_words
from threadtopics.models.leadbp.evidence.source import FOLLOWER, LEADER, Assignment
from threadtopics.models.leadbp.rounds import Parameters
from threadtopics.row_maths import by_group, row_maxima, row_products, softmax, to_unit_rows

_LEAST_KEPT = 0.05


class Labelling:
    """The beliefs about some threads, and what follows from them."""

    def __init__(self, corpus: Corpus, parameters: Parameters) -> None:
        self._corpus, self._parameters = corpus, parameters
        self._reading = parameters.reader.read(corpus)
        prior, self._vector_features = parameters.reader.prior_shift(self._reading)
        evidence, n_topics = parameters.evidence(self._reading, {}), parameters.topic_prior.size
        self._padded = parameters.believe(corpus, evidence, prior)
        self._evidence = evidence[:, LEADER, :n_topics]
        # Messages by roles by topics, and the same summed over the roles.
        self._by_role = self._padded[:, :, :n_topics]
        self.beliefs = self._by_role[:, FOLLOWER] + self._by_role[:, LEADER]

    @cached_property
    def _moved(self) -> np.ndarray:
        return chance_of_moving(self._by_role, self._corpus.parent)

    def shift_features(self) -> Features:
        """What the detector's second stage sees."""
        of_topics = topic_features(self._corpus, self._evidence, self.beliefs)
        return self._vector_features | of_topics | {"odds_of_moving": _log_odds(self._moved)}

    def certainty_features(self) -> Features:
        """What tells whether a message's likeliest topic is really its subject."""
        corpus, reading, topics = self._corpus, self._reading, self.beliefs.argmax(axis=1)
        by_thread = sum_by_thread(corpus, self._alone)
        by_thread /= np.diff(corpus.thread_starts)[:, None]
        weighted = reading.vectors * reading.substance[:, None]
        blended = to_unit_rows(blend(corpus, weighted, self._parameters.reader.tuning.blend))
        return {
            "substance": reading.substance,
            "log_topics": np.full(topics.size, np.log(self.beliefs.shape[1])),
            "own_support": _log_odds(self._alone[np.arange(topics.size), topics]),
            "thread_support": _log_odds(by_thread[corpus.thread_of, topics]),
            "near_topic": row_products(blended, self._parameters.sources[1].directions[topics]),
        }

    def inference(self, groups: np.ndarray, calibration: dict[str, float] | None) -> Inference:
        power = np.float32(self._parameters.reader.tuning.probability_power)
        probabilities = self.beliefs**power
        probabilities /= probabilities.sum(axis=1, keepdims=True)
        if calibration:
            _doubt(probabilities, logistic(calibration, self.certainty_features()))
        shift = np.where(self._corpus.parent < 0, np.float32(np.nan), self._shift(groups))
        # With the prior, all messages that say little would seem to agree on the largest topic.
        alone = (self._alone / self._parameters.topic_prior).argmax(axis=1)
        return Inference(by_group(probabilities, groups), shift, groups[alone])

    def _shift(self, groups: np.ndarray) -> np.ndarray:
        """A reply can also leave its parent's subject for banter, or for a subject too small to
        have a topic. The detector's second stage allows for that.
        """
        parent, weights = self._corpus.parent, self._parameters.reader.shift_weights
        if "posterior" not in weights or not self._vector_features or not groups.any():
            return chance_of_moving(by_group(self._by_role, groups), parent)
        shift = logistic(weights["posterior"], self.shift_features())
        if np.unique(groups).size < groups.size:
            between_groups = chance_of_moving(by_group(self._by_role, groups), parent)
            shift *= ((between_groups + 1e-6) / (self._moved + 1e-6)).clip(max=1)
        return shift

    @cached_property
    def _alone(self) -> np.ndarray:
        """Probabilities from each message's own words, with its thread taken out of the topics.

        Otherwise a thread's rare words would send all of its messages to the thread's topic.
        """
        corpus, parameters = self._corpus, self._parameters
        reading = self._reading._replace(documents=pool_words(corpus, corpus.thread_of))
        words, *_ = parameters.sources
        state, _ = words.gather(reading, {}, Assignment(*keep_two(self._padded)))
        prior = parameters.topic_prior.astype(np.float32)
        return softmax(words.as_leaders_alone(reading, state) + np.log(prior))


def _doubt(probabilities: np.ndarray, certainty: np.ndarray) -> None:
    """The model takes its own assumptions for certain. Lower each row's peak to its `certainty`,
    and share out the rest evenly, which keeps the order of the topics.
    """
    even = np.float32(1 / probabilities.shape[1])
    kept = (certainty[:, None] - even) / (row_maxima(probabilities) - even + np.float32(1e-9))
    kept = kept.clip(_LEAST_KEPT, 1)
    probabilities *= kept
    probabilities += (1 - kept) * even


def _log_odds(chance: np.ndarray) -> np.ndarray:
    return np.log((chance + np.float32(0.01)) / (np.float32(1.01) - chance))


def chance_of_moving(beliefs: np.ndarray, parent: np.ndarray) -> np.ndarray:
    """A reply moves if it leads, and does not happen to pick its parent's topic again."""
    follows, leads = beliefs[:, FOLLOWER], beliefs[:, LEADER]
    # The chance that the parent is in each topic and that the reply leads.
    left_behind = np.maximum((follows + leads)[parent] - follows, 0)
    again = row_products(leads, left_behind) / (left_behind.sum(axis=1) + np.float32(1e-30))
    return np.clip(leads.sum(axis=1) - again, 0, 1)
