import json

import polars as pl
import pytest

import threadtopics
from tests.forum import forum
from threadtopics.errors import InputError, SettingError


def labelled(leader="leader", follower="follower"):
    """Unlike in the shipped detector, an exclamation leads. A third of the rows have no label."""
    row = pl.int_range(pl.len())
    leads = row % 5 < 2
    return forum().with_columns(
        text=pl.col("text") + pl.when(leads).then(pl.lit("!")).otherwise(pl.lit("?")),
        Role=pl.when(row % 3 > 0).then(
            pl.when(leads).then(pl.lit(leader)).otherwise(pl.lit(follower))
        ),
    )


def test_fit_and_apply_use_the_trained_detector(cli, tmp_path):
    posts, detector = tmp_path / "posts.csv", tmp_path / "own.json"
    labelled().write_csv(posts)
    printed = json.loads(
        cli("train-leaders", posts, "-o", detector, "--labels", "role", "--json").out
    )
    assert (printed["leaders"], printed["followers"], printed["unlabelled_replies"]) == (48, 72, 30)
    assert printed["held_out"]["auc"] > 0.99 > 0.5 > printed["shipped"]["auc"]

    run = threadtopics.fit(posts, 3, leaders=detector)
    detector.unlink()
    replies = run.messages.drop_nulls("parent_id")
    assert ((replies["leader_probability"] > 0.5) == replies["text"].str.ends_with("!")).all()
    assert (
        run.apply(posts).messages["leader_probability"].equals(run.messages["leader_probability"])
    )


@pytest.mark.parametrize("spelling", [(" LEADER", "Follower "), (1, 0), (1.0, 0.0), (True, False)])
def test_spelling_and_row_order_do_not_matter(tmp_path, spelling):
    labelled("Yes", "no").rename({"Role": "leader"}).write_csv(tmp_path / "posts.csv")
    threadtopics.train_leaders(tmp_path / "posts.csv", tmp_path / "a.json")
    threadtopics.train_leaders(labelled(*spelling).reverse(), tmp_path / "b.json", labels="Role")
    assert (tmp_path / "a.json").read_text() == (tmp_path / "b.json").read_text()


def test_labels_in_one_thread_train_but_give_no_held_out_score(cli, tmp_path):
    labelled().head(6).write_csv(tmp_path / "posts.csv")
    done = cli(
        "train-leaders", tmp_path / "posts.csv", "-o", tmp_path / "d.json", "--labels", "Role"
    )
    assert "Learned from 2 leaders and 2 followers in 1 thread." in done.out
    assert "none could be held out" in done.out


@pytest.mark.parametrize(
    ("posts", "labels", "error", "message"),
    [
        (labelled("maybe"), "Role", InputError, "'maybe' at id t0-1, .* and 43 more"),
        (labelled("no"), "Role", InputError, "0 replies as leaders and 120 as followers"),
        (labelled(), "leads", SettingError, "no column 'leads'.*Role"),
    ],
)
def test_unusable_labels_are_explained(tmp_path, posts, labels, error, message):
    with pytest.raises(error, match=message):
        threadtopics.train_leaders(posts, tmp_path / "own.json", labels=labels)
    assert not (tmp_path / "own.json").exists()


def test_another_file_is_never_replaced(tmp_path):
    (tmp_path / "notes.json").write_text("[1]")
    with pytest.raises(SettingError, match="is not a detector"):
        threadtopics.train_leaders(labelled(), tmp_path / "notes.json", labels="Role")
    assert (tmp_path / "notes.json").read_text() == "[1]"
