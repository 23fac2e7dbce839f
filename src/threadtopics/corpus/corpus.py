"""Whole threads as flat arrays: all that a model sees."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import pairwise

import numpy as np

from threadtopics.errors import InputError
from threadtopics.offsets import offsets_of

# Further arrays that a model may use: each message's unit vector from an encoder, and whether
# its leader probability is the input's own.
VECTORS, LEADER_GIVEN = "vectors", "leader_given"
# The number of each message's words that would count, were they in the vocabulary.
UNKNOWN_WORDS = "unknown_words"
# How far each message's vector reaches in the direction of the fit's mean vector, which reaches 1.
CENTRALITY = "centrality"

_FURTHER = "further."
_ARRAY_TYPES = {
    "thread_starts": np.int64,
    "parent": np.int32,
    "offsets": np.int64,
    "word_ids": np.int32,
    "leader": np.float32,
    "copies": np.int32,
}


@dataclass(frozen=True, eq=False)
class Corpus:
    """Threads are contiguous, and parents come before their children.

    Making one checks every index, so a kernel may trust them.
    """

    # Thread t is messages thread_starts[t]:thread_starts[t + 1]. It may have several roots.
    thread_starts: np.ndarray
    # Index of each message's parent; -1 for a root.
    parent: np.ndarray
    # Message m is word_ids[offsets[m]:offsets[m + 1]], in the order written.
    offsets: np.ndarray
    word_ids: np.ndarray
    # Probability that each message leads; 1 for a root.
    leader: np.ndarray
    # How many messages of the whole input have just these words. For fitting only: labels
    # depend on the thread alone.
    copies: np.ndarray
    n_words: int
    # Any other arrays with a row for each message, by name. They are cut, joined and stored along.
    further: Mapping[str, np.ndarray] = field(default_factory=dict)

    def __post_init__(self) -> None:
        for name, dtype in _ARRAY_TYPES.items():
            # Numba compiles anew for read-only or strided arrays.
            object.__setattr__(self, name, np.require(getattr(self, name), dtype, ["C", "W", "E"]))
        size = self.n_messages
        if {self.offsets.size - 1, *map(len, self._by_message().values())} != {size}:
            raise InputError("Each of the corpus's arrays needs one row a message.")
        if not _cuts(self.thread_starts, size, 1) or not _cuts(self.offsets, self.n_tokens, 0):
            raise InputError("Thread starts and offsets must rise from 0 to the corpus's end.")
        first = np.repeat(self.thread_starts[:-1], np.diff(self.thread_starts))
        stray = (self.parent >= np.arange(size)) | ((self.parent < first) & (self.parent != -1))
        if stray.any():
            raise InputError(f"Message {stray.argmax()} must follow its parent in one thread.")
        if self.n_tokens and not 0 <= self.word_ids.min() <= self.word_ids.max() < self.n_words:
            raise InputError(f"Word ids must lie between 0 and {self.n_words - 1}.")
        if not ((self.leader >= 0) & (self.leader <= 1)).all() or (self.copies < 1).any():
            raise InputError("Leader probabilities must lie in 0 to 1, and copies be at least 1.")

    @property
    def n_messages(self) -> int:
        return self.parent.size

    @property
    def n_threads(self) -> int:
        return self.thread_starts.size - 1

    @property
    def n_tokens(self) -> int:
        return self.word_ids.size

    @property
    def lengths(self) -> np.ndarray:
        """The number of tokens in each message."""
        return np.diff(self.offsets)

    @property
    def thread_lengths(self) -> np.ndarray:
        """The number of tokens in each thread."""
        return np.diff(self.offsets[self.thread_starts])

    @property
    def message_of(self) -> np.ndarray:
        """The message of each token."""
        return np.repeat(np.arange(self.n_messages), self.lengths)

    @property
    def thread_of(self) -> np.ndarray:
        """The thread of each message."""
        return np.repeat(np.arange(self.n_threads, dtype=np.int32), np.diff(self.thread_starts))

    def arrays(self) -> dict[str, np.ndarray]:
        """All of the corpus, for `from_arrays`."""
        own = {name: np.asarray(getattr(self, name)) for name in (*_ARRAY_TYPES, "n_words")}
        return own | self._by_message()

    @staticmethod
    def from_arrays(arrays: Mapping[str, np.ndarray]) -> "Corpus":
        further = {n.removeprefix(_FURTHER): arrays[n] for n in arrays if n.startswith(_FURTHER)}
        own = {name: arrays[name] for name in _ARRAY_TYPES}
        return Corpus(**own, n_words=int(arrays["n_words"]), further=further)

    def _by_message(self) -> dict[str, np.ndarray]:
        further = {_FURTHER + name: array for name, array in self.further.items()}
        return {"leader": self.leader, "copies": self.copies} | further

    def threads(self, first: int, stop: int) -> "Corpus":
        """The threads first:stop as a corpus of their own."""
        starts = self.thread_starts[first : stop + 1]
        messages = slice(starts[0], starts[-1])
        offsets = self.offsets[starts[0] : starts[-1] + 1]
        parent = self.parent[messages]
        return Corpus(
            starts - starts[0],
            np.where(parent < 0, -1, parent - starts[0]),
            offsets - offsets[0],
            self.word_ids[offsets[0] : offsets[-1]],
            self.leader[messages],
            self.copies[messages],
            self.n_words,
            {name: array[messages] for name, array in self.further.items()},
        )

    def batches(self, messages: int) -> Iterator["Corpus"]:
        """Consecutive runs of whole threads, of about this many messages each."""
        if 0 < self.n_messages <= messages:
            yield self
            return
        cuts = np.searchsorted(self.thread_starts, np.arange(0, self.n_messages, messages))
        for first, stop in pairwise(np.unique(np.append(cuts, self.n_threads))):
            yield self.threads(first, stop)

    def unlinked(self) -> "Corpus":
        """The same messages, each a thread of its own."""
        size = self.n_messages
        return replace(
            self, thread_starts=np.arange(size + 1), parent=np.full(size, -1), leader=np.ones(size)
        )


def join_corpora(parts: Sequence[Corpus]) -> Corpus:
    """One corpus of all the parts' threads, in order."""
    if len(parts) == 1:
        return parts[0]
    firsts = np.cumsum([0] + [part.n_messages for part in parts[:-1]])
    return Corpus(
        offsets_of(np.concatenate([np.diff(part.thread_starts) for part in parts])),
        np.concatenate(
            [
                np.where(part.parent < 0, -1, part.parent + first)
                for part, first in zip(parts, firsts, strict=True)
            ]
        ),
        offsets_of(np.concatenate([part.lengths for part in parts])),
        np.concatenate([part.word_ids for part in parts]),
        np.concatenate([part.leader for part in parts]),
        np.concatenate([part.copies for part in parts]),
        parts[0].n_words,
        {name: np.concatenate([part.further[name] for part in parts]) for name in parts[0].further},
    )


def _cuts(offsets: np.ndarray, end: int, least_step: int) -> bool:
    ends_match = offsets.size > 0 and offsets[0] == 0 and offsets[-1] == end
    return bool(ends_match and (np.diff(offsets) >= least_step).all())
