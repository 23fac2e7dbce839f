"""What an anonymous export may hold. Only what is listed here goes in; nothing is scrubbed out."""

import copy
import re
from collections import Counter
from collections.abc import Callable, Iterable
from dataclasses import replace
from itertools import pairwise
from typing import Any

import numpy as np
import polars as pl

from threadtopics.analysis.coding.draws import sample_table
from threadtopics.analysis.columns import scan_values
from threadtopics.analysis.shares.grouping import OTHER, Grouping, group_by_period
from threadtopics.analysis.shares.transitions import DEEPEST
from threadtopics.analysis.shares.weighting import (
    author_numbers,
    distinct_numbers,
    has_authors,
    numbers,
)
from threadtopics.errors import SettingError, option
from threadtopics.readers.checks.names_met import MENTIONS, names_people
from threadtopics.report.export.clearance import LEAST_SHARED, Clearance, Withheld
from threadtopics.report.export.methods import model_numbers
from threadtopics.report.export.safe_groups import pooled, relabelled, spans_of
from threadtopics.report.export.safe_words import safe_topics
from threadtopics.report.export.tables import Views
from threadtopics.store.stored_run import StoredRun
from threadtopics.store.theme_view import TOPIC_COLUMNS
from threadtopics.wording import counted, first_few

_FIELDS_LISTED = 12
_WORDS_LISTED = 60
_LEDGER_COUNTS = (
    *("rows_read", "messages", "threads", "replies_linked", "missing_parents", "chat_links"),
    *("dropped", "repaired", "basis"),
)
_ID_COLUMN = re.compile(r"(^|[^a-zA-Z])(?i:id|ids|uri|url|link)$|[a-z]Id$")


def describe_run(run: StoredRun) -> dict[str, Any]:
    """The numbers of the manifest, without its paths, ids, words and names."""
    manifest = run.manifest
    return {
        "versions": manifest.versions,
        "model": {"name": manifest.model.name, **model_numbers(manifest)},
        "ledger": {name: manifest.ledger[name] for name in _LEDGER_COUNTS},
    }


class Deposit:
    """`run` and `views` give the tables of an ordinary export, with safe names and groups.

    `notes` go into the deposit. `withheld` and `checks` quote the input, and stay out of it.
    """

    def __init__(self, run: StoredRun, views: Views, allow: Iterable[str] = ()) -> None:
        views = _without_hours(run, views)
        if views.by and (names_people(views.by) or _ID_COLUMN.search(views.by)):
            raise SettingError(
                f"The column '{views.by}' could identify people; choose another {option('by')}, "
                f"or drop {option('anonymous', True)}."
            )
        clearance = Clearance(run, allow, has_authors=has_authors(run))
        self._thread = numbers(run, "thread")
        self._author = _writers(run, clearance.names.people_fields)
        self._units = [unit for unit in (self._thread, self._author) if unit is not None]
        self.notes: list[str] = []
        self.run = copy.copy(run)
        self.run.topics, self.withheld = safe_topics(run, self._author, clearance)
        periods = views.periods and self._pooled(views.periods, "period")
        if periods and not any(periods.starts or []):
            periods = None
        self.views = self._with_safe_groups(run, replace(views, periods=periods), clearance)
        self.notes += self._about_checks(clearance)
        self.checks = self._details(clearance)

    def rows(self) -> dict[str, pl.LazyFrame]:
        """A row for each message, from which the shares can be worked out again.

        Threads and authors are numbered, and rows sorted, by what is deposited about them. The
        run's own order follows from the ids, and the input's from the clock.
        """
        structure = self.run.scan_structure()
        table = structure.select(
            pl.col("depth").clip(upper_bound=DEEPEST).cast(pl.Int8),
            pl.col(TOPIC_COLUMNS).cast(pl.Int16),
        ).collect(engine="streaming")
        if periods := self.views.periods:
            table.insert_column(0, _names(periods).alias("period"))

        def content(rows: slice) -> pl.Series:
            return table[rows].select(pl.all().to_physical()).hash_rows()

        people = {"thread": pl.Series(_numbered_by_content(self._thread, content))}

        def with_thread(rows: slice) -> pl.Series:
            return pl.DataFrame(
                {"content": content(rows), "in": people["thread"][rows]}
            ).hash_rows()

        if self.views.weight == "author" and self._author is not None:
            author = _numbered_by_content(self._author + 1, with_thread)
            people["author"] = pl.Series(author).set(pl.Series(self._author < 0), None)
        tables = {"messages": pl.DataFrame(people).hstack(table)}
        if groups := self.views.groups:
            members = tables["messages"].select(*people, "topic")[groups.rows]
            tables["message_groups"] = members.insert_column(len(people), _names(groups))
        if (sample := sample_table(self.run)) is not None:
            tables["coded_sample"] = tables["messages"][sample["row"]].hstack(sample.drop("row"))
        return {name: _sorted(each).lazy() for name, each in tables.items()}

    def _pooled(self, grouping: Grouping, kind: str) -> Grouping:
        grouping, n_small = pooled(grouping, self._units)
        if n_small:
            self.notes.append(
                f"Each {kind} with fewer than {LEAST_SHARED} threads or authors is counted in "
                f"{OTHER}: {n_small:,} in all."
            )
        return grouping

    def _with_safe_groups(self, run: StoredRun, views: Views, clearance: Clearance) -> Views:
        if not views.by or not views.groups:
            return views
        groups = theirs = self._pooled(views.groups, "group")
        if views.baseline and views.baseline not in theirs.names:
            raise SettingError(
                f"The group '{views.baseline}' is too small for a deposit; choose another "
                f"{option('baseline')}."
            )
        if not groups.period:
            groups, withheld = relabelled(run, views.by, groups, self._units, clearance)
            self.withheld += withheld
        reason = clearance.reasons([views.by]).get(views.by)
        if reason:
            self.withheld.append(Withheld(views.by, "column name", reason))
        return replace(
            views,
            by="group" if reason else views.by,
            groups=groups,
            baseline=views.baseline and groups.names[theirs.names.index(views.baseline)],
        )

    def _about_checks(self, clearance: Clearance) -> list[str]:
        people = " and by as many people" if self._author is not None else ""
        against = "the input" if clearance.knows_all_names else "the run's own table of messages"
        notes = [
            f"Topic words had to be used in at least {LEAST_SHARED} threads{people}. Words, topic "
            f"names and group labels were checked against the names and mentions in {against}, "
            "and for being written like a handle."
        ]
        if kinds := Counter(each.kind for each in self.withheld):
            notes.append(f"Withheld: {', '.join(counted(n, kind) for kind, n in kinds.items())}.")
        if clearance.has_exceptions:
            notes.append("The depositor allowed some words to pass unchecked.")
        return notes

    def _details(self, clearance: Clearance) -> list[str]:
        fields = sorted(set(clearance.names.people_fields) - {MENTIONS})
        checks = [
            f"Checked: the short values in {counted(clearance.names.n_fields, 'field')} of the "
            "input, and the mentions in its text."
            + (f" Taken to hold people: {first_few(fields, _FIELDS_LISTED)}." if fields else "")
        ]
        if self._author is None:
            checks.append(
                "Not checked: how many people use a word or are in a group, because the input "
                "names no authors."
            )
        if not clearance.knows_all_names:
            checks.append(
                "Not checked: names in headers, lists of users, rows that were left out, and the "
                "input of an applied model, because an earlier release did not record them. So "
                "only ordinary dictionary words were deposited. Fit again for the full check."
            )
        words = self.run.topics["words"].explode(empty_as_null=False).unique(maintain_order=True)
        groups = self.views.groups
        labels = groups.names if groups and not groups.period else []
        doubtful = clearance.unusual([*labels, *words])
        checks.append(
            "Not checked: whether a word is the name of someone whom the input does not list or "
            "mention, so read the topics and groups before you publish them."
            + (f" Look hardest at: {first_few(doubtful, _WORDS_LISTED)}." if doubtful else "")
        )
        return checks


