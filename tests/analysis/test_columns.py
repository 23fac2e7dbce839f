"""`--by` and `--labels` find and read a column alike."""

import polars as pl
import pytest

from tests.demo_forum import fit_forum, forum

ROW = pl.int_range(pl.len())
AWKWARD = ["count", "row", "thread", "group", "share", "value", "len", "key", "^a.*$", "*", "topic"]


@pytest.fixture(scope="module")
def run():
    def repeated(*values):
        return pl.Series(values * forum().height).head(forum().height)

    frame = forum().with_columns(
        *(repeated(f"{name} 1", f"{name} 2").alias(name) for name in AWKWARD),
        pets=repeated("Cats", "cats ", "Cats", "Dogs"),
        tags=repeated(["#Rain", "#rain"], ["#rain"], ["#sun"]),
        author=repeated("ann", "Ann"),
        views=ROW + 100_000_000,
        tiny=1 + ROW / 10**7,
    )
    return fit_forum(frame.rename({"author": "username"}))


def groups(run, by):
    return dict(run.shares(by).select("group", "group_messages").unique(maintain_order=True).rows())


@pytest.mark.parametrize("name", AWKWARD)
def test_a_column_is_found_under_the_name_that_the_input_gave_it(run, name):
    assert list(groups(run, name)) == [f"{name} 1", f"{name} 2"]
    usual = {topic["label"] for topic in run.evaluate(name, vectors=False)["by_topic"]}
    assert usual <= {f"{name} 1", f"{name} 2"}


def test_the_models_columns_serve_where_the_input_has_none(run):
    assert list(groups(run, "Basis")) == ["words", "context"]


def test_letter_case_splits_only_ids_and_authors(run):
    assert groups(run, "pets") == {"Cats": 333, "Dogs": 111}
    assert run.evaluate("pets", vectors=False)["labels"]["distinct"] == 2
    assert groups(run, "tags") == {"#rain": 296, "#sun": 148}
    assert groups(run, "Username") == {"Ann": 222, "ann": 222}


def test_ranges_are_named_by_ends_that_differ(run):
    assert next(iter(groups(run, "views"))) == "100000000 to 100000088"
    assert len({end for name in groups(run, "tiny") for end in name.split(" to ")}) == 10
