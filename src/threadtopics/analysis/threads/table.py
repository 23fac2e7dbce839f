"""One row a thread."""

import numpy as np
import polars as pl

from threadtopics.analysis.rows import messages_at
from threadtopics.analysis.shares.cells import Parts, cells_of
from threadtopics.analysis.shares.role_mix import role_places
from threadtopics.analysis.shares.weighting import (
    author_numbers,
    has_authors,
    numbers,
    places_by_id,
)
from threadtopics.discourse.roles.classifier import ROLES
from threadtopics.store.stored_run import StoredRun

# A mark inside a word, as in a link, is none.
_QUESTION_MARK = r"[?？؟](?:[^\w=&/]|$)|[？؟]|\?[\p{Han}\p{Hiragana}\p{Katakana}\p{Hangul}]"
_ENDS_AS_QUESTION = r"[?？؟]\W*$"
_NOBODY = pl.lit(None, pl.UInt64)


class Threads:
    """What becomes of each thread, read once for a run by topic and by theme."""

    def __init__(self, run: StoredRun) -> None:
        run = run.by_topic()
        self._thread = thread = numbers(run, "thread")
        parent, role = numbers(run, "parent_row"), role_places(run)
        roots = _roots(run, np.flatnonzero(parent < 0), thread)
        openings = _openings(run, roots)
        # The rows of the openings, rising, and the numbers of their threads.
        self._rows, self._order = openings["row"].to_numpy(), openings["thread"].to_numpy()

        # Whether each message is a reply by someone other than the thread's opener.
        self.is_answer = parent >= 0
        self.is_answer[roots["row"].to_numpy()] = roots["is_reply"].to_numpy()
        if has_authors(run):
            person, opener = author_numbers(run), np.empty(openings.height, np.int32)
            opener[self._order] = person[self._rows]
            self.is_answer &= (person != opener[thread]) | (person < 0)
            del person

        in_a_row = chain_lengths(parent, role == ROLES.index("disputes"))
        disputes, longest = np.flatnonzero(in_a_row), np.zeros(openings.height, np.int32)
        np.maximum.at(longest, thread[disputes], in_a_row[disputes])
        if_roles = pl.when(self._count(role >= 0) > 0).then
        if_whole = pl.when(~pl.col("is_reply")).then
        answers = self._count(self.is_answer)
        # Where no message is a reply, the replies were not exported.
        if_replies = pl.when(run.manifest.ledger["replies_linked"] > 0).then
        self._table = openings.select(
            "row",
            "thread",
            messages=self._count(slice(None)),
            replies_by_others=answers,
            opens_with_question=if_whole("asks"),
            unanswered=if_whole(if_replies(pl.col("asks") & (answers == 0))),
            disputes=if_roles(self._count(disputes)),
            longest_dispute=if_roles(longest[self._order].astype(np.int64)),
            has_first_post=~pl.col("is_reply"),
        )
        self._topic, self._parent = numbers(run, "topic", pl.Int16), parent
        self._depth = numbers(run, "depth")

    def table(self, run: StoredRun) -> pl.DataFrame:
        """The columns of `thread_table` that need no dates or names, and `thread`."""
        place = places_by_id(run)[self._topic]
        above = place[self._parent]
        turns = np.flatnonzero((place != above) & ((place | above) >= 0) & (self._parent >= 0))
        first_turn = np.full(self._order.size, place.size, np.int32)
        np.minimum.at(first_turn, self._thread[turns], self._depth[turns])
        ids = pl.Series([*run.topic_ids.tolist(), None], dtype=pl.Int32)
        n_turns = self._count(turns)
        return self._table.with_columns(
            opening_topic=ids.gather(place[self._rows]),
            main_topic=ids.gather(self._main_places(place, run.topic_ids.size)),
            turns=n_turns,
            first_turn_depth=pl.when(n_turns > 0).then(first_turn[self._order].astype(np.int64)),
        )

    def _main_places(self, place: np.ndarray, n_topics: int) -> np.ndarray:
        """Of each thread's commonest topic: in a tie the opening one, or else the first."""
        opening, best = np.zeros((2, self._order.size), np.int64)
        opening[self._order] = place[self._rows]
        for cells in cells_of(np.zeros(place.size, np.int8), self._thread, place, (1, n_topics)):
            parts, thread = Parts(cells, once=False), cells.thread
            votes = 2 * cells.messages.astype(np.int64) + (parts.category == opening[thread])
            np.maximum.at(best, thread, votes * n_topics - parts.category)
        return np.where(best > 0, -best % n_topics, -1)[self._order]

    def _count(self, messages: np.ndarray | slice) -> pl.Series:
        counts = np.zeros(self._order.size, np.int64)
        np.add.at(counts, self._thread[messages], 1)
        return pl.Series(counts[self._order])


