from datetime import date, datetime

import polars as pl
import pytest

from tests.readers.helpers import lines, read, write
from threadtopics.errors import SettingError
from threadtopics.readers.where import as_conditions, has_value, matching_column, values_by_column
from threadtopics.store.files.spreadsheet import write_csv

POSTS = pl.DataFrame(
    {
        "id": list("abc"),
        "text": "rye",
        "Post Flair": ["Help, please", "a=b", None],
        "score": [5, 50, None],
        "share": [2.5, 5.0, None],
        "version": ["3.10", "3.1", "007"],
        "is_op": [True, False, None],
        "tags": [["Rye", "white flour"], ["rye bread"], []],
        "username": ["Ann", "bo", "Ann"],
        "created_at": [datetime(2024, 5, 1, 9), datetime(2024, 10, 2), None],
    }
)


@pytest.mark.parametrize(
    ("where", "kept"),
    [
        ("post_flair = HELP, please", "a"),
        ("Post Flair=a=b", "b"),
        ({"post flair": None}, "c"),
        (["score=5", "Score=50.0"], "ab"),
        ({"score": [5, 50], "username": "ann"}, "a"),
        ({"share": [2.5, 5]}, "ab"),
        ({"version": ["3.1", "7"]}, "b"),
        ({"is_op": True}, "a"),
        ("is_op=FALSE", "b"),
        ("tags=rye", "a"),
        (["tags=white flour", "tags="], "ac"),
        ("created_at=2024-10", "b"),
        ({"created_at": date(2024, 5, 1)}, "a"),
        ({"created_at": datetime(2024, 5, 1, 9)}, "a"),
    ],
)
def test_a_frame_its_csv_file_and_the_expression_agree(where, kept, tmp_path):
    write_csv(POSTS, tmp_path / "a.csv")
    for given in (POSTS, tmp_path / "a.csv"):
        result = read(given, where=as_conditions(where))
        assert "".join(result.table.filter(~pl.col("_excluded"))["id"]) == kept
        assert result.log.dropped == {"other_value": 3 - len(kept)}
    wanted = {
        matching_column(name, POSTS.columns): v for name, v in values_by_column(where).items()
    }
    tests = [has_value(pl.col(name), POSTS.schema[name], v) for name, v in wanted.items()]
    assert "".join(POSTS.filter(tests)["id"]) == kept


@pytest.mark.parametrize(
    ("condition", "words"),
    [
        ("flair=a", "no column 'flair'.*'Post Flair'"),
        ("score>=5", "COLUMN=VALUE"),
        ("score!=5", "COLUMN=VALUE"),
        ("score", "COLUMN=VALUE"),
    ],
)
def test_mistakes_are_refused(condition, words):
    with pytest.raises(SettingError, match=words):
        read(POSTS, where=(condition,))


def test_any_key_of_a_reddit_dump(tmp_path):
    comment = {"parent_id": "t3_p", "link_id": "t3_p", "body": "rye", "gilded": 0}
    dump = lines(*(comment | {"id": f"c{n}", "stickied": n == 1} for n in range(3)))
    result = read(write(tmp_path / "RC", dump), where=("Stickied=true",))
    assert result["_excluded"] == [True, False, True]


def test_a_key_that_first_appears_in_a_later_batch(tmp_path, monkeypatch):
    monkeypatch.setattr("threadtopics.readers.json.records._CHUNK_RECORDS", 1)
    monkeypatch.setattr("threadtopics.readers.sources.BATCH_ROWS", 1)
    path = write(tmp_path / "a.json", [{"text": "rye"}, {"text": "oats", "kind": "x"}])
    assert read(path, where=("kind=x",))["_excluded"] == [True, False]
