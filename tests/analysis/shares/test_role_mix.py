import shutil
from dataclasses import replace
from pathlib import Path

import polars as pl
import pytest

import threadtopics
from threadtopics import SettingError
from threadtopics.discourse.roles.classifier import ROLES, load_classifier
from threadtopics.report.export.methods import methods_text

DEMO = Path(threadtopics.__file__).parent / "demo_data" / "made-up-forum.csv"
GERMAN = pl.DataFrame(
    {
        "id": ["g1", "g2"],
        "parent_id": [None, "g1"],
        "text": [
            "Warum ist mein sourdough nicht aufgegangen, und was soll ich jetzt mit dem Teig tun?",
            "Nein, das ist nicht richtig, denn der Teig war einfach noch nicht warm genug.",
        ],
    }
)


@pytest.fixture(scope="module")
def posts():
    english = pl.read_csv(DEMO).select("id", "parent_id", "text")
    return pl.concat([english, GERMAN]).with_columns(role=pl.lit("member"))


@pytest.fixture(scope="module")
def run(posts):
    return threadtopics.fit(posts, 6)


def test_only_english_messages_have_a_role_and_the_inputs_own_column_is_kept(run):
    assert run.messages["role"].is_null().equals(run.messages["language"] != "en")
    assert run.messages["role"].null_count() == GERMAN.height
    assert set(run.messages["role"].drop_nulls()) == set(ROLES)
    assert set(run.messages["input_role"]) == {"member"}


def test_the_mix_counts_each_topics_messages_that_have_a_role(run):
    mix = run.role_mix()
    counts = run.messages.drop_nulls(["topic", "role"]).group_by("topic", "role").len()
    expected = counts.with_columns(share=pl.col("len") / pl.col("len").sum().over("topic"))
    both = mix.join(expected, on=["topic", "role"], how="left").fill_null(0)
    assert mix.height == 6 * len(ROLES)
    assert both["messages"].to_list() == both["len"].to_list()
    assert both["share"].to_list() == pytest.approx(both["share_right"].to_list())
    assert both.select(pl.col("share").is_between("low", "high").all()).item()


def test_a_role_that_a_topic_never_shows_is_rare_by_its_number_of_messages(run):
    mix = run.role_mix().with_columns(of=pl.sum("messages").over("topic")).filter(messages=0)
    assert mix.height
    # Independent messages would give about 3.7.
    assert (mix["high"] * mix["of"]).is_between(3, 7).all()


def test_apply_uses_the_runs_weights_and_not_those_of_the_release(run, posts, monkeypatch):
    shipped = load_classifier()
    other = replace(shipped, context=shipped.context[:, ::-1])
    monkeypatch.setattr("threadtopics.workflows.fit.load_classifier", lambda: other)
    fitted = threadtopics.fit(posts, 6)
    monkeypatch.undo()
    assert not fitted.messages["role"].equals(run.messages["role"])
    assert fitted.apply(posts.reverse()).messages["role"].reverse().equals(fitted.messages["role"])


def test_the_page_and_the_methods_give_the_measured_reliability(run):
    kappa = f"kappa of {load_classifier().reliability['en']['kappa']:.2f}"
    page = (run.path / "report.html").read_text("utf-8")
    section = page[page.index('<section id="roles">') :].partition("</section>")[0]
    assert kappa in section
    assert kappa in methods_text(run.stored.manifest)
    assert "Left out: 2 messages" in section
    for share in run.role_mix()["share"]:
        assert f'<rect width="{share:.1%}"' in section


def test_a_run_in_an_unchecked_language_says_why_it_has_no_roles(run):
    applied = run.apply(GERMAN)
    with pytest.raises(SettingError, match="only in English"):
        applied.role_mix()
    assert "only in English" in (applied.path / "report.html").read_text("utf-8")
    assert "role" not in methods_text(applied.stored.manifest)


def test_a_run_in_format_1_has_no_roles_and_gives_none(posts, tmp_path):
    stored = Path(__file__).parents[2] / "store" / "format_1"
    old = threadtopics.load(shutil.copytree(stored, tmp_path / "old"))
    for each in (old, old.apply(posts)):
        assert each.messages["role"].is_null().all()
        with pytest.raises(SettingError, match="fit again"):
            each.role_mix()
