import pickle
import shutil
import subprocess
import sys

import numpy as np
import pandas as pd
import polars as pl
import pytest
from sklearn import config_context
from sklearn.base import clone
from sklearn.exceptions import NotFittedError
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV, KFold
from sklearn.pipeline import make_pipeline

import threadtopics
from tests.forum import forum
from threadtopics import ThreadTopics
from threadtopics.errors import SettingError

POSTS = forum()
TEXTS = POSTS["text"].to_list()


@pytest.fixture(scope="module")
def model():
    return ThreadTopics(3).fit(POSTS)


def test_it_fits_as_fit_does(model):
    run = threadtopics.fit(POSTS, 3)
    np.testing.assert_array_equal(model.components_, run.topic_word)
    np.testing.assert_array_equal(model.transform(POSTS), run.probabilities())
    np.testing.assert_array_equal(clone(model).fit_transform(POSTS), run.probabilities())


def test_a_clone_has_the_options_and_no_fit(model):
    copy = clone(clone(model).set_params(stop_words=["rye"], min_count=2))
    assert (copy.n_topics, copy.stop_words, copy.min_count) == (3, ["rye"], 2)
    with pytest.raises(NotFittedError):
        copy.transform(TEXTS)
    assert len(copy.fit(TEXTS).set_params(n_topics=2).fit(TEXTS).components_) == 2


def test_an_option_or_an_output_that_does_not_exist_is_refused():
    with pytest.raises(SettingError, match="try `min_count`"):
        ThreadTopics().set_params(min_cont=2)
    with pytest.raises(SettingError, match="no output 'arrow'"):
        ThreadTopics().set_output(transform="arrow")


def test_a_clone_keeps_the_form_of_its_output():
    copy = clone(ThreadTopics(3).set_output(transform="polars").set_output())
    assert copy.fit_transform(TEXTS).shape == (len(TEXTS), 3)
    assert copy.transform(TEXTS[:3]).columns == ["topic_0", "topic_1", "topic_2"]


def test_the_output_follows_scikit_learns_configuration(model):
    with config_context(transform_output="pandas"):
        assert isinstance(model.transform(TEXTS[:3]), pd.DataFrame)


def test_nothing_needs_scikit_learn():
    script = f"""
import importlib, pkgutil, sys
sys.modules["sklearn"] = None
import threadtopics
for module in pkgutil.walk_packages(threadtopics.__path__, "threadtopics."):
    importlib.import_module(module.name)
model = threadtopics.ThreadTopics(3, model="gmtm")
print(hasattr(model, "components_"), model.fit_transform({TEXTS!r}).shape[1])
"""
    done = subprocess.run([sys.executable, "-"], input=script, capture_output=True, text=True)
    assert done.stdout.split() == ["False", "3"], done.stderr


def test_empty_and_repeated_texts_keep_their_rows(model):
    texts = np.array([TEXTS[0], "", None, TEXTS[0], np.nan, "zzz"], object)
    table = model.transform(texts)
    np.testing.assert_array_equal(table[0], table[3])
    assert table[0].max() > 0.5
    np.testing.assert_allclose(table[[1, 2, 4, 5]], 1 / 3)
    np.testing.assert_array_equal(model.transform(texts[:, None]), table)
    np.testing.assert_allclose(model.transform([None, ""]), np.full((2, 3), 1 / 3))


@pytest.mark.parametrize("as_given", [lambda frame: pd.DataFrame(frame.to_dicts()), pl.LazyFrame])
def test_repeated_and_blank_rows_of_a_frame_keep_their_places(model, as_given):
    order = np.random.default_rng(0).permutation([*range(POSTS.height), 0, 7, 7])
    table = model.transform(as_given(pl.concat([POSTS.clear(1), POSTS[order]])))
    np.testing.assert_allclose(table[0], 1 / 3)
    np.testing.assert_allclose(table[1:], model.transform(POSTS)[order], atol=1e-6)


def test_filtered_rows_keep_their_places():
    posts = POSTS.with_columns(author=pl.Series(["ann", "bob", "cy"] * (POSTS.height // 3)))
    table = ThreadTopics(3, exclude_authors="bob").fit_transform(posts)
    assert (table.max(axis=1) < 0.34).tolist() == (posts["author"] == "bob").to_list()


def test_a_model_of_a_frame_labels_bare_texts():
    model = ThreadTopics(3, text="said").fit(POSTS.rename({"text": "said"}))
    assert model.transform(["flour"]).max() > 0.5


def test_a_pickle_outlives_the_runs_folder():
    model = ThreadTopics(3).fit(TEXTS)
    expected, pickled = model.transform(TEXTS), pickle.dumps(model)
    shutil.rmtree(model.run_.path)
    np.testing.assert_array_equal(pickle.loads(pickled).transform(TEXTS), expected)


def test_a_pipeline_learns_the_labels():
    pipeline = make_pipeline(ThreadTopics(3), LogisticRegression())
    texts, labels = pd.Series(TEXTS, index=range(500, 500 + len(TEXTS))), POSTS["label"].to_list()
    assert pipeline.fit(texts, labels).score(texts, labels) > 0.8
    named = pipeline[0].set_output(transform="pandas").transform(texts)
    assert list(named) == ["topic_0", "topic_1", "topic_2"] and named.index.equals(texts.index)


def test_a_grid_search_in_two_processes_finds_the_number_of_topics():
    folds = KFold(2, shuffle=True, random_state=0)
    search = GridSearchCV(ThreadTopics(), {"n_topics": [1, 3]}, cv=folds, n_jobs=2).fit(TEXTS)
    assert search.best_params_ == {"n_topics": 3}
    assert search.transform(TEXTS).shape == (len(TEXTS), 3)
