"""A run of made-up messages as format 2 wrote it, less its report. Never write it again."""

import shutil
from pathlib import Path

import polars as pl
import pytest
from polars.testing import assert_frame_equal

import threadtopics

STORED = Path(__file__).with_name("format_2")


@pytest.fixture
def run(tmp_path):
    return threadtopics.load(shutil.copytree(STORED, tmp_path / "run"))


def test_it_opens_with_its_names_merges_and_split(run):
    assert run.messages.height == run.ledger["rows_read"] == 108
    assert run.topics["topic"].to_list() == [1, 2, 5, 6]
    assert run.topics["name"][0] == "Bicycles"
    assert run.themes.select("name", "topics").row(0) == ("Baking", [5, 6])
    assert run.evaluate("label")["purity"] == pytest.approx(1)
    assert "Bicycles" in run.report().read_text(encoding="utf-8")


def test_it_has_its_sample_and_codes(run):
    scores = run.score_codes()
    assert (scores["sampled"], scores["coders"]) == (12, {"Coder A": 12, "Coder B": 12})
    coded = run.codes.join(run.messages, on="id")
    assert coded.filter(pl.col("code") != pl.col("topic").cast(str))["code"].to_list() == ["none"]


def test_its_model_still_gives_the_stored_labels(run):
    messages = pl.read_parquet(STORED / "messages.parquet")
    again = run.apply(messages.select("id", "parent_id", "text", "label")).messages
    assert_frame_equal(again.select(messages.columns), messages, abs_tol=1e-4)


def test_its_edits_can_be_undone(run):
    for _ in range(5):
        run.undo()
    assert run.topics["topic"].to_list() == [0, 1, 2, 3, 4]
    assert "Bicycles" not in run.topics["name"]
