"""Links that take more than one batch, sheet or file to find."""

import polars as pl
import pytest

import threadtopics
from tests.readers.helpers import read, write, write_folder
from tests.readers.test_tables import workbook
from threadtopics.errors import InputError
from threadtopics.readers.csv import delimited

POSTS = "id,title,body\n1,Rye,flat loaf\n2,Gears,they slip\n"
COMMENTS = "id,post_id,parent_id,body\n1,2,,new chain\n2,1,,more water\n3,2,1,and oil\n4,9,,lost\n"
PARENTS = {"post-1": None, "post-2": None, "1": "post-2", "2": "post-1", "3": "1", "4": "post-9"}
MANY = "id,text\n" + "".join(f"{n},loaf {n}\n" for n in range(1, 41))


def cells(content):
    return [line.split(",") for line in content.splitlines()]


@pytest.mark.parametrize(
    ("posts", "comments"),
    [
        (POSTS, COMMENTS),
        (POSTS, COMMENTS.replace(",,", ",0,")),
        (POSTS.replace("id", "post_id", 1), COMMENTS.replace("id", "comment_id", 1)),
        (POSTS, COMMENTS.replace("post_id", "thread_id")),
        (POSTS, COMMENTS.replace("parent_id", "responds_to")),
    ],
)
def test_posts_and_comments_that_each_count_from_one(posts, comments, tmp_path):
    folder = write_folder(tmp_path, {"posts.csv": posts, "comments.csv": comments})
    assert read(folder).by_id("parent_id") == PARENTS
    ledger = threadtopics.inspect(folder)
    assert [ledger[name] for name in ("messages", "threads", "replies_linked")] == [6, 3, 3]
    assert "`parent" not in " ".join(ledger["guesses"])


def test_posts_and_comments_on_two_sheets(tmp_path):
    sheets = {"Posts": cells(POSTS), "Notes": [["Comment"], ["May"]], "Comments": cells(COMMENTS)}
    result = read(workbook(tmp_path / "book.xlsx", sheets))
    assert result.by_id("parent_id") == PARENTS
    assert result.by_id("text")["post-1"] == "Rye\n\nflat loaf"


def test_ids_that_do_not_collide_stay_as_they_are(tmp_path):
    files = {"posts.csv": POSTS, "comments.csv": "id,post_id,comment\n7,2,oil\n"}
    assert read(write_folder(tmp_path, files)).by_id("parent_id") == {
        "1": None,
        "2": None,
        "7": "2",
    }


@pytest.mark.parametrize(
    "tables",
    [
        {"a": MANY, "b": "id,text\n17,a bicycle\n"},
        {"a": POSTS, "b": "id,post_id,parent_id,body\n1,2,2,oil\n2,1,1,water\n"},
        {"a": MANY + "1,a bicycle\n"},
    ],
    ids=["one collision", "parents of either kind", "stacked"],
)
def test_other_tables_that_share_ids_are_refused(tables, tmp_path):
    book = workbook(tmp_path / "book.xlsx", {name: cells(rows) for name, rows in tables.items()})
    for given in (book, write_folder(tmp_path / "files", tables)):
        with pytest.raises(InputError, match=r"share an id.*number"):
            threadtopics.inspect(given)


def test_exports_that_overlap_may_hold_an_edit(tmp_path):
    files = {"a.csv": MANY, "b.csv": MANY.replace("loaf 1\n", "loaf 1 (edited)\n")}
    dropped = threadtopics.inspect(write_folder(tmp_path, files))["dropped"]
    assert dropped == {"conflicting_ids": 1, "repeated_rows": 39}


def test_parents_that_all_lie_in_another_batch(tmp_path, monkeypatch):
    monkeypatch.setattr(delimited, "BATCH_ROWS", 2)
    content = "id,responds_to,text\na,,rye\nb,,oats\nc,a,yes\nd,b,no\n"
    assert read(write(tmp_path / "a.csv", content))["parent_id"] == [None, None, "a", "b"]
    people = content.replace(",a,", ",ann,").replace(",b,", ",bo,")
    assert read(write(tmp_path / "a.csv", people))["parent_id"] == [None] * 4


@pytest.mark.parametrize(
    ("columns", "hint"),
    [
        ({"reply_id": [None, 1.0, 1.0], "likes": [2, 3, 1]}, "add `parent='reply_id'`."),
        ({"likes": [2, 3, 1], "row": [1, 2, 3], "note": "NA"}, "name it with `parent`."),
        ({"parent_id": None}, ""),
    ],
)
def test_a_table_without_a_parent_column_says_so(columns, hint):
    frame = pl.DataFrame({"id": [1, 2, 3], "text": "rye", **columns})
    ledger = threadtopics.inspect(frame)
    said = " ".join(ledger["guesses"] + ledger["warnings"])
    assert said.endswith(hint) if hint else not said
