"""Learn a role classifier from threads in which some messages are labelled with their act."""

from dataclasses import dataclass, replace

import numpy as np
from scipy.sparse import csr_array, hstack
from sklearn.linear_model import LogisticRegression

from threadtopics.discourse.roles.classifier import (
    ROLE_OF_ACT,
    ROLES,
    WORDING_STEP,
    RoleClassifier,
)
from threadtopics.discourse.roles.context import Trees, context_features, own_features
from threadtopics.discourse.roles.cues import Cues

ROLE_PLACES = np.array([ROLES.index(role) for role in ROLE_OF_ACT.values()])

# Wording must be this widespread. That keeps the weights small, and leaves out private names.
_LEAST_MESSAGES, _LEAST_COMMUNITIES = 4, 3
_FOLDS = 3
_WORDING_SCALE, _OWN_SCALE, _CONTEXT_PENALTY = 0.6, 0.5, 3.0
_OTHER_SCHEME_WEIGHT = 0.3
# Rarer roles weigh more, or the likeliest role would be `tells` far more often than is true.
_BALANCE = 0.35


@dataclass(frozen=True)
class LabelledThreads:
    """Whole threads. The wording has a column for every bucket."""

    cues: Cues
    trees: Trees
    # For each message: its place in `ROLE_OF_ACT` or -1, and the number of its community.
    act: np.ndarray
    community: np.ndarray
    # Its act is translated from another scheme of labels, so it only helps to weigh the wording.
    other_scheme: np.ndarray

    def without(self, unseen: np.ndarray) -> "LabelledThreads":
        """The same threads without the labels of these messages."""
        return replace(self, act=np.where(unseen, -1, self.act))

    def cues_for(self, classifier: RoleClassifier) -> Cues:
        known = self.cues.wording[:, classifier.buckets]
        wording = known.data, known.indices, known.indptr, classifier.buckets.size
        return Cues(*wording, self.cues.style, self.cues.has_text)


def train_classifier(threads: LabelledThreads) -> RoleClassifier:
    own = own_features(threads.cues.style, threads.trees.parent)
    # The second regression must learn how far to trust the first in a community new to it.
    acts = np.zeros((len(ROLE_OF_ACT), threads.act.size), np.float32)
    for fold in range(_FOLDS):
        unseen = threads.community % _FOLDS == fold
        first = _train_acts(threads.without(unseen), own)
        acts[:, unseen] = first.acts(threads.cues_for(first), own)[:, unseen]

    known = (threads.act >= 0) & ~threads.other_scheme & threads.cues.has_text
    context = context_features(acts, own, threads.cues.has_text, threads.trees)[:, known]
    role = ROLE_PLACES[threads.act[known]]
    weight = (np.bincount(role)[role] * len(ROLES) / role.size) ** -_BALANCE
    second = LogisticRegression(C=1 / _CONTEXT_PENALTY, max_iter=500, tol=1e-3)
    second.fit(context.T, role, sample_weight=weight)
    weights = np.vstack([second.coef_.T, second.intercept_], dtype=np.float32)
    return replace(_train_acts(threads, own), context=weights)


def _train_acts(threads: LabelledThreads, own: np.ndarray) -> RoleClassifier:
    """A classifier that has only its first regression."""
    known = (threads.act >= 0) & threads.cues.has_text
    wording, other_scheme = threads.cues.wording[known], threads.other_scheme[known]
    buckets = _widespread(wording, threads.community[known])
    further = csr_array(np.vstack([_OWN_SCALE * own[:, known], other_scheme]).T)
    features = hstack([_WORDING_SCALE * wording[:, buckets], further], "csr", np.float32)
    weight = np.where(other_scheme, _OTHER_SCHEME_WEIGHT, 1)
    first = LogisticRegression(max_iter=200, tol=1e-3).fit(features, threads.act[known], weight)
    by_wording, by_own = np.split(first.coef_.T[:-1], [buckets.size])
    steps = np.round(by_wording * _WORDING_SCALE / WORDING_STEP).clip(-127, 127).astype(np.int8)
    matters = steps.any(axis=1)
    by_own = np.vstack([by_own * _OWN_SCALE, first.intercept_], dtype=np.float32)
    return RoleClassifier(buckets[matters], steps[matters], by_own, np.empty(0))


def _widespread(wording: csr_array, community: np.ndarray) -> np.ndarray:
    rows, buckets = wording.nonzero()
    n_communities = np.int64(community.max()) + 1
    pairs = np.unique(buckets * n_communities + community[rows])
    is_common = np.bincount(buckets) >= _LEAST_MESSAGES
    is_widespread = np.bincount(pairs // n_communities) >= _LEAST_COMMUNITIES
    return np.flatnonzero(is_common & is_widespread).astype(np.int32)
