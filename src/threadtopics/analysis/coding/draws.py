"""The coded part of a run's random samples, and how many messages each draw stands for.

The *categories* are the run's topics, then "other" and "none".
"""

from dataclasses import dataclass

import numpy as np
import polars as pl

from threadtopics.analysis.coding.codes import NOT_A_TOPIC, choices_now, entries_of
from threadtopics.analysis.coding.sampling import hash_of, message_ids, rows_of
from threadtopics.store.stored_run import StoredRun
from threadtopics.store.topics.edits import Codes, CodingSample

# A sheet counts as far as the last coded message before which at most this share was skipped.
_MOST_SKIPPED = 0.1


@dataclass(frozen=True)
class Draws:
    """A row for each draw that the coders reached. Two samples may draw the same message."""

    rows: np.ndarray
    # Numbered through all samples.
    stratum: np.ndarray
    chance: np.ndarray
    is_skipped: np.ndarray
    # Draws by categories: the share of its coders who chose the category.
    votes: np.ndarray
    # Draws by categories: the messages that it stands for; 0 if its sample cannot tell.
    weights: np.ndarray
    # For each category: how many of the run's first rows some sample was drawn from.
    covered: np.ndarray

    @property
    def n_coded(self) -> int:
        return np.unique(self.rows[~self.is_skipped]).size


def votes_of(run: StoredRun, entries: list[Codes], ids: list[str]) -> np.ndarray:
    """Messages by categories: the share of the coders who chose it.

    It is NaN where nobody could have: no coder read the message, or the topic was then part of a
    larger one, or did not exist.
    """
    categories = [*run.topic_ids.tolist(), *NOT_A_TOPIC]
    place = {category: number for number, category in enumerate(categories)}
    line = {message: number for number, message in enumerate(ids)}
    chosen, asked = np.zeros((2, len(ids), len(place)))
    for entry in entries:
        now = choices_now(entry, run.topic_map)
        offered = set().union(*now.values())
        unclear = set().union(*(topics for topics in now.values() if len(topics) > 1))
        # What is a topic today was then "another subject".
        others = NOT_A_TOPIC if len(offered) == run.topic_ids.size else ["none"]
        can_tell = np.zeros(len(place))
        can_tell[[place[category] for category in [*(offered - unclear), *others]]] = 1
        codes = {line[message]: code for message, code in entry.codes.items() if message in line}
        places = [
            place[code if isinstance(code, str) else min(now[code])] for code in codes.values()
        ]
        asked[list(codes)] += can_tell
        chosen[list(codes), places] += can_tell[places]
    return np.divide(chosen, asked, out=np.full_like(asked, np.nan), where=asked > 0)


def draws_of(run: StoredRun) -> Draws | None:
    """None unless some of a random sample is coded."""
    entries = [entry for entry in entries_of(run.edits, Codes) if entry.sampled]
    samples = [each for each in entries_of(run.edits, CodingSample) if is_sample_of(run, each)]
    parts = [part for sample in samples if entries and (part := _reached(run, sample, entries))]
    return combined(parts) if parts else None


def sample_table(run: StoredRun) -> pl.DataFrame | None:
    """Each draw's `row`, `stratum` and `chance`, with each `code` and its share of the `coders`."""
    if not (draws := draws_of(run)):
        return None
    votes = np.column_stack([draws.votes, ~draws.votes.any(axis=1)])
    draw, category = np.nonzero(votes)
    codes = pl.Series([*map(str, run.topic_ids), *NOT_A_TOPIC, None]).gather(category)
    columns = {"row": draws.rows, "stratum": draws.stratum, "chance": draws.chance}
    return pl.DataFrame(columns)[draw].with_columns(code=codes, coders=votes[draw, category])


def of_one_sample(
    rows: np.ndarray, strata: np.ndarray, sizes: np.ndarray, drawn: np.ndarray, votes: np.ndarray
) -> Draws:
    """From the draws that were reached. Each stratum has a size and a number `drawn` from it."""
    reached = np.bincount(strata, minlength=sizes.size)
    if (reached >= np.minimum(drawn, 2)).all():
        chance = (reached / sizes)[strata]
    else:
        # Too few to stand for each stratum, but each message's chance of getting here is known.
        chance = (drawn / sizes)[strata] * rows.size / drawn.sum()
        strata = np.zeros_like(strata)
    is_skipped = np.isnan(votes).all(axis=1)
    can_tell = ~np.isnan(votes[~is_skipped]).any(axis=0)
    weights, covered = np.outer(1 / chance, can_tell), can_tell * sizes.sum()
    return Draws(rows, strata, chance, is_skipped, np.nan_to_num(votes), weights, covered)


def combined(samples: list[Draws]) -> Draws:
    """Each message is shared among the samples that could have drawn it, by how dense they are."""
    densities = [each.rows.size / each.covered.max() for each in samples]
    weights = []
    firsts = np.cumsum([0, *(each.stratum.max() + 1 for each in samples[:-1])])
    for sample, density in zip(samples, densities, strict=True):
        rivals = sum(
            rival_density * (sample.rows[:, None] < rival.covered)
            for rival, rival_density in zip(samples, densities, strict=True)
        )
        weights.append(sample.weights * density / np.maximum(rivals, density))
    return Draws(
        np.concatenate([each.rows for each in samples]),
        np.concatenate([each.stratum + first for each, first in zip(samples, firsts, strict=True)]),
        np.concatenate([each.chance for each in samples]),
        np.concatenate([each.is_skipped for each in samples]),
        np.concatenate([each.votes for each in samples]),
        np.concatenate(weights),
        np.max([each.covered for each in samples], axis=0),
    )


def is_sample_of(run: StoredRun, sample: CodingSample) -> bool:
    """Whether the run still begins with the messages that the sample was drawn from."""
    return hash_of(message_ids(run).head(sample.population)) == sample.drawn_from


def _reached(run: StoredRun, sample: CodingSample, entries: list[Codes]) -> Draws | None:
    """Stopping leaves a random sample, as the order is random. Picking and choosing does not."""
    votes = votes_of(run, entries, sample.messages)
    is_coded = ~np.isnan(votes).all(axis=1)
    places: list[int] = []
    for part in np.split(np.arange(is_coded.size), np.cumsum(sample.parts)[:-1]):
        skipped = np.cumsum(~is_coded[part]) / np.arange(1, part.size + 1)
        ends = np.flatnonzero(is_coded[part] & (skipped <= _MOST_SKIPPED))
        # A user's own sample has no order to stop in.
        places += part[: part.size if sample.declared else ends.max(initial=-1) + 1].tolist()
    if not is_coded[places].any():
        return None
    found = rows_of(run, sample.messages)
    rows, strata = np.array([found[each] for each in sample.messages]), np.array(sample.strata)
    sizes = np.array(sample.stratum_sizes)
    drawn = np.bincount(strata, minlength=sizes.size)
    return of_one_sample(rows[places], strata[places], sizes, drawn, votes[places])
