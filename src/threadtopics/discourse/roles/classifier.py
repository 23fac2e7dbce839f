"""The role classifier: its weights, how reliable they were found to be, and what they give.

Opening a run imports this module, so the compiled parts are imported on first use.
"""

import json
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
import polars as pl

from threadtopics.corpus.corpus import Corpus
from threadtopics.discourse.roles.context import Trees, context_features, own_features

if TYPE_CHECKING:
    from threadtopics.discourse.roles.cues import Cues

SHIPPED_WEIGHTS = Path(__file__).with_name("weights.npz")
MEANINGS = {
    "asks": "for information or help",
    "tells": "a fact, an opinion, a story or an answer",
    "agrees": "with an earlier message",
    "disputes": "a message, or attacks a person",
    "banters": "with a joke, a feeling or thanks",
}
ROLES = tuple(MEANINGS)
# The name in `Corpus.further` of the messages' chances of the roles. Zeros stand for no role.
ROLE_CHANCES = "roles"
# Wording tells these finer acts apart, and an answer has other neighbours than a statement.
ROLE_OF_ACT = {
    "question": "asks",
    "statement": "tells",
    "answer": "tells",
    "agreement": "agrees",
    "disagreement": "disputes",
    "hostility": "disputes",
    "joke": "banters",
    "reaction": "banters",
}
# The weights of the wording are whole numbers of this step, so each takes one byte.
WORDING_STEP = 1 / 24

_ARRAYS = ("buckets", "wording", "own", "context")
_PREFIX = "roles."


@dataclass(frozen=True, eq=False)
class RoleClassifier:
    """Two logistic regressions: acts from a message alone, then its role from the acts around."""

    # The hashes of the tokens and pairs that it knows, and their weights for each act.
    buckets: np.ndarray
    wording: np.ndarray
    # `own_features` by acts, and `context_features` by roles. The last rows are the intercepts.
    own: np.ndarray
    context: np.ndarray
    # What was measured, by the code of the language. Only these languages get roles.
    reliability: dict[str, dict[str, Any]] = field(default_factory=dict)

    def chances(self, text: pl.Series, language: pl.Series, trees: Trees) -> np.ndarray:
        """Messages by `ROLES`, with zeros for one without text or in an unchecked language."""
        is_checked = language.is_in(list(self.reliability)).fill_null(False)
        if not is_checked.any():
            return np.zeros((len(text), len(ROLES)), np.float16)
        from threadtopics.discourse.roles.cues import read_cues

        return self.chances_from(read_cues(text.set(~is_checked, ""), self.buckets), trees)

    def chances_from(self, cues: "Cues", trees: Trees) -> np.ndarray:
        own = own_features(cues.style, trees.parent)
        context = context_features(self.acts(cues, own), own, cues.has_text, trees)
        chances = _softmax(_scores(self.context, context)) * cues.has_text
        return chances.T.astype(np.float16, order="C")

    def acts(self, cues: "Cues", own: np.ndarray) -> np.ndarray:
        """Acts by messages: the chances from each message alone."""
        from threadtopics.sparse import sum_rows

        by_wording = sum_rows(self._weights_of_wording, cues.columns, cues.weights, cues.offsets)
        return _softmax(by_wording.T + _scores(self.own, own))

    @cached_property
    def _weights_of_wording(self) -> np.ndarray:
        return self.wording * np.float32(WORDING_STEP)

    def arrays(self) -> dict[str, np.ndarray]:
        return {_PREFIX + name: getattr(self, name) for name in _ARRAYS}

    @staticmethod
    def restore(reliability: dict[str, Any], arrays: Mapping[str, np.ndarray]) -> "RoleClassifier":
        buckets, wording, own, context = (arrays[_PREFIX + name] for name in _ARRAYS)
        return RoleClassifier(buckets, wording, own, context, reliability)


def load_classifier() -> RoleClassifier:
    """The shipped one."""
    with np.load(SHIPPED_WEIGHTS, allow_pickle=False) as arrays:
        return RoleClassifier.restore(json.loads(arrays["reliability"].item()), arrays)


def role_chances(corpus: Corpus) -> np.ndarray:
    """Messages by `ROLES`. All are zero if the corpus was made without a classifier."""
    return corpus.further.get(ROLE_CHANCES, np.zeros((corpus.n_messages, len(ROLES)), np.float16))


def likeliest_roles(chances: np.ndarray) -> np.ndarray:
    """Each message's place in `ROLES`, or -1."""
    return np.where(chances.any(axis=1), chances.argmax(axis=1), -1).astype(np.int8)


def role_names(places: np.ndarray) -> pl.Series:
    return pl.Series("role", [*ROLES, None])[places]


def _scores(weights: np.ndarray, features: np.ndarray) -> np.ndarray:
    # A matrix product would round a message's sum differently by its place in the block.
    scores = np.repeat(weights[-1][:, None], features.shape[1], axis=1)
    for weight, values in zip(weights[:-1], features, strict=True):
        scores += weight[:, None] * values
    return scores


def _softmax(scores: np.ndarray) -> np.ndarray:
    odds = np.exp(scores - scores.max(axis=0))
    return odds / sum(odds)
