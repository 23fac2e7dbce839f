"""What the page concludes about the data. The scripts draw figures, but conclude nothing."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
import polars as pl

from threadtopics.analysis.shares.changes import Changes, Swing
from threadtopics.report.rendering import whole_percent
from threadtopics.store.stored_run import StoredRun
from threadtopics.wording import counted

# Text, with an id wherever a topic is named: its name can change in the page.
Sentence = list[str | int]

# A topic is flagged if one thread or minority language holds over this share of its messages.
_MOSTLY = 0.5
_WHY_NO_TOPIC = {
    "none": "with no usable words to go by",
    "unlike": "in threads that fit none of the topics",
}


def sentences(run: StoredRun, timelines: dict[str, "Timeline"]) -> dict[str, Any]:
    """For the templates. `overTime` is by weight."""
    topics, ledger = run.topics, run.manifest.ledger
    one_thread = topics.filter(pl.col("largest_thread_share") > _MOSTLY)
    return {
        "largest": _largest_topic(topics, ledger["messages"]),
        "withoutTopic": without_topic(ledger["basis"]),
        "mostlyOneThread": one_thread["topic"].to_list(),
        "new": topics.filter("new")["topic"].to_list() if "new" in topics else [],
        "otherLanguage": _other_languages(run),
        "inBrief": list(timelines["message"].in_brief()) if timelines else [],
        "overTime": {weight: list(each.in_full()) for weight, each in timelines.items()},
    }


def _other_languages(run: StoredRun) -> dict[int, str]:
    """The topics that are mostly in a language other than the run's commonest, with its name."""
    from threadtopics.text.language import languages  # Renaming a topic needs no numba.

    messages = run.scan_messages()
    if messages.collect_schema().get("language") != pl.String:
        return {}
    code = pl.col("language").str.to_lowercase().str.extract(r"^(hi-latn|[a-z]+)")
    spelled = messages.group_by("topic", "language").len().collect(engine="streaming")
    counts = spelled.group_by("topic", code).agg(pl.sum("len"))
    totals = counts.drop_nulls("language").group_by("language").agg(pl.sum("len"))
    main = totals.filter(pl.col("len") == pl.col("len").max())
    mostly = counts.filter(pl.col("len") > _MOSTLY * pl.col("len").sum().over("topic"))
    mostly = mostly.drop_nulls().join(main, on="language", how="anti")
    names = {code.lower(): language.name for code, language in languages().items()}
    return {topic: names.get(code, code) for topic, code, _ in mostly.sort("topic").iter_rows()}


def _largest_topic(topics: pl.DataFrame, n_messages: int) -> Sentence:
    largest = topics.filter(pl.col("messages") == pl.col("messages").max())
    subject = "The largest" if largest.height == 1 else "One of the largest"
    which = " that have a topic" if topics["messages"].sum() < n_messages else ""
    share = whole_percent(largest["share"][0])
    return [f"{subject} is ", largest["topic"][0], f", with {share} of the messages{which}."]


def without_topic(bases: dict[str, int]) -> str:
    """Such as "3 messages with no usable words to go by". Empty if all have a topic."""
    reasons = _WHY_NO_TOPIC.items()
    return " and ".join(
        f"{counted(bases[basis], 'message')} {why}" for basis, why in reasons if bases.get(basis)
    )


def points(difference: float) -> str:
    # A half rounds up, as in the scripts.
    size = f"{abs(100 * difference) + 1e-9:.1f}"
    return size if size == "0.0" else "−+"[bool(difference > 0)] + size


