"""Queries through `Run.find_messages` and the command, against plain filters of the table."""

import json
from datetime import UTC, date, datetime

import numpy as np
import polars as pl
import pytest
from polars.testing import assert_frame_equal

import threadtopics
from tests.forum import forum
from threadtopics.analysis.messages import finder
from threadtopics.analysis.messages.query import ORDERS, Query
from threadtopics.errors import SettingError

TOPIC, TIME = pl.col("topic"), pl.col("created_at")


def has(word):
    return pl.col("text").str.contains(rf"(?i)\b{word}\b")


@pytest.fixture(scope="module")
def run():
    return threadtopics.demo()


@pytest.fixture(scope="module")
def table(run):
    parents = run.messages.select(parent_id="id", parent_topic="topic")
    return run.messages.join(parents, on="parent_id", how="left", maintain_order="left")


@pytest.mark.parametrize(
    ("options", "test"),
    [
        ({}, pl.lit(True)),
        ({"search": "the -and"}, has("the") & ~has("and")),
        ({"topic": [0, 2]}, TOPIC.is_in([0, 2])),
        ({"theme": 0}, pl.col("theme") == 0),
        ({"role": ["Asks", "tells"]}, pl.col("role").is_in(["asks", "tells"])),
        ({"topic": 1, "search": "a"}, (TOPIC == 1) & has("a")),
        ({"since": "2022", "until": "2022"}, TIME.dt.year() == 2022),
        ({"until": date(2021, 1, 9)}, datetime(2021, 1, 10, tzinfo=UTC) > TIME),
        ({"where": "Community=old town"}, pl.col("community") == "Old Town"),
        (
            {"where": {"subreddit": "Old Town", "topic": 0}},
            (pl.col("community") == "Old Town") & (TOPIC == 0),
        ),
        ({"where": "parent_id="}, pl.col("parent_id").is_null()),
        ({"by": "year", "group": "2022"}, TIME.dt.year() == 2022),
        ({"by": "community", "group": "Old T…"}, pl.col("community") == "Old Town"),
        (
            {"min_probability": 0.2, "max_probability": 0.99},
            pl.col("probability").is_between(0.2, 0.99),
        ),
        ({"turns": True}, pl.col("parent_topic") != TOPIC),
        ({"parent_topic": 0}, pl.col("parent_topic") == 0),
        ({"depth": 0}, pl.col("parent_id").is_null()),
        ({"depth": "1+"}, pl.col("parent_id").is_not_null()),
    ],
)
def test_a_query_finds_what_a_filter_of_the_table_does(run, table, options, test):
    expected = table.filter(test).drop("parent_topic")
    found = run.find_messages(**options, n=10_000)
    assert found.total == expected.height > 0
    assert_frame_equal(found.messages, expected)
    assert dict(found.by_topic.rows()) == dict(expected["topic"].value_counts().rows())
    assert found.over_time["messages"].sum() == found.total


def test_the_threads_of_an_outcome_are_those_that_are_counted(run):
    counted = run.thread_outcomes().select("outcome", "topic", "cases")
    assert counted["cases"].sum() > 0
    for outcome, topic, cases in counted.rows():
        assert run.find_messages(outcome=outcome, topic=topic).total == cases


def test_each_period_leads_to_just_its_messages(run):
    periods = run.find_messages("the").over_time
    while periods["period"][0].count(":") == 0:
        _, since, until, size = periods.sort("messages").row(-1)
        found = run.find_messages("the", since=since, until=until)
        assert found.total == size == found.over_time["messages"].sum()
        periods = found.over_time
    _, since, until, size = periods.sort("messages").row(-1)
    assert run.find_messages("the", since=since, until=until).total == size


@pytest.mark.parametrize("order", ORDERS)
def test_pages_hold_each_match_once_from_memory_or_from_disk(run, order, monkeypatch):
    monkeypatch.setattr(finder, "ROW_GROUP_ROWS", 100)
    held, scanned = finder.Finder(run.stored, hold=True), finder.Finder(run.stored)
    query = Query(search="the", order=order)
    pages = [scanned.take(scanned.find(query).rows(first, 90)) for first in range(0, 450, 90)]
    messages = pl.concat(pages)
    assert_frame_equal(messages, pl.concat(held.batches(held.find(query).rows())))
    assert sorted(messages["id"]) == sorted(run.messages.filter(has("the"))["id"])
    rising = {"oldest": messages["created_at"], "least-sure": messages["probability"]}
    falling = {"newest": messages["created_at"], "surest": messages["probability"]}
    assert order not in rising or rising[order].drop_nulls().is_sorted()
    assert order not in falling or falling[order].drop_nulls().is_sorted(descending=True)


