"""Pages of matches and parts of threads. Each is bounded, however large the run."""

import math
from typing import Any

import numpy as np
import polars as pl

from threadtopics.analysis.messages.finder import Finder
from threadtopics.analysis.messages.query import Query
from threadtopics.analysis.messages.search import Search
from threadtopics.report.page.budget import clip
from threadtopics.report.page.quotes import Quote, quote_columns, shown, without_nulls
from threadtopics.store.messages import LABEL_SCHEMA
from threadtopics.store.stored_run import StoredRun

PAGE_SIZE = 25
PART_SIZE = 80
_ANCESTORS = 12
# In characters. Only the message that the user chose is given whole.
_EXCERPT, _LEAD_IN, _PARENT, _IN_A_THREAD, _VALUE = 340, 100, 140, 2_500, 200
_NOT_FOR_GROUPING = {
    "id",
    "parent_id",
    "inferred_parent_id",
    "text",
    "created_at",
    *(LABEL_SCHEMA.keys() - {"basis"}),
}


def filters_of(run: StoredRun) -> dict[str, Any]:
    """What this run's messages can be filtered by."""
    schema = run.scan_messages().collect_schema()
    columns = [name for name in schema if name not in _NOT_FOR_GROUPING]
    return {
        "messages": run.manifest.ledger["messages"],
        "columns": sorted(columns, key=lambda name: name in ("thread_id", "basis")),
        "isDated": isinstance(schema.get("created_at"), pl.Datetime),
    }


def page_of_matches(finder: Finder, query: Query, page: int) -> dict[str, Any]:
    matches = finder.find(query)
    pages = max(math.ceil(matches.total / PAGE_SIZE), 1)
    page = min(max(page, 1), pages)
    rows = matches.rows((page - 1) * PAGE_SIZE, PAGE_SIZE).tolist()
    parents = finder.parents_of(np.array(rows, int)).to_list()
    like = None if query.like is None else finder.row_of(query.like)
    quotes = _quotes(finder, [row for row in (*rows, *parents, like) if row is not None])
    found = Search(query.search).found_in(
        pl.Series([quotes[row]["text"] for row in rows], dtype=pl.String)
    )

    def listed(row: int, parent: int | None) -> Quote:
        quote = shown(quotes[row] | {"text": _from_first(found, quotes[row]["text"])}, _EXCERPT)
        return quote if parent is None else quote | {"parent": shown(quotes[parent], _PARENT)}

    return {
        "total": matches.total,
        "page": page,
        "pages": pages,
        "messages": list(map(listed, rows, parents)),
        "found": found,
        "like": None if like is None else shown(quotes[like], _EXCERPT),
        "byTopic": matches.by_topic().rows(),
        "overTime": matches.over_time().to_dicts(),
    }


def part_of_thread(
    finder: Finder, message_id: str, start: int | None, search: str
) -> dict[str, Any]:
    """PART_SIZE messages in reading order, under the nearest ancestors of the first.

    Without `start`, they are those around the message.
    """
    from threadtopics.analysis.messages.reading import telling_words, thread_around

    row = finder.row_of(message_id)
    thread = thread_around(finder, row)
    if start is None:
        start = min(
            int((thread["row"] == row).arg_true()[0]) - PART_SIZE // 4, thread.height - PART_SIZE
        )
    start = min(max(start, 0), thread.height - 1)
    # In reading order, an ancestor is the last message before that is less deep.
    before = thread.head(start + 1).filter(
        pl.col("depth") < pl.col("depth").shift(-1).cum_min(reverse=True)
    )
    part = pl.concat([before.tail(_ANCESTORS), thread.slice(start, PART_SIZE)])

    quotes = _quotes(finder, part["row"].to_list())
    place = {each: index for index, each in enumerate(part["row"])}
    messages = []
    for each, parent, depth, is_turn in part.iter_rows():
        whole = quotes[each]["text"]
        text = whole if each == row else clip(whole, _IN_A_THREAD)
        own = {"parent": place.get(parent, -1), "shifts": is_turn, "level": depth}
        messages.append(without_nulls(quotes[each]) | own | {"text": text, "isCut": text != whole})
    table = pl.DataFrame(messages, {"text": pl.String, "topic": pl.Int32})
    for message, words in zip(messages, telling_words(finder.run, table), strict=True):
        message["telling"] = words
    return {
        "size": thread.height,
        "turns": thread["turn"].sum(),
        "start": start,
        "stop": min(start + PART_SIZE, thread.height),
        "step": PART_SIZE,
        "messages": messages,
        "found": Search(search).found_in(table["text"]),
        "columns": _columns(finder, row),
    }


def _quotes(finder: Finder, rows: list[int]) -> dict[int, Quote]:
    columns = [*quote_columns(finder.schema), pl.col("role")]
    if finder.schema.get("author") == pl.String:
        columns.append(pl.col("author").str.head(_VALUE))
    distinct = sorted(set(rows))
    table = finder.take(np.array(distinct, int), columns)
    return dict(zip(distinct, table.iter_rows(named=True), strict=True))


def _from_first(found: list[str], text: str) -> str:
    """A long text, from a little before the first thing that was found in it."""
    first = min((place for place in map(text.find, found) if place >= 0), default=0)
    if len(text) <= _EXCERPT or first < _EXCERPT // 2:
        return text[: 2 * _EXCERPT]
    start = first - _LEAD_IN
    start = max(text.find(" ", start, start + 20) + 1, start)
    return "…" + text[start : start + 2 * _EXCERPT]


def _columns(finder: Finder, row: int) -> list[tuple[str, str]]:
    """The input's other columns for one message."""
    values = finder.take(np.array([row])).drop("id", "text", *LABEL_SCHEMA).row(0, named=True)
    return [(name, clip(str(value), _VALUE)) for name, value in values.items() if value is not None]
