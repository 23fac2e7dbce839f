"""From words to evidence about topics, and from beliefs about topics back to counts of words.

Both judge a document by the counts of all other documents. Otherwise its rare words would vote for
wherever it already is.
"""

from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from threadtopics.compiled import inline_kernel, kernel
from threadtopics.corpus.blocks import Arrays, Counts, Rows
from threadtopics.models.leadbp.documents import Documents
from threadtopics.models.leadbp.evidence.source import (
    FOLLOWER,
    LEADER,
    Assignment,
    ThreadReading,
    writeable,
)
from threadtopics.models.leadbp.tuning import Tuning
from threadtopics.models.simd.draws import word_ahead
from threadtopics.models.simd.lane_maths import larger, log
from threadtopics.models.simd.lanes import (
    LANES,
    filled,
    load32,
    padded_copy,
    padded_zeros,
    prefetch,
    store,
)

# A token's weight in a topic is kept as a whole number of these.
UNIT = np.float32(1 / 65_000)

# A second topic counts only if it is this likely, next to the first.
_LEAST_ODDS = 0.02
_ONE = np.float32(1)


@dataclass(frozen=True)
class WordEvidence:
    """Each topic is a distribution over words, and all share a background of filler."""

    tuning: Tuning
    # Words by topics, in tokens.
    counts: np.ndarray = field(default_factory=lambda: np.zeros((0, 0)))
    background: np.ndarray = field(default_factory=lambda: np.zeros(0))

    def add_evidence(self, reading: ThreadReading, state: Arrays, evidence: np.ndarray) -> None:
        self._add(self._topics, reading, state, evidence)

    def as_leaders_alone(self, reading: ThreadReading, state: Arrays) -> np.ndarray:
        """Messages by topics: the log evidence if each led, with even a founder left out."""
        n_topics = self.counts.shape[1]
        evidence = padded_zeros(reading.corpus.n_messages, 1, n_topics, dtype=np.float32)
        self._add(self._topics._replace(founder_share=np.float32(np.inf)), reading, state, evidence)
        return evidence[:, 0, :n_topics]

    def _add(
        self, topics: "_Topics", reading: ThreadReading, state: Arrays, evidence: np.ndarray
    ) -> None:
        """A table with one role gets the leader's."""
        documents, tuning = reading.documents, self.tuning
        own = self._own(documents)
        logs = padded_zeros(len(own.units), *evidence.shape[1:], dtype=np.float32)
        lengths = reading.corpus.lengths
        powers = tuning.word_weight * (1 + lengths / tuning.tiring_words) ** -tuning.tiring_power
        powers = powers.astype(np.float32)
        _add_evidence(documents, topics, _counted(state), own, powers, logs, evidence)

    def gather(
        self, reading: ThreadReading, state: Arrays, assignment: Assignment
    ) -> tuple[Arrays, Counts]:
        """Share each token between its message's two topics and the background.

        The counts have a column for each topic and a last one for the background.
        """
        documents = reading.documents
        present = np.flatnonzero(documents.present)
        counts = np.zeros((present.size, self.counts.shape[1] + 1), np.float32)
        new = _Counted(assignment.topics, np.zeros((2, reading.corpus.n_tokens), np.uint16))
        row_of = np.cumsum(documents.present, dtype=np.uint32) - 1
        _count_words(
            documents, self._topics, _counted(state), self._own(documents), assignment.votes,
            row_of, new, counts,
        )  # fmt: skip
        totals: Counts = {"word_counts": Rows(present, counts, documents.present.size)}
        return {"topics": new.topics, "units": new.units}, totals

    def updated(self, totals: Arrays) -> "WordEvidence":
        filler = np.maximum(totals["word_counts"][:, -1], 0) + np.float32(1e-3)
        return replace(self, counts=totals["word_counts"][:, :-1], background=filler / filler.sum())

    def learned(self) -> Arrays:
        return {"topic_word_": np.ascontiguousarray(self.counts.T), "background_": self.background}

    def restored(self, learned: Arrays) -> "WordEvidence":
        return replace(self, counts=learned["topic_word_"].T, background=learned["background_"])

    @cached_property
    def _topics(self) -> "_Topics":
        counts, tuning = padded_copy(self.counts, np.float32), self.tuning
        return _Topics(
            counts,
            counts.sum(axis=0, dtype=float).astype(np.float32),
            padded_copy(np.ones(self.counts.shape[1]), np.float32),
            np.array(self.background, np.float32),
            (np.float32(tuning.follower_filler), np.float32(tuning.leader_filler)),
            np.float32(tuning.smoothing),
            np.float32(tuning.founder_share),
        )

    def _own(self, documents: Documents) -> "_Own":
        if documents.present.size != len(self.counts):
            raise ValueError("the documents have another vocabulary")
        most_entries, width = np.diff(documents.entry_starts).max(), self.counts.shape[1]
        unit, scale = padded_zeros(2, width, dtype=np.float32)
        return _Own(padded_zeros(most_entries, width, dtype=np.float32), unit, scale)


class _Topics(NamedTuple):
    """The source as the kernels take it."""

    # Words by topics, and each topic's sum. Topics are padded to whole lanes.
    counts: np.ndarray
    totals: np.ndarray
    # 1 for a topic, 0 for padding.
    is_topic: np.ndarray
    background: np.ndarray
    # By role.
    filler: tuple[np.float32, np.float32]
    smoothing: np.float32
    founder_share: np.float32


class _Counted(NamedTuple):
    """What a block added to the counts in the last round."""

    # Each message's two likeliest topics, and each token's weight in them, in units.
    topics: np.ndarray
    units: np.ndarray