def test_messages_like_one_are_on_its_subject(run):
    first = run.messages.row(0, named=True)
    found = run.find_messages(like=first["id"], n=5).messages
    assert first["id"] not in found["id"]
    assert found["topic"].to_list() == [first["topic"]] * 5


def test_a_thread_is_in_reading_order_with_its_turns_and_telling_words(run, table):
    turn = table.filter(pl.col("parent_topic") != TOPIC).row(0, named=True)
    thread = run.thread_of(turn["id"])
    assert sorted(thread["id"]) == sorted(table.filter(thread_id=turn["thread_id"])["id"])
    path = []
    for message in thread.iter_rows(named=True):
        path[message["reply_depth"] :] = [message["id"]]
        assert message["parent_id"] == ([None, *path][-2])
        assert all(word in message["text"].lower() for word in message["telling_words"])
    assert thread.filter(id=turn["id"])["turn"].item()
    assert {"starter", "flour"} <= set(run.thread_of("m001")["telling_words"][0])


@pytest.mark.parametrize(
    ("options", "sentence"),
    [
        ({"topic": 99}, "no topic 99"),
        ({"where": "colour=red"}, "no column 'colour'"),
        ({"since": "soon"}, "is not a date"),
        ({"group": "a"}, "Give `by` a column"),
        ({"by": "community", "group": "Old Twon"}, "did you mean 'Old Town'"),
        ({"min_probability": 50}, "from 0 to 1"),
        ({"like": "nobody"}, "No message has the id"),
        ({"role": "shouts"}, "no role named"),
        ({"theme": 99}, "no theme 99"),
        ({"order": "best"}, "no order named"),
        ({"depth": "-1"}, "like 0, 1 or 8"),
        ({"n": -1}, "0 or more"),
        ({"output": "found.doc"}, "ends in .csv"),
    ],
)
def test_a_query_that_cannot_work_is_explained(run, options, sentence):
    with pytest.raises(SettingError, match=sentence):
        run.find_messages(**options)


def test_the_command_prints_counts_and_writes_files_that_stay_text(cli, tmp_path):
    hostile = pl.when(pl.col("id") == "t0-0").then(pl.lit("=1+1\n\x1b[2J dough")).otherwise("text")
    odd = {"blob": pl.lit(b"\xff"), "^a.*$": pl.lit(np.nan), "tags": pl.lit(["a", "b"])}
    forum().with_columns(text=hostile, **odd).write_parquet(posts := tmp_path / "posts.parquet")
    run = threadtopics.fit(posts, 3, output=tmp_path / "run")
    expected = run.messages.filter(has("dough"))["id"].to_list()
    command = ["messages", run.path, "--search", "dough", "--where", "tags=a"]

    printed = json.loads(cli(*command, "-n", 2, "--json").out)
    assert printed["total"] == len(expected) > 20
    assert [message["id"] for message in printed["messages"]] == expected[:2]
    shown = cli(*command)
    assert "1 ¶ \\x1b[2J" in shown.out and f"Found {len(expected)} messages" in shown.err
    assert json.loads(cli("messages", run.path, "--search", "zebra", "--json").out)["total"] == 0

    (out := tmp_path / "out").mkdir()
    for name, read in [("csv", pl.read_csv), ("parquet", pl.read_parquet), ("xlsx", pl.read_excel)]:
        assert cli(*command, "-o", out / f"found.{name}").code == 0
        assert read(out / f"found.{name}")["id"].to_list() == expected
    assert pl.read_csv(out / "found.csv")["text"][0].startswith("'=1+1")
    forum().write_csv(out / "posts.csv")
    assert threadtopics.inspect(out)["rows_read"] == forum().height
    assert "part of the run" in cli(*command, "-o", run.path / "messages.csv").err
    assert "the run's input" in cli(*command, "-o", posts).err
    assert "no dates" in cli(*command, "--since", "2020").err
