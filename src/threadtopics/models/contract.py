"""What every topic model does. Models see arrays, never files or strings."""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from dataclasses import dataclass, fields
from numbers import Integral, Real
from typing import Any, ClassVar, Self, get_args

import numpy as np

from threadtopics.corpus.blocks import Arrays, Blocks
from threadtopics.corpus.corpus import Corpus
from threadtopics.errors import InputError, SettingError

MAX_TOPICS = 2_000
# A table of messages by topics has about this many cells, unless one thread needs more.
CELLS_AT_A_TIME = 1_000_000
_KINDS: dict[type, tuple[Any, str]] = {
    bool: (bool, "true or false"),
    float: (Real, "a number"),
    int: (Integral, "a whole number"),
}


@dataclass(frozen=True)
class Inference:
    """A model's view of some threads, with its topics joined into groups."""

    # Messages by groups, float32. Each row sums to 1.
    probabilities: np.ndarray
    # Probability that a message's group differs from its parent's; NaN for a root.
    shift: np.ndarray
    # Each message's likeliest group by its own words, if the model can leave its thread out.
    alone: np.ndarray | None = None


@dataclass(eq=False)
class TopicModel(ABC):
    """A dataclass of settings, all plain JSON. What `fit` learns is arrays whose names end in `_`.

    Every model learns `topic_word_`: topics by words, float32, the weight of each word in each
    topic in tokens, without smoothing.
    """

    name: ClassVar[str]
    # Whether fitting holds all blocks in memory at once.
    needs_whole_corpus: ClassVar[bool] = True
    # The least and the most that each numeric setting may be.
    ranges: ClassVar[dict[str, tuple[float, float]]] = {
        "n_topics": (1, MAX_TOPICS),
        "seed": (0, 2**32 - 1),
        "sweeps": (1, 1_000_000),
    }

    n_topics: int
    seed: int = 0
    sweeps: int = 1000

    def fit(self, blocks: Blocks) -> Self:
        """Learn the topics. The same blocks and settings give the same arrays, on any cores."""
        self.check_settings()
        if not blocks.n_tokens:
            raise InputError("The corpus has no words to learn topics from.")
        self._fit(blocks)
        return self

    def infer(self, corpus: Corpus, groups: np.ndarray | None = None) -> Inference:
        """Label threads with the model frozen. A thread's result depends on that thread alone.

        `groups[k]` is the group of topic k, numbered from 0; by default each is its own. A
        group's probability is the sum of its topics', and a move within a group is no shift.
        """
        if not hasattr(self, "topic_word_"):
            raise SettingError(f"Fit the {self.name} model before using it.")
        if corpus.n_words != self.topic_word_.shape[1]:
            raise InputError("The corpus must use the vocabulary that the model was fitted on.")
        groups = np.array(np.arange(self.n_topics) if groups is None else groups, np.int32)
        if groups.shape != (self.n_topics,) or groups.min() < 0:
            raise SettingError(f"Give a group, 0 or more, for each of the {self.n_topics} topics.")
        found = [vars(self._infer(batch, groups)) for batch in self.batches(corpus)]
        if len(found) == 1:
            return Inference(**found[0])
        given = [name for name, array in found[0].items() if array is not None]
        return Inference(**{name: np.concatenate([part[name] for part in found]) for name in given})

    def batches(self, corpus: Corpus) -> Iterator[Corpus]:
        """A few threads at a time, so that many topics do not exhaust the memory."""
        return corpus.batches(max(CELLS_AT_A_TIME // self.n_topics, 1))

    @property
    def uses_threads(self) -> bool:
        """Whether a message without words gets evidence from its thread."""
        return True

    def check_settings(self) -> None:
        for declared in fields(self):
            value, kinds = getattr(self, declared.name), get_args(declared.type) or [declared.type]
            wanted = next((kind for kind in _KINDS if kind in kinds), None)
            if wanted and value is not None and not isinstance(value, _KINDS[wanted][0]):
                raise SettingError(f"Set {declared.name} to {_KINDS[wanted][1]}, not {value!r}.")
        for setting, (least, most) in self.ranges.items():
            value = getattr(self, setting)
            if value is not None and not least <= value <= most:
                name = "the number of topics" if setting == "n_topics" else setting
                raise SettingError(f"Set {name} between {least:,} and {most:,}, not {value}.")

    def settings(self) -> dict[str, Any]:
        return {setting.name: getattr(self, setting.name) for setting in fields(self)}

    def learned(self) -> Arrays:
        """All that `infer` needs besides the settings."""
        return {
            name: value
            for name, value in vars(self).items()
            if name.endswith("_") and not name.startswith("_")
        }

    def restore(self, learned: Arrays) -> Self:
        """Take back the arrays of `learned`, which came from a file and may be damaged."""
        for name, shape in self.learned_shapes(learned["topic_word_"].shape[-1]).items():
            array = learned[name]
            fits = array.ndim == len(shape) and all(
                wanted in (None, size) for wanted, size in zip(shape, array.shape, strict=True)
            )
            if not fits or not np.isfinite(array).all():
                raise ValueError(f"the array {name} does not fit the model")
            setattr(self, name, array)
        self.topic_word_: np.ndarray = learned["topic_word_"]
        return self

    def learned_shapes(self, n_words: int) -> dict[str, tuple[int | None, ...]]:
        """The shape of every learned array, `topic_word_` included. None is any size."""
        return {"topic_word_": (self.n_topics, n_words)}

    @abstractmethod
    def _fit(self, blocks: Blocks) -> None: ...

    @abstractmethod
    def _infer(self, corpus: Corpus, groups: np.ndarray) -> Inference: ...
