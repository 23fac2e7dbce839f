import errno
import io
import json
import os
import random
import shutil
import subprocess
import sys

import numpy as np
import polars as pl
import pytest

import threadtopics
from tests.forum import SUBJECTS, files_of, forum
from threadtopics import InputError, SettingError
from threadtopics.analysis.similarity import vectors
from threadtopics.analysis.similarity.similarity import (
    METRICS,
    similarity_matrix,
)
from threadtopics.models import fasttext

SUBJECT_OF = {
    word + ending: subject
    for subject, words in SUBJECTS.items()
    for word in words.split()
    for ending in "aou"
}


def wordy_forum(seed=0):
    """Each word in three spellings, so that a subject fills a list of top words."""
    frame, chance = forum(120, seed), random.Random(seed)
    texts = [" ".join(w + chance.choice("aou") for w in text.split()) for text in frame["text"]]
    return frame.with_columns(text=pl.Series(texts))


@pytest.fixture(scope="module")
def fitted():
    """Twice as many topics as subjects."""
    return threadtopics.fit(wordy_forum(), 6, model="treelda", sweeps=30)


@pytest.fixture
def doubled(fitted, tmp_path):
    return threadtopics.load(shutil.copytree(fitted.path, tmp_path / "doubled"))


@pytest.fixture
def run(tmp_path):
    return threadtopics.fit(wordy_forum(), 3, output=tmp_path / "run")


def subjects(run):
    return {topic: SUBJECT_OF[words[0]] for topic, words in run.topics["topic", "words"].rows()}


@pytest.mark.parametrize("metric", METRICS)
def test_the_closest_pair_is_on_one_subject(doubled, metric):
    pair = doubled.similar(metric).closest(1).row(0, named=True)
    assert subjects(doubled)[pair["first"]] == subjects(doubled)[pair["second"]]
    for side in ("first", "second"):
        words = doubled.topics["words"][pair[side]]
        assert sorted(pair["shared"] + pair[f"only_{side}"]) == sorted(words)
    assert (doubled.path / "vectors.npz").exists() == METRICS[metric].needs_vectors


def test_themes_are_the_subjects(doubled):
    themes = doubled.similar("cosine").themes(3)
    assert [len({subjects(doubled)[topic] for topic in ids}) for ids in themes["topics"]] == [1] * 3
    assert {SUBJECT_OF[name.split()[0]] for name in themes["name"]} == set(SUBJECTS)
    assert themes["messages"].sum() == 720


def test_merging_shows_the_pairs_first_and_is_one_step(cli, doubled, monkeypatch):
    before = files_of(doubled.path)
    command = ("similar", doubled.path, "--metric", "cosine", "--threshold", 0.4)
    for answer, code in (("n\n", 0), ("", 1)):
        monkeypatch.setattr(sys, "stdin", io.StringIO(answer))
        result = cli(*command, "--merge")
        assert (result.code, files_of(doubled.path)) == (code, before)
        assert result.out.index("both:") < result.out.index("To merge:")
    merged = json.loads(cli(*command, "--merge", "--yes", "--json").out)["merged"]
    after = threadtopics.load(doubled.path)
    assert after.topics.height == 6 - sum(len(group) - 1 for group in merged) < 6
    assert set(subjects(after).values()) == set(SUBJECTS)
    assert files_of(after.undo().path)["messages.csv"] == before["messages.csv"]


def test_ids_survive_a_merge_and_retired_ones_are_refused(doubled):
    found = doubled.merge(0, 1).similar("js")
    assert sorted(found.nearest(5)["second"]) == [0, 2, 3, 4]
    with pytest.raises(SettingError, match="merged into topic 0"):
        found.nearest(1)
    with pytest.raises(SettingError, match="no topic 6"):
        found.match(doubled, topic=6)


@pytest.mark.parametrize("metric", METRICS)
def test_topics_are_matched_across_vocabularies(run, metric):
    frame = wordy_forum(seed=1).with_columns(pl.col("text").str.replace_all("dough.", "novel"))
    other = threadtopics.fit(frame, 3)
    assert other.stored.vocabulary.words != run.stored.vocabulary.words
    matches = run.similar(metric).match(other, run.path)
    for words, match_words in matches["words", "match_words"].rows():
        known = [word for word in match_words if word in SUBJECT_OF]
        assert SUBJECT_OF[words[0]] == SUBJECT_OF[known[0]]
    assert matches["similarity"][1::2].to_list() == pytest.approx([1] * 3, abs=1e-4)
    assert matches["coverage"][0::2].min() < 1 == matches["coverage"][1::2].min()


def test_overlap_counts_the_nearest_that_two_metrics_share(doubled):
    overlap = doubled.similar("cosine").overlap(2)
    row = overlap.filter(first="cosine", second="wem").row(0, named=True)
    cosine, wem = (
        [set(doubled.similar(metric).nearest(topic, 2)["second"]) for topic in range(6)]
        for metric in ("cosine", "wem")
    )
    assert overlap.height == 10
    assert row["shared"] == pytest.approx(np.mean(list(map(len, map(set.__and__, cosine, wem)))))


