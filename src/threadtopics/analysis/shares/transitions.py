"""Which topics lead to which, and how often replies stay on topic.

A model that passes evidence along replies makes topics look persistent. So each `share`, with its
`low` and `high`, stands beside two others:

- `own_share`: the same, with both messages labelled from their own words alone;
- `shuffled_share`: what is expected if the parents are dealt out at random among all replies.
"""

from functools import cached_property

import numpy as np
import polars as pl

from threadtopics.analysis.shares.grouping import DEEPEST, DEPTHS
from threadtopics.analysis.shares.intervals import Estimate
from threadtopics.analysis.shares.shares import columns_of
from threadtopics.analysis.shares.weighting import (
    Counted,
    Weighting,
    array_of,
    numbers,
    places_by_id,
)
from threadtopics.errors import SettingError, option
from threadtopics.store.stored_run import StoredRun

# Probabilities are averaged as whole numbers of so many steps, since a tally counts categories.
_STEPS = 1_000


def transitions(run: StoredRun, *, weight: str = "message") -> pl.DataFrame:
    """For each `parent_topic` and `topic`, the share of replies to the one that are on the other.

    Also `parent_name`, `name`, and the counts `replies` and `own_replies`. Most replies keep their
    topic, so no move to another beats shuffled parents. `leaving_share`, `own_leaving_share` and
    `shuffled_leaving_share` therefore count only the replies that leave their parent's topic.
    """
    return Links(run, weight).transitions(run)


def staying(run: StoredRun, *, weight: str = "message") -> pl.DataFrame:
    """The share of replies on their parent's topic, for each `depth`: all, 1, 2, ... 8+.

    Also the counts `replies`, `threads` and `own_replies`; and `shift_rate`, with `shift_low` and
    `shift_high`: the mean `shift_probability` of the replies, or how often the subject changes.
    """
    return Links(run, weight).staying(run)


class Links:
    """The topics at both ends of each reply, read once for a run by topic and by theme."""

    def __init__(self, run: StoredRun, weight: str = "message") -> None:
        self._run, self._count = run.by_topic(), Weighting(run, weight).count
        self._ids = {
            prefix: [numbers(self._run, f"{end}{prefix}topic", pl.Int16) for end in ("parent_", "")]
            for prefix in ("", "own_")
        }
        parent, reply = self._ids[""]
        if not run.manifest.ledger["replies_linked"] and (parent < 0).all():
            raise SettingError(
                "No message replies to another; name the column of the parents' ids with "
                f"{option('parent')} when fitting."
            )
        if not ((parent >= 0) & (reply >= 0)).any():
            raise SettingError(
                "No reply has a topic as well as its parent, so none can be compared."
            )

    def transitions(self, run: StoredRun) -> pl.DataFrame:
        count, n_topics = self._count, run.topics.height
        is_move = ~np.eye(n_topics, dtype=bool)

        def of_moves(parent: np.ndarray, reply: np.ndarray) -> np.ndarray:
            return _only(parent != reply, parent)

        def measured(parent: np.ndarray, reply: np.ndarray, prefix: str) -> dict[str, pl.Series]:
            moves = count(of_moves(parent, reply), reply, is_move.shape).shares()
            leaving = Estimate(*(np.where(is_move, part, np.nan) for part in vars(moves).values()))
            counted = count(parent, reply, is_move.shape)
            return (
                {f"{prefix}replies": pl.Series(counted.messages.ravel())}
                | columns_of(counted.shares(), "share", prefix)
                | columns_of(leaving, "share", f"{prefix}leaving_")
            )

        def destinations(parent: np.ndarray, reply: np.ndarray) -> Counted:
            """Where these replies go whatever their parent."""
            return count(parent.clip(max=0), reply, (1, n_topics))

        columns = measured(*self._places(run, "own_"), "own_")
        parent, reply = self._places(run)
        columns = measured(parent, reply, "") | columns
        anywhere = vars(destinations(parent, reply).shares()).values()
        shuffled = Estimate(*(np.tile(part, (n_topics, 1)) for part in anywhere))
        elsewhere = np.where(is_move, destinations(of_moves(parent, reply), reply).share, np.nan)
        with np.errstate(invalid="ignore"):
            by_chance = elsewhere / np.nansum(elsewhere, axis=1, keepdims=True)

        first, second = np.divmod(np.arange(is_move.size), n_topics)
        names = {
            prefix + column: run.topics[column].gather(place)
            for prefix, place in (("parent_", first), ("", second))
            for column in ("topic", "name")
        }
        columns |= columns_of(shuffled, "share", "shuffled_")
        columns["shuffled_leaving_share"] = pl.Series(by_chance.ravel(), nan_to_null=True)
        return pl.DataFrame(names | columns)

    def staying(self, run: StoredRun) -> pl.DataFrame:
        count, n_topics = self._count, run.topics.height
        depths = self._depths
        parent, reply = links = self._places(run)
        parents = count(reply.clip(max=0), parent, (1, n_topics)).share[0]

        def stays(prefix: str, group: np.ndarray, n_groups: int) -> dict[str, pl.Series]:
            parent, reply = self._places(run, prefix) if prefix else links
            is_move = (parent != reply).view(np.int8)
            counted = count(_only((parent | reply) >= 0, group), is_move, (n_groups, 2))
            first = Estimate(*(part[:, 0] for part in vars(counted.shares()).values()))
            replies = {f"{prefix}replies": pl.Series(counted.messages.sum(axis=1))}
            return replies | columns_of(first, "share", prefix)

        def table(names: list[str], group: np.ndarray, rates: Estimate) -> pl.DataFrame:
            replies = count(_only(parent >= 0, group), reply, (len(names), n_topics))
            columns = {"depth": names, "threads": replies.threads}
            shuffled = columns_of(replies.means(parents), "share", "shuffled_")
            del replies
            columns |= stays("", group, len(names)) | stays("own_", group, len(names))
            return pl.DataFrame(columns | shuffled | columns_of(rates, "rate", "shift_"))

        return pl.concat(table(*each) for each in depths).filter(pl.col("replies") > 0)

    @cached_property
    def _depths(self) -> list[tuple[list[str], np.ndarray, Estimate]]:
        """All depths as one group, then apart: the names, each message's group, the shift rates."""
        step = (pl.col("shift_probability") * _STEPS).round().cast(pl.Int16)
        is_linked = pl.all_horizontal(pl.col("topic", "parent_topic").is_not_null())
        structure, chances = self._run.scan_structure(), np.linspace(0, 1, _STEPS + 1)
        steps = array_of(structure.select(pl.when(is_linked).then(step).fill_null(-1)))
        depth = array_of(structure.select(pl.col("depth").clip(0, DEEPEST).cast(pl.Int8) - 1))
        return [
            (names, group, self._count(group, steps, (len(names), chances.size)).means(chances))
            for names, group in ((["all"], np.zeros_like(depth)), (DEPTHS[1:], depth))
        ]

    def _places(self, run: StoredRun, prefix: str = "") -> tuple[np.ndarray, np.ndarray]:
        places, (parent, reply) = places_by_id(run), self._ids[prefix]
        return places[parent], places[reply]


def _only(wanted: np.ndarray, values: np.ndarray) -> np.ndarray:
    """-1 in place of the others. Several times faster than `np.where`."""
    return values | (wanted.view(np.int8) - 1)
