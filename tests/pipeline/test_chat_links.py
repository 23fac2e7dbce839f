from datetime import datetime, timedelta
from pathlib import Path

import numpy as np
import polars as pl
import pytest
from polars.testing import assert_frame_equal

import threadtopics
from threadtopics.errors import SettingError
from threadtopics.execution.scratch import temporary_scratch
from threadtopics.execution.workers import Workers
from threadtopics.pipeline import linking
from threadtopics.pipeline.prepare import prepare_in_memory
from threadtopics.readers.contract import ReadOptions
from threadtopics.report.export.methods import methods_text
from threadtopics.threads.chat import flow, ranking

SUBJECTS = ["rye loaf oven crust starter flour", "chain brake saddle pedal tyre gear"]


def made_up_chat(size):
    random = np.random.default_rng(0)
    subject = random.integers(2, size=size)
    return pl.DataFrame(
        {
            "id": [f"m{n}" for n in range(size)],
            "channel": random.choice(["general", "help"], size),
            "author": [f"person{2 * each + random.integers(2)}" for each in subject],
            "created_at": [datetime(2024, 1, 1) + timedelta(minutes=n // 3) for n in range(size)],
            "text": [" ".join(random.choice(SUBJECTS[each].split(), 4)) for each in subject],
        }
    )


def links(table, jobs=1):
    with temporary_scratch() as scratch:
        linking.link([table], ReadOptions(chat=True), scratch, Workers(jobs))
        forest = linking.load_forest(scratch)
    ids = table["id"].gather(forest.row)
    return {ids[child]: ids[up] for child, up in enumerate(forest.parent.tolist()) if up >= 0}


@pytest.fixture(scope="module")
def table():
    parent = pl.when(pl.col("id") == "m50").then(pl.lit("m3"))
    return made_up_chat(120).with_columns(parent_id=parent)


@pytest.fixture(scope="module")
def run(table):
    return threadtopics.fit(table, n_topics=2, chat=True)


def test_inferred_links_stand_beside_the_inputs(run, table):
    messages = run.messages
    assert messages["parent_id"].to_list() == table["parent_id"].to_list()
    assert messages.filter(id="m50")["inferred_parent_id"].to_list() == [None]
    assert (messages["continues_chat"] == messages["inferred_parent_id"].is_not_null()).all()
    pairs = messages.join(messages, left_on="inferred_parent_id", right_on="id")
    assert pairs.height == run.stored.manifest.ledger["chat_links"] > 80
    for column in ("community", "thread_id"):
        assert (pairs[column] == pairs[f"{column}_right"]).all()
    assert dict(pairs.select("id", "inferred_parent_id").rows()) | {"m50": "m3"} == links(table)


def test_the_ledger_and_the_methods_credit_the_data(run):
    manifest = run.stored.manifest
    assert any("inferred" in line and "Kummerfeld" in line for line in manifest.ledger["guesses"])
    assert "Kummerfeld, J. K." in methods_text(manifest)


def test_links_depend_on_neither_the_rows_order_nor_jobs_nor_other_chats(monkeypatch):
    table = made_up_chat(1_400)
    uncut = links(table)
    monkeypatch.setattr(flow, "_STRETCH_MESSAGES", 300)
    monkeypatch.setattr(flow, "_STRETCHES_A_FILE", 3)
    found = links(table)
    assert links(table.sample(fraction=1, shuffle=True, seed=0), jobs=2) == found
    assert links(table.filter(channel="help")) | links(table.filter(channel="general")) == found
    # Two messages' common ancestor may lie beyond a stretch's context.
    assert len(uncut.items() - found.items()) < 10


def test_a_chat_that_never_pauses_is_cut(monkeypatch):
    monkeypatch.setattr(flow, "LONGEST_CHAT_RUN", 10)
    found = links(made_up_chat(60).drop("channel"))
    assert len(found) > 30
    assert all(int(child[1:]) // 10 == int(parent[1:]) // 10 for child, parent in found.items())


def test_apply_links_as_the_fit_did(run, table):
    columns = "id", "inferred_parent_id", "thread_id"
    assert_frame_equal(run.apply(table).messages.select(columns), run.messages.select(columns))
    assert "inferred_parent_id" not in run.apply(table, chat_links=False).messages
    assert run.apply(["rye loaf", "chain brake"]).messages.height == 2


def test_a_run_links_with_its_own_weights_when_the_shipped_ones_change(
    run, table, tmp_path, monkeypatch
):
    later = table.with_columns(id="n" + pl.col("id"), channel=pl.lit("new")).drop("parent_id")
    expected = run.apply(later).messages["inferred_parent_id"]
    with np.load(ranking.SHIPPED_WEIGHTS) as shipped:
        blank = {name: np.zeros_like(array) for name, array in shipped.items()}
    np.savez(tmp_path / "blank.npz", **blank)
    monkeypatch.setattr(ranking, "SHIPPED_WEIGHTS", tmp_path / "blank.npz")
    assert expected.count() > 80 and not links(later)
    updated = run.update(later)
    for messages in (updated.messages[table.height :], updated.apply(later).messages):
        assert messages["inferred_parent_id"].equals(expected)


def test_a_run_of_format_1_keeps_linking_to_the_message_before():
    old = threadtopics.load(Path(__file__).parents[1] / "store" / "format_1")
    applied = old.apply(made_up_chat(9).drop("channel"), chat=True)
    assert applied.messages["inferred_parent_id"].to_list() == [None, *(f"m{n}" for n in range(8))]
    assert "replying to the message before" in methods_text(applied.stored.manifest)


def test_a_table_is_no_chat_unasked_and_needs_times(table):
    assert threadtopics.inspect(table)["chat_links"] == 0
    with pytest.raises(SettingError, match="with times"):
        threadtopics.inspect(table.drop("created_at"), chat=True)
    assert "authors" in threadtopics.inspect(table.drop("author"), chat=True)["warnings"][0]


def test_excluded_messages_are_no_parents(table):
    run = threadtopics.fit(table, n_topics=2, chat=True, exclude_authors="person0")
    assert set(run.messages["inferred_parent_id"].drop_nulls()) <= set(run.messages["id"])


def test_names_that_address_an_author_give_no_words():
    forms = ["Ann: {}", "ann baker, bo_7: {}", "{} thanks Ann Baker", "{}, ann?", "bo_7 {}"]
    forms += ["coffee: {}", "coffee {} beans"]
    chat = made_up_chat(140)
    texts = [forms[n % 7].format(text) for n, text in enumerate(chat["text"])]
    authors = ["Ann Baker", "bo_7", "coffee"] * 2 + chat["author"].to_list()[6:]
    texts[:6] = chat["text"][:6]
    chat = chat.with_columns(text=pl.Series(texts), author=pl.Series(authors), channel=0)
    run = threadtopics.fit(chat, n_topics=2, chat=True)
    vocabulary = run.stored.vocabulary
    counts = dict(zip(vocabulary.words, vocabulary.counts, strict=True))
    assert counts.keys().isdisjoint({"ann", "baker", "bo"})
    assert counts["coffee"] == counts["beans"]
    assert run.messages["text"].to_list() == texts
    assert_frame_equal(run.apply(chat).messages, run.messages)
    assert "ann" in prepare_in_memory(chat).vocabulary.words


@pytest.mark.parametrize("name", ["room", "Chat Name", "channel_id"])
def test_rooms_are_separate_chats(table, name):
    rooms = table.rename({"channel": name})
    assert links(rooms) == links(rooms.with_columns(community=pl.lit("club"))) == links(table)
    messages = prepare_in_memory(rooms, ReadOptions(chat=True)).messages
    assert messages["community"].equals(messages[name])