def thread_table(run: StoredRun) -> pl.DataFrame:
    """The columns that `Run.threads` describes, after `row`: that of the opening message."""
    threads, time = Threads(run), pl.col("time")
    table, author = threads.table(run), pl.col("author")
    person = pl.when(author.is_not_null()).then(author.hash()) if has_authors(run) else _NOBODY
    parts = [
        run.scan_structure().select("thread", "depth"),
        run.scan_messages().with_columns(_time(run), person=person).select("time", "person"),
        pl.LazyFrame({"is_answer": threads.is_answer}),
    ]
    totals = (
        pl.concat(parts, how="horizontal")
        .group_by("thread")
        .agg(
            pl.col("depth").max().cast(pl.Int64),
            people=pl.col("person").drop_nulls().n_unique().cast(pl.Int64).replace(0, None),
            started=time.min(),
            ended=time.max(),
            answered=pl.when("is_answer").then(time).min(),
        )
        .collect(engine="streaming")
    )
    opened = messages_at(run, table["row"].to_numpy(), pl.col("thread_id"), _time(run))
    wait = (pl.col("answered") - time).dt.total_seconds()
    return (
        table.hstack(opened)
        .join(totals, "thread", maintain_order="left")
        .select(
            *("row", "thread_id", "messages", "replies_by_others", "depth", "people", "started"),
            (pl.col("ended") - pl.col("started")).dt.total_seconds().alias("duration_seconds"),
            pl.when("has_first_post", wait >= 0).then(wait).alias("first_reply_seconds"),
            *("opening_topic", "main_topic", "turns", "first_turn_depth", "opens_with_question"),
            *("unanswered", "disputes", "longest_dispute", "has_first_post"),
        )
    )


def _roots(run: StoredRun, rows: np.ndarray, thread: np.ndarray) -> pl.DataFrame:
    role, text = pl.col("role"), pl.col("text")
    by_role = (role == "asks") | text.str.contains(_ENDS_AS_QUESTION)
    asks = pl.when(role.is_null()).then(text.str.contains(_QUESTION_MARK)).otherwise(by_role)
    is_reply = pl.col("parent_id").is_not_null()
    roots = messages_at(run, rows, asks.fill_null(False).alias("asks"), is_reply.alias("is_reply"))
    return roots.with_columns(row=rows.astype(np.int32), thread=thread[rows])


def _openings(run: StoredRun, roots: pl.DataFrame) -> pl.DataFrame:
    """Each thread's first post or, where that is missing, the earliest reply to it."""
    thread = roots["thread"].to_numpy()
    has_rivals = (np.bincount(thread) > 1)[thread]
    if not has_rivals.any():
        return roots
    rivals = roots.filter(has_rivals)
    first = (
        rivals.hstack(messages_at(run, rivals["row"].to_numpy(), _time(run), pl.col("id")))
        .sort("is_reply", "time", "id", nulls_last=True)
        .unique("thread", keep="first")
    )
    return pl.concat([roots.filter(~has_rivals), first[roots.columns]]).sort("row")


def _time(run: StoredRun) -> pl.Expr:
    is_dated = isinstance(run.scan_messages().collect_schema().get("created_at"), pl.Datetime)
    time = pl.col("created_at") if is_dated else pl.lit(None, pl.Datetime("us", "UTC"))
    return time.alias("time")


def chain_lengths(parent: np.ndarray, marked: np.ndarray) -> np.ndarray:
    """For each marked reply, how many marked replies in a row end with it. Otherwise 0."""
    marked = marked & (parent >= 0)
    length, above = marked.astype(np.int32), np.where(marked & marked[parent], parent, -1)
    while (going_on := np.flatnonzero(above >= 0)).size:
        length[going_on] += length[above[going_on]]
        above[going_on] = above[above[going_on]]
    return length
