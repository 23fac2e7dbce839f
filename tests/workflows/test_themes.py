import json
import shutil
from pathlib import Path

import numpy as np
import polars as pl
import pytest
from polars.testing import assert_frame_equal

import threadtopics
from tests.forum import files_of, forum
from threadtopics import SettingError
from threadtopics.api.demo import DEMO_FILE


@pytest.fixture
def paired(run):
    """Topics 0 and 2 are theme 5, and topic 1 is theme 6."""
    return run.edit(moves={0: 5, 2: 5, 1: 6})


def test_a_fit_groups_the_topics_of_one_subject():
    run = threadtopics.fit(forum(90), 9)
    assert run.themes.height == 3
    assert run.by_theme().evaluate("label", vectors=False)["purity"] > 0.9
    assert run.themes["messages"].is_sorted(descending=True)


def test_the_demos_six_subjects_are_six_themes_however_many_topics_there_are():
    demo = threadtopics.demo()
    assert demo.themes.height == 6
    finer = threadtopics.fit(DEMO_FILE, 12).messages.with_columns(subject=demo.messages["topic"])
    subjects = finer.group_by("theme").agg(pl.col("subject").mode().min())["subject"]
    assert sorted(subjects) == [0, 1, 2, 3, 4, 5]


def test_every_table_agrees_with_a_move_and_apply_keeps_it(paired, posts):
    assert paired.themes.select("theme", "topics").rows() == [(5, [0, 2]), (6, [1])]
    for name in ("messages.csv", "topics.csv"):
        pairs = pl.read_csv(paired.path / name).select("topic", "theme").unique()
        assert dict(pairs.rows()) == {0: 5, 1: 6, 2: 5}
    sizes = paired.messages["theme"].value_counts().sort("theme").rows()
    assert paired.themes.select("theme", "messages").rows() == sizes
    assert_frame_equal(paired.apply(posts).themes, paired.themes)


def test_by_theme_sums_the_topics(paired):
    view, by_topic = paired.by_theme(), paired.shares("label").sort("group", "topic")
    summed = by_topic["share"].to_numpy().reshape(3, 3) @ [[1, 0], [0, 1], [1, 0]]
    np.testing.assert_allclose(view.shares("label").sort("group", "topic")["share"], summed.ravel())
    table = paired.probabilities()
    np.testing.assert_allclose(view.probabilities()[:, 0], table[:, 0] + table[:, 2], atol=1e-5)
    assert view.transitions().height == 4
    paired.rename_theme(5, "Both")
    assert view.shares()["name"][0] == "Both"


def test_an_export_by_theme_says_so(paired, tmp_path, cli):
    assert cli("export", paired.path, "--level", "theme", "-o", tmp_path / "out").code == 0
    assert pl.read_csv(tmp_path / "out/shares.csv")["theme"].to_list() == [5, 6]
    assert "parent_theme" in pl.read_csv(tmp_path / "out/transitions.csv").columns
    assert pl.read_csv(tmp_path / "out/themes.csv").height == 2
    assert "Themes by size" in (tmp_path / "out/shares.svg").read_text()
    assert "We moved 3 topics" in (tmp_path / "out/methods.txt").read_text()


def test_names_moves_and_regroupings_are_undone(paired, cli):
    before = files_of(paired.path)
    assert paired.rename(1, "Alone").themes["name"][1] == "Alone"
    listed = json.loads(cli("rename", paired.path, 5, "Both", "--theme", "--json").out)
    assert [theme["name"] for theme in listed] == ["Both", "Alone"]
    assert "Both" in (paired.path / "report.html").read_text()
    assert cli("move", paired.path, 2, "new").code == 0
    assert paired.themes["topics"].to_list() == [[0], [1], [2]]
    assert cli("themes", paired.path, "-n", 1).code == 0
    assert paired.themes["topics"].to_list() == [[0, 1, 2]]
    assert paired.themes["name"][0] not in ("Both", "Alone")
    assert files_of(paired.undo().undo().undo().undo().path) == before


def test_a_merged_topic_stays_in_the_theme_of_its_lowest_id(paired):
    assert paired.merge(1, 0).themes.select("theme", "topics").rows() == [(5, [0, 2])]
    for edit in (lambda: paired.move(0, 6), lambda: paired.rename_theme(6, "Gone")):
        with pytest.raises(SettingError, match="no theme 6"):
            edit()


def test_a_format_1_run_has_a_theme_for_each_topic_until_it_is_regrouped(tmp_path):
    stored = Path(__file__).parents[1] / "store/format_1"
    folder = shutil.copytree(next(stored.rglob("manifest.json")).parent, tmp_path / "old")
    messages = pl.read_parquet(folder / "messages.parquet").with_columns(theme=pl.lit("mine"))
    messages.write_parquet(folder / "messages.parquet")
    run = threadtopics.load(folder)
    assert run.messages["theme"].equals(run.messages["topic"])
    assert run.themes["name"].equals(run.topics["name"])
    assert run.regroup(2).themes.height == run.messages["theme"].drop_nulls().n_unique() == 2
    assert set(run.messages["input_theme"]) == {"mine"}
