import numpy as np
import polars as pl

from threadtopics.readers.checks.names_met import SCHEMA, NamesMet, summed
from threadtopics.readers.json.flatten import plain_table


def test_flat_records_give_the_same_names_as_columns():
    records = [
        {"id": "a1", "name": "Ann Lee", "username": "ann", "text": "Ask @bo.", "likes": 3},
        {"id": "a2", "name": None, "username": "ann", "text": "", "place": "Ghent"},
    ]
    by_record, by_column = NamesMet(), NamesMet()
    by_record.add_records(records)
    by_column.add_flat_records(plain_table(records))
    rows = by_column.table().rows()
    assert rows == by_record.table().rows()
    assert {("(mentions)", "bo", 1), ("user.name", "Ann Lee", 1)} < set(rows)


def test_reddit_ids_are_no_names_but_an_author_like_one_is():
    names = NamesMet()
    names.add_table(pl.DataFrame({"name": ["t1_abcde"], "link_id": "t3_abc", "author": "t1_annie"}))
    assert names.table().rows() == [("author", "t1_annie", 1)]


def test_counts_are_summed_and_sorted():
    random = np.random.default_rng(0)
    field, value = (random.choice(["b", "a", "é", ""], 60) for _ in range(2))
    table = pl.DataFrame([field, value, random.integers(1, 9, 60)], SCHEMA)
    expected = table.group_by("field", "value").sum().sort("field", "value")
    assert summed([table[:25], table[25:]]).equals(expected)
    assert summed([table.clear()]).schema == SCHEMA
