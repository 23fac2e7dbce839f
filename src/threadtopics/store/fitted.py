"""model.npz: all that labelling new messages needs."""

import hashlib
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

from threadtopics.corpus.corpus import Corpus
from threadtopics.corpus.selecting import first_words
from threadtopics.discourse.leaders.detector import Detector
from threadtopics.discourse.roles.classifier import RoleClassifier
from threadtopics.embeddings.space import VectorSpace
from threadtopics.models.contract import TopicModel
from threadtopics.models.extended import Addition, Extended
from threadtopics.models.registry import make_model
from threadtopics.models.unlike import UnlikeTest
from threadtopics.store.files.arrays import (
    json_from_array,
    json_to_array,
    load_arrays,
    save_arrays,
    under_prefix,
    with_prefix,
)
from threadtopics.store.files.layout import FORMAT_VERSION
from threadtopics.store.migration import migrated_arrays, migrated_description
from threadtopics.text.phrases import Phrase
from threadtopics.text.vocabulary import Vocabulary


@dataclass(frozen=True)
class Fitted:
    # The model of the fit. `whole` also has the topics and words of updates.
    model: TopicModel
    vocabulary: Vocabulary
    phrases: list[Phrase]
    detector: Detector
    # The id that each of the model's topics was given, by size, when it was fitted.
    topic_ids: np.ndarray
    space: VectorSpace | None = None
    roles: RoleClassifier | None = None
    unlike_test: UnlikeTest | None = None
    additions: list[Addition] = field(default_factory=list)
    # The model behind each split, by the first of its parts. These have a file of their own.
    finer: dict[int, TopicModel] = field(default_factory=dict)

    @cached_property
    def whole(self) -> TopicModel:
        model = self.model
        for addition in self.additions:
            model = Extended(first=model, addition=addition)
        return model

    def unlike(self, corpus: Corpus) -> np.ndarray:
        """Whether each thread fits no topic. Format 1 has no test, and marks none."""
        if not self.unlike_test:
            return np.zeros(corpus.n_threads, bool)
        marks = self.unlike_test.marks(first_words(corpus, self.model.topic_word_.shape[1]))
        model = self.whole
        while marks.any() and isinstance(model, Extended):
            marks, model = marks & ~model.takes(corpus), model.first
        return marks

    def fingerprint(self) -> str:
        learned = np.ascontiguousarray(self.whole.topic_word_)
        return hashlib.sha256(learned.data).hexdigest()[:16]

    def save(self, path: Path) -> None:
        description = {
            "format_version": FORMAT_VERSION,
            "model": self.model.name,
            "settings": self.model.settings(),
            **self.vocabulary.to_json(),
            "phrases": [vars(phrase) for phrase in self.phrases],
            "detector": self.detector.to_json(),
            "space": self.space and self.space.to_json(),
            "roles": self.roles and self.roles.reliability,
            "additions": [
                [each.model.name, each.model.settings(), each.margin, each.counts_unknown]
                for each in self.additions
            ],
        }
        own = {
            "description": json_to_array(description),
            "word_counts": self.vocabulary.counts,
            "topic_ids": self.topic_ids,
        }
        for part in (self.space, self.roles, self.unlike_test):
            own |= part.arrays() if part else {}
        for number, each in enumerate(self.additions):
            own |= with_prefix(f"addition{number}", each.arrays())
        save_arrays(path, own | self.model.learned())

    @staticmethod
    def load(path: Path) -> "Fitted":
        arrays = load_arrays(path)
        description = migrated_description(json_from_array(arrays["description"]))
        arrays = migrated_arrays(description, arrays)
        model = make_model(description["model"], **description["settings"]).restore(arrays)
        vocabulary = Vocabulary.from_json(description, arrays["word_counts"])
        fitted = Fitted(
            model,
            vocabulary,
            [Phrase(**phrase) for phrase in description["phrases"]],
            Detector.from_json(description["detector"]),
            arrays["topic_ids"],
            description["space"] and VectorSpace.restore(description["space"], arrays),
            description["roles"] and RoleClassifier.restore(description["roles"], arrays),
            UnlikeTest.restore(model.topic_word_, arrays),
            [
                _addition(under_prefix(f"addition{number}", arrays), *described)
                for number, described in enumerate(description.get("additions", []))
            ],
        )
        if fitted.whole.topic_word_.shape != (fitted.topic_ids.size, len(vocabulary.words)):
            raise ValueError("the topics do not fit the vocabulary")
        return fitted


def _addition(
    own: dict[str, np.ndarray],
    name: str,
    settings: dict[str, Any],
    margin: float,
    counts_unknown: bool,
) -> Addition:
    model = make_model(name, **settings).restore(own)
    if (test := UnlikeTest.restore(model.topic_word_, own)) is None:
        raise ValueError("the topics of an update lack their thresholds")
    return Addition(model, test, own["word_counts"], own["earlier_counts"], margin, counts_unknown)