def test_every_view_prints(cli, doubled, run):
    views = {
        "themes by": ["--tree"],
        "Nearest topics": ["--topic", 0],
        "shared of the nearest 5": ["--overlap"],
        "No likely duplicates": ["--threshold", 1],
        "doubled": [run.path],
    }
    for heading, options in views.items():
        assert heading in cli("similar", doubled.path, *options).out
        assert json.loads(cli("similar", doubled.path, *options, "--json").out)["vectors"]
    for options in (["--tree", "--merge"], ["--metric", "euclid"], ["--threshold", "nan"]):
        assert cli("similar", doubled.path, *options).err.startswith("Error: ")


def test_one_topic_has_no_pairs(cli, run):
    run.merge(0, 1, 2)
    assert json.loads(cli("similar", run.path, "--json").out)["pairs"] == []
    assert run.similar().themes()["topics"].to_list() == [[0]]


def test_vectors_are_trained_once_and_alike_in_another_process(doubled, tmp_path):
    twin = shutil.copytree(doubled.path, tmp_path / "twin")
    values = vectors.vectors_of(doubled.stored).values
    subject = np.array([SUBJECT_OF[word] for word in doubled.stored.vocabulary.words])
    assert (subject[(values @ values.T - np.eye(72)).argmax(axis=1)] == subject).all()

    command = [sys.executable, "-m", "threadtopics", "similar", twin]
    subprocess.run(command, check=True, env=os.environ | {"PYTHONHASHSEED": "7"})
    trained_at = (twin / "vectors.npz").stat().st_mtime_ns
    kept = vectors.vectors_of(threadtopics.load(twin).merge(0, 1).stored)
    assert np.array_equal(kept.values, values)
    assert (twin / "vectors.npz").stat().st_mtime_ns == trained_at


def test_a_large_run_trains_on_a_sample_and_says_so(doubled, monkeypatch):
    monkeypatch.setattr(fasttext, "TOKENS_TO_TRAIN", 500)
    source = doubled.similar().vectors()
    assert (source["is_sample"], source["tokens"], source["passes"]) == (True, 500, 1)


def test_a_flood_of_reposts_does_not_make_the_subjects_look_alike():
    flood = pl.DataFrame({"id": [f"r{n}" for n in range(500)], "text": "win free tickets tonight"})
    run = threadtopics.fit(pl.concat([forum(6), flood], how="diagonal"), 4)
    assert run.similar("wem").vectors()["tokens"] < 200
    ids, values = run.stored.vocabulary.ids, vectors.vectors_of(run.stored).values
    bread, bike = (
        values[[ids[word] for word in SUBJECTS[subject].split() if word in ids]]
        for subject in ("bread", "bike")
    )
    assert (bread @ bike.T).mean() < (bread @ bread.T).mean() - 0.3


def test_a_read_only_run_still_gets_vectors(run, monkeypatch, caplog):
    def refuse(*_):
        raise OSError(errno.EROFS, "Read-only file system")

    monkeypatch.setattr(vectors, "save_arrays", refuse)
    assert run.similar().overlap().height == 10
    assert caplog.text.count("are not kept") == 1


def test_the_users_vectors_serve_one_call(run, tmp_path):
    lines = [f"{word} 1 {int(subject == 'bike')}" for word, subject in SUBJECT_OF.items()]
    (tmp_path / "mine.vec").write_text("\n".join(lines[:-2]))
    described = run.similar("wem", vectors=tmp_path / "mine.vec").vectors()
    assert (described["file"], described["vocabulary_coverage"]) == ("mine.vec", 70 / 72)
    (tmp_path / "broken.vec").write_text("\n".join([*lines, "dough 1"]))
    with pytest.raises(InputError, match="line 73"):
        run.similar("wem", vectors=tmp_path / "broken.vec")
    assert run.evaluate(vectors=tmp_path / "mine.vec")["vectors"]["file"] == "mine.vec"
    assert run.evaluate()["vectors"]["file"] is None


def test_another_runs_vectors_are_trained_again(run, doubled):
    expected = similarity_matrix(run.stored, "wem")
    vectors.vectors_of(doubled.stored)
    shutil.copy(doubled.path / "vectors.npz", run.path)
    assert np.array_equal(similarity_matrix(threadtopics.load(run.path).stored, "wem"), expected)


def test_stored_vectors_change_neither_the_report_nor_an_apply(run):
    report, new = run.report().read_bytes(), forum(9, seed=1)
    applied = run.apply(new).similar().matrix
    run.evaluate()
    assert (run.path / "vectors.npz").exists()
    assert run.report().read_bytes() == report
    assert np.array_equal(run.apply(new).similar().matrix, applied)
