"""Draw messages to code: at random within each topic, so that every chance is known."""

import hashlib

import numpy as np
import polars as pl

from threadtopics.analysis.coding.codes import entries_of
from threadtopics.analysis.shares.weighting import topic_places
from threadtopics.errors import SettingError, option
from threadtopics.store.stored_run import StoredRun
from threadtopics.store.topics.edits import Codes, CodingSample

MOST_MESSAGES = 20_000
# A small topic gets this many, if the sample has room, so that its precision can be told.
_LEAST_A_TOPIC = 10


def draw_sample(
    run: StoredRun, n: int, seed: int = 0, longest_part: int | None = None
) -> CodingSample:
    """The same seed gives the same sample, in any order of rows, until some of it is coded."""
    if not 1 <= n <= MOST_MESSAGES:
        raise SettingError(f"Set {option('n')} between 1 and {MOST_MESSAGES:,}, not {n}.")
    if seed < 0:
        raise SettingError(f"Set {option('seed')} to 0 or more, not {seed}.")
    ids = message_ids(run)
    coded = {
        each for entry in entries_of(run.edits, Codes) if entry.sampled for each in entry.codes
    }
    earlier = sum(not coded.isdisjoint(old.messages) for old in entries_of(run.edits, CodingSample))
    random = np.random.default_rng([seed, earlier])
    strata, sizes, counts = allocate(topic_places(run, "topic"), n)
    by_stratum = ids.arg_sort().to_numpy()
    by_stratum = by_stratum[np.argsort(strata[by_stratum], kind="stable")]
    drawn = [
        random.choice(rows, count, replace=False)
        for rows, count in zip(np.split(by_stratum, sizes.cumsum()[:-1]), counts, strict=True)
    ]
    rows = random.permutation(np.concatenate(drawn))
    n_parts = -(-rows.size // (longest_part or rows.size))
    return CodingSample(
        name=f"{earlier + 1}-{seed}-{n_parts}-{hash_of(ids.gather(rows))[:8]}",
        messages=ids.gather(rows).to_list(),
        strata=strata[rows].tolist(),
        stratum_sizes=sizes.tolist(),
        drawn_from=hash_of(ids),
        parts=[part.size for part in np.array_split(rows, n_parts)],
    )


def declared_sample(run: StoredRun, messages: list[str]) -> CodingSample:
    """Messages that the user drew from the whole run, each with the same chance."""
    ids, name = message_ids(run), f"own-{hash_of(pl.Series(messages))[:8]}"
    strata, parts = [0] * len(messages), [len(messages)]
    return CodingSample(name, sorted(messages), strata, [len(ids)], hash_of(ids), parts, True)


def allocate(topic: np.ndarray, n: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Each message's stratum, and each stratum's size and part of the sample.

    The messages without a topic (-1) are a stratum too. Parts follow sizes, which suits shares,
    above a floor for small topics. A sample too small to give each topic two has one stratum.
    """
    _, strata, sizes = np.unique(topic, return_inverse=True, return_counts=True)
    n = min(n, topic.size)
    if n < 2 * sizes.size:
        return np.zeros_like(strata), np.array([topic.size]), np.array([n])
    counts = np.minimum(sizes, np.clip(n // (2 * sizes.size), 2, _LEAST_A_TOPIC))
    for _ in range(n - counts.sum()):
        counts[np.where(counts < sizes, sizes / (counts + 0.5), 0).argmax()] += 1
    return strata, sizes, counts


def message_ids(run: StoredRun) -> pl.Series:
    return run.scan_messages().select("id").collect().to_series()


def rows_of(run: StoredRun, ids: list[str]) -> dict[str, int]:
    """Of those `ids` that the run has."""
    if not ids:
        return {}
    rows = run.scan_messages().select("id").with_row_index("row")
    found = rows.filter(pl.col("id").is_in(ids)).select("id", "row").collect(engine="streaming")
    return dict(found.iter_rows())


def hash_of(ids: pl.Series) -> str:
    """Whatever their order."""
    return hashlib.sha256(ids.sort().str.join("\0").item().encode()).hexdigest()
