"""Vectors as evidence: a topic is a direction, and a message speaks for those near its own."""

from dataclasses import dataclass, field, replace

import numpy as np

from threadtopics.compiled import kernel
from threadtopics.corpus.blocks import Arrays, Counts
from threadtopics.models.leadbp.evidence.source import Assignment, ThreadReading
from threadtopics.models.leadbp.linear_algebra import sum_by_group
from threadtopics.models.simd.lanes import LANES, filled, load32, padded_copy, store
from threadtopics.row_maths import to_unit_rows


@dataclass(frozen=True)
class VectorEvidence:
    """A mixture of von Mises-Fisher distributions that share one concentration."""

    concentration: float
    # A unit vector for each topic.
    directions: np.ndarray = field(default_factory=lambda: np.zeros((0, 0)))

    def add_evidence(self, reading: ThreadReading, state: Arrays, evidence: np.ndarray) -> None:
        by_axis = padded_copy(self.directions.T * np.float32(self.concentration), np.float32)
        if by_axis.shape != (reading.vectors.shape[1], evidence.shape[2]):
            raise ValueError("the messages' vectors are not those that the model learned from")
        _add_cosines(reading.vectors, reading.substance, by_axis, evidence)

    def gather(
        self, reading: ThreadReading, state: Arrays, assignment: Assignment
    ) -> tuple[Arrays, Counts]:
        weights = assignment.votes.sum(axis=0) * reading.substance
        best, second = (
            sum_by_group(reading.vectors, topics, weight, len(self.directions))
            for topics, weight in zip(assignment.topics, weights, strict=True)
        )
        return {}, {"vector_sums": best + second}

    def updated(self, totals: Arrays) -> "VectorEvidence":
        return replace(self, directions=to_unit_rows(totals["vector_sums"].copy()))

    def learned(self) -> Arrays:
        return {"directions_": self.directions}

    def restored(self, learned: Arrays) -> "VectorEvidence":
        return replace(self, directions=learned["directions_"])


@kernel
def _add_cosines(
    vectors: np.ndarray, substance: np.ndarray, by_axis: np.ndarray, evidence: np.ndarray
) -> None:
    """A matrix product would round a message's sums differently by its place in the block."""
    for message in range(len(vectors)):
        vector = vectors[message]
        for lane in range(0, by_axis.shape[1], LANES):
            # Four sums, as each addition waits for the one before it.
            first = second = third = fourth = filled(np.float32(0))
            for axis in range(0, vector.size, 4):
                first += load32(by_axis[axis], lane) * vector[axis]
                second += load32(by_axis[axis + 1], lane) * vector[axis + 1]
                third += load32(by_axis[axis + 2], lane) * vector[axis + 2]
                fourth += load32(by_axis[axis + 3], lane) * vector[axis + 3]
            added = (first + second + (third + fourth)) * substance[message]
            for role in range(2):
                row = evidence[message, role]
                store(row, lane, load32(row, lane) + added)
