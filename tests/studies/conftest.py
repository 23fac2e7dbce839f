import random

import numpy as np
import polars as pl
import pytest

import threadtopics
from threadtopics.studies import questions


def made_up_posts(seed):
    """Eight subjects, each sharing words with the next. A word's first letter is its subject."""
    chance = random.Random(seed)

    def word(subject):
        subject = (subject + (chance.random() < 0.15)) % 8
        return "abcdefgh"[subject] * 2 + chance.choice("klmn") + chance.choice("aeiou") + "x"

    return pl.DataFrame({"text": [" ".join(word(n % 8) for _ in range(12)) for n in range(240)]})


@pytest.fixture(scope="package")
def runs(tmp_path_factory):
    """Two seeds of one model and another K on one data set, and a second data set."""
    home = tmp_path_factory.mktemp("runs")
    for seed, name in enumerate(["spring", "autumn"]):
        made_up_posts(seed).write_csv(home / f"{name}.csv")
    plans = {"first": ("spring", 8, 0), "second": ("spring", 8, 1), "few": ("spring", 4, 0)}
    plans["other"] = ("autumn", 8, 0)
    for name, (data, n_topics, seed) in plans.items():
        threadtopics.fit(home / f"{data}.csv", n_topics, seed=seed, output=home / name)
    return [home / name for name in plans]


@pytest.fixture
def metrics_disagree(monkeypatch):
    """Cosine finds the next topic nearest, and any other metric the one before."""

    def similarity(run, metric):
        return np.roll(np.eye(run.topic_ids.size), 1 if metric == "cosine" else -1, axis=1)

    monkeypatch.setattr(questions, "similarity_matrix", similarity)
