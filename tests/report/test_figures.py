import subprocess
import sys
from xml.etree import ElementTree

import matplotlib
import numpy as np
import polars as pl
import pytest

from tests.demo_forum import fit_forum
from threadtopics.report.figures import groups_figure, shares_figure, time_figure

NAMES = ["$5 or $10 \\oops", "电影 / 导演", "السياسة والحرب", "<b>&amp;\x07", "_hidden"]


@pytest.fixture(scope="module")
def run():
    return fit_forum().edit(names=dict(enumerate(NAMES)))


def texts(figure):
    nodes = ElementTree.fromstring(figure._repr_svg_()).findall(".//{*}text")
    return "\n".join(node.text for node in nodes)


@pytest.mark.filterwarnings("error")
def test_names_stay_text_in_every_figure(run):
    figures = run.figures("community")
    del figures["staying"]
    assert len(figures) == 5
    for figure in figures.values():
        drawn = texts(figure)
        assert [name for name in NAMES if name.strip("\x07") not in drawn] == []


def test_the_marks_are_the_tables_numbers(run):
    table = run.shares()
    axes = shares_figure(table).axes[0]
    assert [bar.get_width() for bar in axes.patches] == table["share"].to_list()
    ends = np.array(axes.collections[0].get_segments())[:, :, 0]
    assert np.array_equal(ends, table.select("low", "high").to_numpy())

    table = run.shares_over_time()
    line = time_figure(table).axes[2].lines[0]
    assert line.get_ydata().tolist() == table.filter(topic=2)["share"].to_list()


def test_the_users_settings_neither_change_the_svg_nor_are_changed(run):
    plain = shares_figure(run.shares())._repr_svg_()
    with matplotlib.rc_context({"font.size": 30, "axes.facecolor": "red", "svg.fonttype": "path"}):
        assert shares_figure(run.shares())._repr_svg_() == plain
        assert matplotlib.rcParams["font.size"] == 30


def test_a_figure_can_be_restyled_and_saved_in_other_formats(run, tmp_path):
    figure = shares_figure(run.shares().filter(topic=5))
    figure.suptitle("My title")
    assert "My title" in texts(figure)
    figure.savefig(tmp_path / "figure.pdf")
    assert (tmp_path / "figure.pdf").read_bytes().startswith(b"%PDF")


def test_many_topics_and_groups_still_fit_a_page():
    topics = pl.DataFrame({"topic": range(200), "name": "a long name " * 9, "messages": range(200)})
    topics = topics.with_columns(share=0.005, low=0.001, high=0.01)
    groups = pl.DataFrame({"group": [f"group {number} " * 5 for number in range(32)]})
    for figure, note in [
        (shares_figure(topics), "40 largest of 200 topics"),
        (groups_figure(groups.join(topics, how="cross")), "15 largest of 32 groups"),
    ]:
        assert note in texts(figure)
        assert figure.get_figheight() < 10


def test_pyplot_is_not_imported():
    code = "import sys, threadtopics.report.figures; sys.exit('matplotlib.pyplot' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 0
