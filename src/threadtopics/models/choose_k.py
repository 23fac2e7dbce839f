"""The number of topics, when the user gives none."""

from dataclasses import dataclass

from threadtopics.models.blocks import Blocks


@dataclass(frozen=True)
class KChoice:
    n_topics: int
    # One line for the user.
    reason: str


def choose_k(blocks: Blocks, seed: int) -> KChoice:
    n_topics = min(max(round(blocks.n_tokens ** (1 / 3) / 3), 1), 50, blocks.n_messages)
    return KChoice(n_topics, f"it grows with the cube root of the {blocks.n_tokens:,} words")