def _counted(state: Arrays) -> _Counted:
    nothing = np.zeros((2, 0), np.uint16)
    return _Counted(*(writeable(state.get(name, nothing)) for name in _Counted._fields))


class _Own(NamedTuple):
    """One document's own part of the model. Each document in turn overwrites it."""

    # Entries by topics: minus the units that the document holds.
    units: np.ndarray
    # For each topic, what turns those into tokens to take off, and counts into probabilities.
    unit: np.ndarray
    scale: np.ndarray


@inline_kernel
def _gather_own(
    document: int, documents: Documents, model: _Topics, last: _Counted, own: _Own
) -> None:
    zero = filled(np.float32(0))
    for lane in range(0, own.scale.size, LANES):
        store(own.scale, lane, zero)
        for entry in range(documents.entry_starts[document + 1] - documents.entry_starts[document]):
            store(own.units[entry], lane, zero)
    if last.topics.size:
        for place in range(
            documents.message_starts[document], documents.message_starts[document + 1]
        ):
            message = documents.messages[place]
            best, second = last.topics[0, message], last.topics[1, message]
            in_best = in_second = 0
            for token in range(documents.offsets[message], documents.offsets[message + 1]):
                units = own.units[documents.token_entries[token]]
                units[best] -= last.units[0, token]
                units[second] -= last.units[1, token]
                in_best += last.units[0, token]
                in_second += last.units[1, token]
            own.scale[best] += in_best
            own.scale[second] += in_second
    mass = model.smoothing * np.float32(model.background.size)
    for topic in range(own.scale.size):
        units, total = own.scale[topic], model.totals[topic]
        unit = UNIT if units * UNIT < model.founder_share * total else np.float32(0)
        own.unit[topic] = unit
        own.scale[topic] = model.is_topic[topic] / (total - units * unit + mass)


@kernel
def _add_evidence(
    documents: Documents,
    model: _Topics,
    last: _Counted,
    own: _Own,
    powers: np.ndarray,
    logs: np.ndarray,
    evidence: np.ndarray,
) -> None:
    smoothing, n_roles = filled(model.smoothing), evidence.shape[1]
    for document in range(documents.entry_starts.size - 1):
        _gather_own(document, documents, model, last, own)
        first = documents.entry_starts[document]
        for entry in range(documents.entry_starts[document + 1] - first):
            word, weight = documents.words[first + entry], documents.token_weights[first + entry]
            prefetch(model.counts[word_ahead(documents.words, first + entry)])
            filler = model.background[word]
            for lane in range(0, own.scale.size, LANES):
                taken_off = load32(own.units[entry], lane) * load32(own.unit, lane)
                count = larger(load32(model.counts[word], lane) + taken_off + smoothing, smoothing)
                topical = count * load32(own.scale, lane)
                for role in range(n_roles):
                    share = model.filler[role + 2 - n_roles]
                    probability = topical * (_ONE - share) + share * filler
                    store(logs[entry, role], lane, log(probability) * weight)
        for place in range(
            documents.message_starts[document], documents.message_starts[document + 1]
        ):
            message = documents.messages[place]
            for lane in range(0, own.scale.size, LANES):
                for role in range(n_roles):
                    added, row = filled(np.float32(0)), evidence[message, role]
                    for token in range(documents.offsets[message], documents.offsets[message + 1]):
                        added += load32(logs[documents.token_entries[token], role], lane)
                    store(row, lane, load32(row, lane) + added * powers[message])


@kernel
def _count_words(
    documents: Documents,
    model: _Topics,
    last: _Counted,
    own: _Own,
    roles: np.ndarray,
    row_of: np.ndarray,
    new: _Counted,
    counts: np.ndarray,
) -> None:
    # Taken out of their tuples once: the compiler would fetch them again for every token.
    token_entries, new_units, own_units = documents.token_entries, new.units, own.units
    last_counts, background = model.counts, model.background
    follower_odds = model.filler[FOLLOWER] / (_ONE - model.filler[FOLLOWER])
    leader_odds = model.filler[LEADER] / (_ONE - model.filler[LEADER])
    last_column = np.uint32(counts.shape[1] - 1)
    for document in range(documents.entry_starts.size - 1):
        _gather_own(document, documents, model, last, own)
        first = documents.entry_starts[document]
        document_words, weights = documents.words[first:], documents.token_weights[first:]
        for place in range(
            documents.message_starts[document], documents.message_starts[document + 1]
        ):
            message = documents.messages[place]
            least = _LEAST_ODDS * (roles[FOLLOWER, 0, message] + roles[LEADER, 0, message])
            for rank in range(2):
                follows, leads = roles[FOLLOWER, rank, message], roles[LEADER, rank, message]
                if follows + leads < least:
                    break
                topic = new.topics[rank, message]
                unit, scale = own.unit[topic], own.scale[topic]
                for token in range(documents.offsets[message], documents.offsets[message + 1]):
                    entry = token_entries[token]
                    word, weight = document_words[entry], weights[entry]
                    count = last_counts[word, topic] + own_units[entry, topic] * unit
                    topical = (abs(count) + model.smoothing) * scale
                    part = follows / (topical + follower_odds * background[word])
                    part += leads / (topical + leader_odds * background[word])
                    units = np.int32(part * topical * weight * (_ONE / UNIT))
                    new_units[rank, token], share = units, np.float32(units) * UNIT
                    row = counts[row_of[word]]
                    row[topic] += share
                    row[last_column] += (follows + leads) * weight - share