def _without_hours(run: StoredRun, views: Views) -> Views:
    if views.periods and views.periods.period == "hour" and views.period is None:
        views = replace(views, periods=group_by_period(run, "day"))
    if any(each and each.period == "hour" for each in (views.periods, views.groups)):
        raise SettingError(
            "Hours could identify messages; choose a longer period, or drop "
            f"{option('anonymous', True)}."
        )
    return views


def _writers(run: StoredRun, people_fields: list[str]) -> np.ndarray | None:
    """A number for each message's author or, without authors, for the likeliest column of them."""
    if has_authors(run):
        return author_numbers(run)
    schema = run.scan_messages().collect_schema()
    columns = (
        distinct_numbers(scan_values(run, name)[0])
        for name in sorted(people_fields)
        if schema.get(name) == pl.String
    )
    filled = (column for column in columns if 2 * (column >= 0).sum() > column.size)
    people = max(filled, key=np.ptp, default=None)
    return people if people is not None and np.ptp(people) + 1 >= LEAST_SHARED else None


def _names(grouping: Grouping) -> pl.Series:
    names = pl.Series("group", grouping.names, pl.Enum(list(dict.fromkeys(grouping.names))))
    return names.gather(grouping.codes)


def _numbered_by_content(unit: np.ndarray, content: Callable[[slice], pl.Series]) -> np.ndarray:
    """New numbers from 1, in an order that depends only on the hashes of each unit's rows."""
    sums = np.zeros(unit.max() + 1, np.uint64)
    for rows in spans_of(unit.size):
        np.add.at(sums, unit[rows], content(rows).to_numpy())
    numbers = np.empty(sums.size, np.int32)
    numbers[np.argsort(sums, kind="stable")] = np.arange(1, sums.size + 1, dtype=np.int32)
    return numbers[unit]


def _sorted(table: pl.DataFrame) -> pl.DataFrame:
    """By all columns, of which `thread` is first. Sorting takes several times a table's memory."""
    thread, n_parts = table["thread"], len(spans_of(table.height))
    edges = np.linspace(0, thread.to_numpy().max(initial=0) + 1, n_parts + 1).astype(int).tolist()
    parts = (table.filter((thread >= low) & (thread < high)) for low, high in pairwise(edges))
    return pl.concat(part.sort(table.columns) for part in parts)
