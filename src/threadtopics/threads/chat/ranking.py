"""Choose each message's parent in two passes. The second sees the links that the first made."""

from pathlib import Path

import numpy as np
import polars as pl

from threadtopics.threads.chat.features import Stretch
from threadtopics.threads.chat.network import Choices, Network
from threadtopics.threads.chat.words import NOBODY

SHIPPED_WEIGHTS = Path(__file__).with_name("weights.npz")
PASSES = ("first", "second")
_FINALISTS = 6


def load_networks(path: Path = SHIPPED_WEIGHTS) -> tuple[Network, ...]:
    with np.load(path) as stored:
        return tuple(
            Network(*(stored[f"{name}.{part}"].astype(np.float32) for part in Network._fields))
            for name in PASSES
        )


def infer_parents(messages: pl.DataFrame, networks: tuple[Network, ...]) -> np.ndarray:
    """For the columns of a `Stretch`, the place of each message's parent, or NOBODY."""
    first, second = networks
    stretch = Stretch(messages)
    features = stretch.message_features()
    choices = first_choices(stretch)
    choices = choices._replace(valid=choices.valid & stretch.may_answer(choices.candidates))
    choices = second_choices(stretch, choices, first.chances(choices, features))
    best = choices.candidates[stretch.place, second.chances(choices, features).argmax(axis=1)]
    return np.where(best == stretch.place, NOBODY, best)


def first_choices(stretch: Stretch) -> Choices:
    candidates, valid = stretch.candidates()
    return Choices(np.moveaxis(stretch.pair_features(candidates), 0, -1), candidates, valid)


def second_choices(stretch: Stretch, first: Choices, chance: np.ndarray) -> Choices:
    """Starting a conversation, and the parents that the first pass liked best."""
    best = 1 + np.argsort(-chance[:, 1:], axis=1, kind="stable")[:, :_FINALISTS]
    kept = stretch.place[:, None], np.pad(best, ((0, 0), (1, 0)))
    candidates = first.candidates[kept]
    planes = np.moveaxis(first.pairs, -1, 0).reshape(-1, first.valid.size)
    pairs = planes.take(np.ravel_multi_index(kept, first.valid.shape), axis=1)
    pairs = np.concatenate([pairs, stretch.link_features(candidates, chance[kept])])
    return Choices(np.moveaxis(pairs, 0, -1), candidates, first.valid[kept])
