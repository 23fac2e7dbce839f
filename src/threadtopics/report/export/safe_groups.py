"""Groups for a deposit: none that is small, and no label that could point to a person."""

from dataclasses import replace

import numpy as np
import polars as pl

from threadtopics.analysis.columns import HASHTAG_COLUMNS, as_text, scan_values
from threadtopics.analysis.shares.grouping import MISSING, OTHER, STRAY_DATES, Grouping
from threadtopics.analysis.shares.weighting import array_of
from threadtopics.offsets import spans
from threadtopics.report.export.clearance import LEAST_SHARED, Clearance, Withheld
from threadtopics.report.export.known_names import is_subject_field
from threadtopics.store.stored_run import StoredRun

_OUR_LABELS = (OTHER, MISSING, STRAY_DATES)
# If this share of a column's labels may be names, so may the rest.
_NAMES_SHARE = 1 / 3
_ROWS_AT_ONCE = 250_000


def pooled(grouping: Grouping, units: list[np.ndarray]) -> tuple[Grouping, int]:
    """With the groups of too few threads or people moved into one, and how many those were.

    Each of `units` numbers the messages' threads, or their writers.
    """
    size = len(grouping.names)
    is_small = ~_is_shared(grouping.codes, [unit[grouping.rows] for unit in units], size)
    is_small &= [name not in _OUR_LABELS for name in grouping.names]
    kept = np.flatnonzero(~is_small & [name != OTHER for name in grouping.names])
    places = np.full(size, kept.size, np.int32)
    places[kept] = np.arange(kept.size)
    safe = replace(
        grouping.recoded(places, [*(grouping.names[place] for place in kept), OTHER]),
        starts=grouping.starts and [*(grouping.starts[place] for place in kept), None],
    )
    return safe, int((is_small & (np.bincount(grouping.codes, minlength=size) > 0)).sum())


def relabelled(
    run: StoredRun, by: str, grouping: Grouping, units: list[np.ndarray], clearance: Clearance
) -> tuple[Grouping, list[Withheld]]:
    """With a number for each label that cannot be cleared."""
    theirs = [name for name in grouping.names if name not in _OUR_LABELS]
    labels = _range_labels(run, by, grouping, units)
    if labels:
        reason = f"a bound that fewer than {LEAST_SHARED} threads or people have"
        reasons = {name: reason for name, label in labels.items() if label != name}
    else:
        # A hashtag runs its words together, so names are sought inside it.
        sign = "#" if by in HASHTAG_COLUMNS else ""
        found = clearance.reasons([sign + name for name in theirs])
        reasons = {text.removeprefix(sign): reason for text, reason in found.items()}
        mostly_names = not is_subject_field(by) and len(reasons) >= max(
            2, _NAMES_SHARE * len(theirs)
        )
        if mostly_names or by in clearance.names.people_fields:
            reasons = dict.fromkeys(theirs, "in a column that seems to hold people") | reasons
        labels = {name: f"group {place}" for place, name in enumerate(theirs, 1)}
    allowed = clearance.allowed(theirs)
    hidden = [name for name in theirs if name in reasons and name not in allowed]
    return (
        replace(grouping, names=[labels[n] if n in hidden else n for n in grouping.names]),
        [Withheld(name, "group", f"{reasons[name]}; shown as '{labels[name]}'") for name in hidden],
    )


def _range_labels(
    run: StoredRun, by: str, grouping: Grouping, units: list[np.ndarray]
) -> dict[str, str]:
    """For ranges of numbers, labels without the bounds that few people have. Otherwise none."""
    values, dtype = scan_values(run, by)
    if dtype.is_nested() or not any(" to " in name for name in grouping.names):
        return {}
    text = as_text(pl.col("value"), dtype)
    amount = text.cast(pl.Float64, strict=False)
    if array_of(values.select((text.is_not_null() & amount.is_null()).any()))[0]:
        return {}
    amounts, codes, size = array_of(values.select(amount)), grouping.codes, len(grouping.names)

    def is_shared(extreme: np.ufunc) -> np.ndarray:
        extreme.at(bounds := np.full(size, np.nan), codes, amounts)
        return _is_shared(np.where(amounts == bounds[codes], codes, -1), units, size)

    low_is_shared, high_is_shared = is_shared(np.fmin), is_shared(np.fmax)
    places = [place for place, name in enumerate(grouping.names) if name not in _OUR_LABELS]
    labels = {}
    for rank, place in enumerate(places, 1):
        name = grouping.names[place]
        low, _, high = name.partition(" to ")
        if low_is_shared[place] and high_is_shared[place]:
            labels[name] = name
        elif low_is_shared[place] and rank == len(places):
            labels[name] = f"{low} or more"
        elif high_is_shared[place] and rank == 1:
            labels[name] = f"{high} or less"
        else:
            labels[name] = f"range {rank} of {len(places)}"
    return labels


def _is_shared(codes: np.ndarray, units: list[np.ndarray], size: int) -> np.ndarray:
    """For each code, whether enough of every kind of unit have it. -1 is no code, or no unit."""
    is_shared = np.ones(size, bool)
    for unit in units:
        found = pl.DataFrame({"code": codes[:0], "unit": unit[:0]})
        for rows in spans_of(codes.size):
            pairs = pl.DataFrame({"code": codes[rows], "unit": unit[rows]})
            pairs = pairs.filter(pl.col("code") >= 0, pl.col("unit") >= 0)
            found = pl.concat([found, pairs]).unique().group_by("code").head(LEAST_SHARED)
        is_shared &= np.bincount(found["code"], minlength=size) >= LEAST_SHARED
    return is_shared


def spans_of(n_rows: int) -> list[slice]:
    """For work that takes too much memory to do on all rows at once."""
    return spans(n_rows, _ROWS_AT_ONCE)
