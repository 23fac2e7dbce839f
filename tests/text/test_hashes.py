import pickle
from collections import Counter

import numpy as np
import polars as pl
import pytest

from threadtopics.text.hashes import WordTable, frequent, look_up


@pytest.mark.parametrize("times", [1, 2, 4, 500])
def test_frequent_hashes_are_counted_and_found_again(times):
    random = np.random.default_rng(times)
    # Neighbours share their first bits.
    distinct = random.integers(-(2**63), 2**63 - 2, 50)
    hashes = random.choice([*distinct, *distinct + 1], 300)
    counts = {each: n for each, n in sorted(Counter(hashes).items()) if n >= times}

    known, found_counts = frequent(hashes, times)
    assert list(zip(known, found_counts, strict=True)) == list(counts.items())
    found, places = look_up(hashes, known)
    assert found.tolist() == [i for i, each in enumerate(hashes) if each in counts]
    assert (known[places] == hashes[found]).all()


def test_a_table_gives_the_rows_of_the_words_that_it_has():
    words = pl.Series(["rye", "oat", "rye"])
    table = WordTable(words, np.array([0, 1, 2]), np.array([5, 6, 7]), 3)
    found, rows = table.rows_of(pl.Series(["oat", "spelt", "rye", "oat"]))
    assert found.tolist() == [0, 2, 3]
    assert rows.tolist() == [[0, 6, 0], [5, 0, 7], [0, 6, 0]]
    assert WordTable(words[:0], 0, np.array([]), 1).rows_of(words)[0].size == 0


def test_a_pickled_table_works_where_words_have_other_hashes(monkeypatch):
    words, usual = pl.Series(["rye", "oat"]), pl.Series.hash
    pickled = pickle.dumps(WordTable(words, 0, np.array([5, 6]), 1))
    monkeypatch.setattr(pl.Series, "hash", lambda series: usual(series, seed=7))
    assert pickle.loads(pickled).rows_of(words)[1].tolist() == [[5], [6]]
