"""splits.npz: the small model behind each split, and the labeller that follows all the edits."""

from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

import numpy as np

from threadtopics.corpus.corpus import Corpus
from threadtopics.models.contract import TopicModel
from threadtopics.models.divided import Divided, pooled_rows
from threadtopics.models.extended import Widened
from threadtopics.models.registry import make_model
from threadtopics.store.files.arrays import (
    json_from_array,
    json_to_array,
    load_arrays,
    save_arrays,
    under_prefix,
    with_prefix,
)
from threadtopics.store.fitted import Fitted
from threadtopics.store.topics.topic_map import TopicMap


class Labeller(NamedTuple):
    """`model.infer(corpus, groups)` has a column for each topic in use, by rising id."""

    model: TopicModel
    groups: np.ndarray
    # Tells which threads fit no topic. No edit changes that.
    unlike: Callable[[Corpus], np.ndarray]

    def topic_word(self) -> np.ndarray:
        """Word weights in tokens, with a row for each topic in use."""
        return pooled_rows(self.model.topic_word_, self.groups)


def labeller_of(fitted: Fitted, topic_map: TopicMap) -> Labeller:
    model, ids = fitted.whole, fitted.topic_ids
    for topic, parts, shown_before in topic_map.divisions:
        # In the model's own order, as `Labels` had them, so that ties fall as they did.
        then = list(dict.fromkeys(shown_before[each] for each in ids))
        groups = np.array([then.index(shown_before[each]) for each in ids])
        finer = Widened(first=fitted.finer[parts[0]], n_words=len(fitted.vocabulary.words))
        model = Divided(whole=model, groups=groups, place=then.index(topic), finer=finer)
        ids = np.array([each for each in then if each != topic] + parts)
    places = np.searchsorted(topic_map.ids, np.take(topic_map.shown, ids))
    return Labeller(model, places, fitted.unlike)


def save_finer(path: Path, finer: dict[int, TopicModel]) -> None:
    """A run without splits has no such file."""
    if finer:
        described = {first: [model.name, model.settings()] for first, model in finer.items()}
        arrays = {"description": json_to_array(described)}
        for first, model in finer.items():
            arrays |= with_prefix(str(first), model.learned())
        save_arrays(path, arrays)


def load_finer(path: Path, topic_map: TopicMap, n_words: int) -> dict[int, TopicModel]:
    """The models that the splits of `topic_map` need."""
    if not topic_map.divisions:
        return {}
    arrays, finer = load_arrays(path), {}
    described = json_from_array(arrays["description"])
    for _, parts, _ in topic_map.divisions:
        name, settings = described[first := str(parts[0])]
        finer[parts[0]] = make_model(name, **settings).restore(under_prefix(first, arrays))
        # An update may have added words since.
        n_parts, n_known = finer[parts[0]].topic_word_.shape
        if n_parts != len(parts) or n_known > n_words:
            raise ValueError("the splits are another run's")
    return finer
