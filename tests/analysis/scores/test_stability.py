from types import SimpleNamespace

import numpy as np
import polars as pl
import pytest

from threadtopics.analysis.scores.stability import topic_stability


def run_with(topics, words):
    sizes = [topics.count(topic) for topic in range(len(words))]
    ids, lists = np.arange(len(words)), [text.split() for text in words]
    run = SimpleNamespace(
        level="topic",
        topic_ids=ids,
        topics=pl.DataFrame({"topic": ids, "messages": sizes, "words": lists}),
        scan_structure=lambda: pl.LazyFrame({"topic": topics}),
        by_topic=lambda: run,
    )
    return run


def test_stability_is_the_mean_overlap_with_the_best_match():
    runs = [
        run_with([0, 0, 0, 1, 1, None], ["a b c", "x y", "empty"]),
        run_with([1, 1, 1, 0, 0, None], ["y x", "a b"]),
        run_with([0, 0, 1, 1, 1, None], ["b c", "y z"]),
    ]
    first, _, third = topic_stability(runs)
    assert first["stability"].to_list() == pytest.approx([(1 + 2 / 3) / 2, (1 + 2 / 3) / 2, None])
    assert first["stable_words"].to_list() == [["b"], ["y"], None]
    assert third["stability"].to_list() == pytest.approx([2 / 3, 2 / 3])


def test_one_run_has_no_stability():
    (only,) = topic_stability([run_with([0, 1], ["a", "b"])])
    assert only["stability"].to_list() == [None, None]
