from datetime import UTC, datetime

import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from polars.testing import assert_frame_equal

import threadtopics
from tests.forum import SUBJECTS, forum
from threadtopics import SettingError
from threadtopics.analysis.threads.table import chain_lengths

BREAD, BIKE = SUBJECTS["bread"], SUBJECTS["bike"]
ROWS = [
    ("a", None, "ann", 0, f"How do I {BREAD}?"),
    ("a1", "a", "ann", 1, BREAD),
    ("a2", "a", "bob", 5, BIKE * 3),
    ("a3", "a2", "cat", 9, BIKE * 3),
    ("a4", "a3", "bob", 7, BIKE * 3),
    ("b", None, "bob", 0, f"Why does my {BIKE}?"),
    ("b1", "b", "bob", 2, BIKE),
    ("c", None, "cat", 0, f"I like the {BIKE} at https://example.org/?a=1 a lot."),
    ("d1", "absent", "ann", 3, f"Is it {BREAD}?"),
]


def table(rows):
    dated = [(*row[:3], datetime(2024, 1, 1, 0, row[3], tzinfo=UTC), row[4]) for row in rows]
    return pl.DataFrame(dated, ["id", "parent_id", "author", "created_at", "text"], orient="row")


@pytest.fixture(scope="module")
def fitted():
    return threadtopics.fit(forum(), 3)


@pytest.fixture(scope="module")
def run(fitted):
    return fitted.apply(table(ROWS))


def test_each_figure_of_a_thread(run):
    threads, (bread, _, bike) = run.threads(), run.messages["topic"][:3]
    expected = {
        "thread_id": ["a", "b", "c", "absent"],
        "messages": [5, 2, 1, 1],
        "depth": [3, 1, 0, 0],
        "people": [3, 1, 1, 1],
        "duration_seconds": [540, 120, 0, 0],
        "first_reply_seconds": [300, None, None, None],
        "opening_topic": [bread, bike, bike, bread],
        "main_topic": [bike, bike, bike, bread],
        "turns": [1, 0, 0, 0],
        "first_turn_depth": [1, None, None, None],
        "unanswered": [False, True, False, None],
    }
    assert threads.select(*expected).to_dict(as_series=False) == expected
    found = run.thread_outcomes().filter(pl.col("cases") > 0, pl.col("outcome") != "long_dispute")
    assert found.select("outcome", "topic", "threads", "usual_destination").rows() == [
        ("unanswered", bike, 1, None),
        ("derailed", bread, 1, bike),
    ]


def test_without_its_first_post_a_thread_opens_with_its_earliest_reply(fitted, monkeypatch):
    monkeypatch.setattr("threadtopics.analysis.rows.ROW_GROUP_ROWS", 2)
    run = fitted.apply(table([("d0", "absent", "bob", 4, BIKE * 3), *ROWS]))
    thread = run.threads().row(-1, named=True)
    bread = run.messages["topic"][-1]
    assert run.messages["topic"][0] != bread
    # In a tie, the main topic is the opening one.
    assert (thread["messages"], thread["opening_topic"], thread["main_topic"]) == (2, bread, bread)
    assert thread["replies_by_others"] == 1


def test_the_order_of_rows_changes_nothing(fitted, run):
    assert_frame_equal(fitted.apply(table(ROWS[::-1])).threads().reverse(), run.threads())


def test_what_the_input_cannot_show_is_blank(fitted):
    threads = fitted.apply([f"Why {BREAD}?", BIKE]).threads()
    blank = threads.select("people", "duration_seconds", "first_reply_seconds", "unanswered")
    assert blank.null_count().row(0) == (2, 2, 2, 2)
    with pytest.raises(SettingError, match="no authors"):
        fitted.threads(by_author=True)


def test_who_opens_subjects(run):
    columns = "author", "threads_opened", "replies_drawn", "turns", "turns_followed"
    assert run.threads(by_author=True).select(columns).rows() == [
        ("bob", 1, 0, 1, 1),
        ("ann", 1, 3, 0, 0),
        ("cat", 1, 0, 0, 0),
    ]


def test_a_written_table_is_never_read_back_as_input(run, tmp_path, cli):
    forum().write_csv(tmp_path / "posts.csv")
    assert cli("threads", run.path, "-o", tmp_path / "threads.csv").code == 0
    assert cli("threads", run.path, "--by-author", "-o", tmp_path / "authors.csv").code == 0
    assert pl.read_csv(tmp_path / "threads.csv").height == 4
    assert threadtopics.inspect(tmp_path)["rows_read"] == forum().height


def test_a_long_dispute_is_three_in_a_row(run, tmp_path):
    copy = threadtopics.load(run.path).save(tmp_path / "copy")
    roles = [
        "asks",
        "disputes",
        "disputes",
        "disputes",
        "disputes",
        "tells",
        "disputes",
        None,
        None,
    ]
    copy.messages.with_columns(role=pl.Series(roles)).write_parquet(copy.path / "messages.parquet")
    found = copy.threads().select("disputes", "longest_dispute").rows()
    assert found == [(4, 3), (1, 1), (None, None), (None, None)]
    outcomes = copy.thread_outcomes().filter(outcome="long_dispute")
    assert outcomes.select("threads", "cases").rows() == [(1, 1)]


@given(st.lists(st.tuples(st.integers(0, 3), st.booleans()), min_size=1, max_size=40))
def test_chains_are_as_long_as_a_walk_finds(draws):
    parent = np.array([max(n - 1 - back, -1) for n, (back, _) in enumerate(draws)])
    marked = np.array([mark for _, mark in draws])

    def walked(message):
        return 1 + walked(parent[message]) if marked[message] and parent[message] >= 0 else 0

    assert chain_lengths(parent, marked).tolist() == list(map(walked, range(parent.size)))
