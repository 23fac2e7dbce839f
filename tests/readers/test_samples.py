"""Real exports and the awkward cases, against counts made by others."""

import re

import pytest

import threadtopics
from tests.readers.helpers import read
from threadtopics.errors import InputError

_COUNTS = re.compile(r"^\| `(.+?)` \| (\d+) \| (\d+) \| (\d+) \| \d+ \| ([\d /]*)\|", re.MULTILINE)


def test_every_sample_gives_its_counts(shared):
    folder = shared / "formats/samples"
    expected, found = {}, {}
    for name, *alone, with_embedded in _COUNTS.findall((folder / "SOURCES.md").read_text("utf-8")):
        messages, named, present = map(
            int, with_embedded.split("/")[:3] if with_embedded.strip() else alone
        )
        expected[name] = (messages, present, named - present)
        ledger = threadtopics.inspect(folder / name)
        found[name] = (ledger["messages"], ledger["replies_linked"], ledger["missing_parents"])
        assert not ledger["damaged"]
    assert len(found) == 30
    assert found == expected


def test_semicolons_in_windows_1252(shared):
    result = read(shared / "cases/semicolon-cp1252.csv")
    assert all(letter in "".join(result["text"]) for letter in "œ€’ê")
    assert [time[:7] for time in sorted(result.times)] == ["2024-04"] * 6 + ["2024-05"] * 2
    assert all(word in result.guesses for word in ("cp1252", "semicolons", "row 2", "day first"))


def test_ids_that_a_spreadsheet_rounded(shared):
    with pytest.raises(InputError, match=r"row 2.*rounded.*as text"):
        read(shared / "cases/spreadsheet-ids.csv")


def test_values_that_are_not_text(shared):
    texts = read(shared / "cases/non-text-values.jsonl").by_id("text")
    assert [texts[f"odd{n}"] for n in range(1, 9)] == [
        "",
        "",
        "",
        "42",
        "3.5",
        "NA",
        "null",
        "None",
    ]


def test_the_weibo_folder_of_the_paper(shared):
    may = read(shared / "data/weibo2014/may").table
    assert may.height == 38_926
    assert may["label"].drop_nulls().n_unique() == 50
    assert may.row(1, named=True)["tokens"] == ["撑住", "团魂", "好像"]
