import gc
import pickle
import shutil
from concurrent.futures import ThreadPoolExecutor
from datetime import datetime, timedelta

import numpy as np
import polars as pl
import pytest
from polars.testing import assert_frame_equal

from tests.forum import forum
from threadtopics.store.files.layout import MODEL
from threadtopics.workflows import apply

POSTS = forum(6, seed=1)
MIXED = POSTS.with_columns(language=np.resize(["en", "en", "de"], POSTS.height))
TIMES = [datetime(2024, 1, 1) + timedelta(minutes=n) for n in range(POSTS.height)]
INPUTS = {
    "threads": (POSTS, {}),
    "one text": (POSTS["text"][:1], {}),
    "repeats and a filter": (pl.concat([MIXED, MIXED[:5]]), {"languages": "en"}),
    "odd columns": (POSTS.with_columns(**{"^a$": 1, "none": None, "list": [1.5]}), {}),
    "several frames": ([POSTS[:9], POSTS[9:].with_columns(score=1)], {}),
    "chat": (POSTS.select("text", created_at=pl.Series(TIMES)), {"chat": True}),
}


def files_of(folder):
    return {p.relative_to(folder): p.read_bytes() for p in folder.rglob("*") if p.is_file()}


@pytest.mark.parametrize(
    ("name", "rows_held"), [*((name, apply.ROWS_HELD_IN_MEMORY) for name in INPUTS), ("threads", 0)]
)
def test_a_temporary_run_ends_as_a_saved_one_whatever_becomes_of_its_source(
    name, rows_held, run, tmp_path, monkeypatch
):
    monkeypatch.setattr(apply, "ROWS_HELD_IN_MEMORY", rows_held)
    posts, options = INPUTS[name]
    saved = run.rename(0, "First").apply(posts, tmp_path / "saved", **options)
    temporary = run.apply(posts, **options)
    shutil.rmtree(run.merge(0, 1).path)
    assert_frame_equal(temporary.messages, saved.messages)
    assert temporary.ledger == saved.ledger
    assert temporary.probabilities().tobytes() == saved.probabilities().tobytes()
    assert temporary._folder.exists() == (name == "chat" or not rows_held)
    assert not (temporary._folder / MODEL).exists()
    with ThreadPoolExecutor(2) as threads:
        for topics in threads.map(lambda run: run.topics, [temporary] * 2):
            assert_frame_equal(topics, saved.topics)
    assert files_of(temporary.path) == files_of(saved.path)
    assert list(temporary.path.parent.iterdir()) == [temporary.path]


def test_a_temporary_run_keeps_the_values_that_it_was_given(run):
    scores = np.arange(POSTS.height)
    applied = run.apply(POSTS.with_columns(score=scores))
    scores[:] = 0
    assert applied.messages["score"].to_list() == list(range(POSTS.height))


def test_a_temporary_run_frees_its_memory_as_soon_as_nothing_uses_it(run):
    gc.disable()  # A program with many objects seldom searches all of them for cycles.
    try:
        applied = run.apply(POSTS)
        block, batches = applied._stored.blocks.paths[0], applied.probability_blocks()
        del applied
        assert block.exists()
        assert sum(batch.rows.size for batch in batches) == POSTS.height
        assert not block.exists()
    finally:
        gc.enable()


def test_a_temporary_run_can_be_pickled(run):
    applied = run.apply(POSTS)
    messages = applied.messages
    assert_frame_equal(pickle.loads(pickle.dumps(applied)).messages, messages)