@dataclass(frozen=True)
class Timeline:
    """Puts `changes` into words. `ids` are the topics, and `names` the periods."""

    changes: Changes | None
    ids: list[int]
    names: list[str]
    period: str
    level: str = "topic"

    def in_full(self) -> Iterator[Sentence]:
        if not (changes := self.changes):
            yield [f"Fewer than two {self.period}s have intervals, so no change is measured."]
            return
        span = self._span(changes)
        if (changes.first, changes.last) != (0, len(self.names) - 1):
            span += f" (the first and last {self.period}s that have intervals)"
        if not changes.overall.value.round(4).any():
            yield [f"{span}, each {self.level} ended with the share that it began with."]
        for sign, opening in ((1, f"{span}, "), (-1, "Over the same span, ")):
            if movers := _movers(changes, sign):
                yield [opening, *self._largest_move(changes, movers, sign)]
        if swings := _largest_first(changes):
            others = counted(
                len(swings) - 1, f"other {self.level} has", f"other {self.level}s have"
            )
            more = f" {others} a clear peak or dip too." if swings[1:] else ""
            place, swing = swings[0]
            yield ["In between, ", self.ids[place], f" {self._there_and_back(swing)}.{more}"]
        elif changes.largest_swing:
            place, swing = changes.largest_swing
            way = self._there_and_back(swing)
            yield ["In between, ", self.ids[place], f" {way}, but no peak or dip is clear."]

    def in_brief(self) -> Iterator[Sentence]:
        """Only what is clear, and so with no claim about what changed most."""
        if not (changes := self.changes):
            return
        moves: Sentence = []
        for sign, verb in ((1, "rose"), (-1, "fell")):
            clear = (place for place in _movers(changes, sign) if _is_clear(changes, place))
            if (place := next(clear, None)) is not None:
                size = points(changes.overall.value[place]).lstrip("+−")
                moves += [" and ", self.ids[place], f" {verb} by {size} points"]
        if moves:
            yield [f"{self._span(changes)}, ", *moves[1:], "."]
        for place, swing in _largest_first(changes)[:1]:
            yield ["The share of ", self.ids[place], f" had a {self.turning_point(swing)}."]

    def turning_point(self, swing: Swing) -> str:
        kind = "peak of" if swing.is_peak else "dip to"
        return f"{kind} {whole_percent(swing.shares[1])} in {self.names[swing.periods[1]]}"

    def _there_and_back(self, swing: Swing) -> str:
        before, middle, after = (
            f"{whole_percent(share)} in {self.names[period]}"
            for share, period in zip(swing.shares, swing.periods, strict=True)
        )
        return f"went from {before} to {middle}, and back to {after}"

    def _span(self, changes: Changes) -> str:
        return f"From {self.names[changes.first]} to {self.names[changes.last]}"

    def _largest_move(self, changes: Changes, movers: list[int], sign: int) -> Sentence:
        verb, noun = ("rose", "rise") if sign > 0 else ("fell", "fall")
        most, sizes = movers[0], changes.overall.value[movers].round(4)
        ties = int((sizes == sizes[0]).sum()) - 1
        tied = f" (tied with {counted(ties, 'other')})" if ties else ""
        said: Sentence = [self.ids[most], f" {verb} most{tied}, by {_amount(changes, most)}"]
        clear = [place for place in movers if _is_clear(changes, place)]
        if most in clear:
            return [*said, "."]
        if not clear:
            return [*said, f", but no {noun} is clear."]
        largest_clear = f", which may be chance. The largest clear {noun} is that of "
        return [*said, largest_clear, self.ids[clear[0]], f", by {_amount(changes, clear[0])}."]


def _movers(changes: Changes, sign: int) -> list[int]:
    """The places of the topics that rose, or fell: the most first, and of equals a clear one."""
    sizes = sign * changes.overall.value.round(4)
    moved = np.flatnonzero(sizes > 0).tolist()
    return sorted(moved, key=lambda place: (-sizes[place], not _is_clear(changes, place)))


def _is_clear(changes: Changes, place: int) -> bool:
    # Rounded as the page's figures are.
    overall = changes.overall
    return bool(overall.low[place].round(4) > 0 or overall.high[place].round(4) < 0)


def _amount(changes: Changes, place: int) -> str:
    value, low, high = (part[place].round(4) for part in vars(changes.overall).values())
    interval = "no interval" if np.isnan(low) else f"{points(low)} to {points(high)}"
    return f"{points(value)} points ({interval})"


def _largest_first(changes: Changes) -> list[tuple[int, Swing]]:
    return sorted(changes.swings.items(), key=lambda item: (-item[1].size, item[0]))
