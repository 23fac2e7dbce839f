import json
import shutil
from pathlib import Path

import numpy as np
import polars as pl
import pytest
from polars.testing import assert_frame_equal

import threadtopics
from threadtopics.cli import main
from threadtopics.errors import InputError, RunError
from threadtopics.pipeline import labelling
from threadtopics.pipeline.updating import settled

SUBJECTS = {
    "bread": "dough flour yeast oven crust loaf knead starter rye crumb",
    "bikes": "chain pedal tyre saddle brake gear spoke helmet wheel frame",
    "birds": "heron marsh feather nest flock beak wren finch owl swan",
    "stars": "comet orbit nebula telescope galaxy planet lunar eclipse meteor quasar",
    "music": "violin chord tempo cello choir melody piano sonata rhythm flute",
}
FORMAT_1 = Path(__file__).parents[1] / "store" / "format_1"


def threads(*subjects, prefix="", n_threads=12):
    random, rows = np.random.default_rng(list(prefix.encode())), []
    for subject in subjects:
        for thread in range(n_threads):
            root = f"{prefix}{subject}{thread}"
            for place in range(3):
                text = " ".join(random.choice(SUBJECTS[subject].split(), 6))
                id, parent = (f"{root}-{place}", root) if place else (root, None)
                rows.append((id, parent, text, subject, f"user{place}"))
    return pl.DataFrame(rows, ["id", "parent_id", "text", "subject", "author"], orient="row")


def rows(*messages):
    return pl.DataFrame(
        messages, dict.fromkeys(["id", "parent_id", "text"], pl.String), orient="row"
    )


def files(run):
    return {path: path.read_bytes() for path in run.path.rglob("*") if path.is_file()}


def assert_accounted(run):
    ledger = run.ledger
    assert ledger["rows_read"] == ledger["messages"] + sum(ledger["dropped"].values())
    assert sum(ledger["basis"].values()) == run.messages["id"].n_unique() == ledger["messages"]


FIRST = threads("bread", "bikes", "birds")
LATER = pl.concat([threads("stars"), threads("bread", prefix="more-", n_threads=4)])


@pytest.fixture(scope="module")
def run():
    run = threadtopics.fit(FIRST, 3)
    run.split(2, 2).rename(0, "Mine").merge(3, 4)
    run.add_codes(run.messages.head(20).select("id", code="topic"), coder="A")
    return run


@pytest.fixture(scope="module")
def updated(run):
    before = files(run)
    updated = run.update(pl.concat([LATER, FIRST.head(9)]))
    assert files(run) == before
    return updated


def test_old_messages_stay_first_with_their_labels_and_names(run, updated):
    assert_frame_equal(updated.messages.head(FIRST.height), run.messages)
    assert (
        updated.topics["topic", "name", "theme"]
        .head(3)
        .equals(run.topics["topic", "name", "theme"])
    )
    assert updated.ledger["dropped"] == {"already_in_run": 9}
    assert updated.stored.edits == run.stored.edits
    assert_accounted(updated)


def test_a_new_subject_gets_new_topics_and_words(run, updated):
    new = updated.topics.filter("new")
    assert new["topic"].min() == 5
    assert new["messages"].is_sorted(descending=True)
    assert not set(new["theme"]) & set(run.themes["theme"])
    assert {word for words in new["words"] for word in " ".join(words[:3]).split()} <= {
        *SUBJECTS["stars"].split()
    }
    messages = updated.messages
    assert messages["topic"].is_in(new["topic"].implode()).equals(messages["subject"] == "stars")
    assert "marked as new" in (updated.path / "report.html").read_text("utf-8")
    grown = updated.changes().filter(~pl.col("new"))
    assert grown["messages_before", "messages"].rows() == [(36, 48)]


def test_a_run_offers_no_corrected_shares_or_sample_that_an_update_has_outdated():
    run = threadtopics.fit(FIRST.drop("subject"), 3)
    run.add_codes(run.messages.sample(40, seed=0).select("id", code="topic"), random=True)
    offer = ">corrected shares</a>"
    assert offer in (run.path / "report.html").read_text("utf-8")
    later = run.draw_sample(10).update(LATER.drop("subject"))
    assert (run.to_code("A").total, later.to_code("A").total) == (10, 0)
    assert later.draw_sample(12).to_code("A").total == 12
    assert offer not in (later.path / "report.html").read_text("utf-8")


def test_a_few_threads_on_a_new_subject_are_not_a_topic_each(run):
    random, common = np.random.default_rng(0), SUBJECTS["stars"].split()
    added = [
        (f"{own}{place}", f"{own}0" if place else None, " ".join(random.choice(words, 25)))
        for own in ("mars", "venus", "pluto", "vega", "lyra", "orion")
        for words in [common + [own + end for end in ("ite", "oid", "ian", "ium")] * 4]
        for place in range(6)
    ]
    new = run.update(rows(*added)).topics.filter("new")
    assert new["messages"].sum() == 36
    assert new["threads"].min() >= 3


def test_it_labels_as_applying_it_would(updated):
    applied = updated.apply(pl.concat([FIRST, LATER]))
    assert_frame_equal(applied.messages, updated.messages)
    assert_frame_equal(
        *(each.stored.scan_structure().drop("copies") for each in (applied, updated))
    )
    assert updated.apply(threads("music")).ledger["basis"]["unlike"] == 36


@pytest.mark.parametrize("same_releases", [True, False])
def test_only_threads_that_changed_or_that_new_topics_take_are_labelled_again(
    same_releases, monkeypatch
):
    early = threads("stars", prefix="early-", n_threads=1)
    run = threadtopics.fit(pl.concat([FIRST, early]), 3)
    later = pl.concat([threads("stars"), rows(("late", "bikes3", "dough flour"))], how="diagonal")
    labelled, label_batch = [], labelling._label_batch

    def counted(batch, job):
        labelled.append(batch.n_messages)
        return label_batch(batch, job)

    monkeypatch.setattr(labelling, "_label_batch", counted)
    if not same_releases:
        monkeypatch.setattr(settled, "versions", dict)
    updated = run.update(later)
    assert sum(labelled) == early.height + later.height + (3 if same_releases else FIRST.height)
    assert "unlike" not in run.ledger["basis"]
    assert updated.messages.filter(id="early-stars0")["topic"].item() >= 3
    applied = updated.apply(pl.concat([FIRST, early, later], how="diagonal"))
    assert_frame_equal(applied.messages, updated.messages, check_exact=True)


def test_an_update_with_nothing_new_changes_nothing(updated):
    again = updated.update(LATER.reverse())
    assert_frame_equal(again.messages, updated.messages)
    assert_frame_equal(again.topics, updated.topics)
    assert again.stored.model_id == updated.stored.model_id
    assert again.changes().is_empty()


def test_updates_chain_and_can_be_edited_and_exported(updated, tmp_path):
    twice = updated.update(threads("music"))
    assert_frame_equal(twice.messages.head(updated.messages.height), updated.messages)
    new = twice.topics.filter("new")
    assert new["messages"].sum() == 36
    twice.merge(0, new["topic"][0])
    assert not twice.topics["new"][0]
    twice.undo().undo()
    assert {3, 4} <= set(twice.topics["topic"])
    np.testing.assert_allclose(
        twice.probabilities().max(axis=1), twice.messages["probability"], 1e-5
    )
    twice.export(tmp_path / "export")
    assert "more in 2 updates" in next((tmp_path / "export").glob("methods.*")).read_text("utf-8")
    with pytest.raises(InputError, match="written by update"):
        threadtopics.replay(twice.path)


def test_late_replies_and_late_parents_join_their_threads(run):
    first = run.update(rows(("late", "bikes3-1", "Thanks!"), ("early", "absent", "chain pedal")))
    second = first.update(rows(("absent", "birds2", "heron marsh")))
    by_id = {row["id"]: row for row in second.messages.to_dicts()}
    assert (by_id["late"]["thread_id"], by_id["late"]["topic"]) == (
        "bikes3",
        by_id["bikes3"]["topic"],
    )
    assert by_id["early"]["thread_id"] == "birds2"
    counts = [
        [each.ledger[n] for n in ("threads", "replies_linked", "missing_parents")]
        for each in (first, second)
    ]
    assert counts == [[37, 73, 1], [36, 75, 0]]
    assert not first.ledger["warnings"]


def test_a_thread_that_loses_a_message_to_a_late_parent_is_labelled_without_it():
    both = rows(("stays", None, "dough chain"), ("leaves", "absent", "pedal tyre saddle brake"))
    first = pl.concat([FIRST, both.with_columns(thread_id=pl.lit("both"))], how="diagonal")
    later = rows(("absent", "birds0", "heron marsh"))
    updated = threadtopics.fit(first, 3).update(later)
    assert updated.messages["thread_id"].tail(3).to_list() == ["both", "birds0", "birds0"]
    applied = updated.apply(pl.concat([first, later], how="diagonal"))
    assert_frame_equal(updated.messages, applied.messages, check_exact=True)


def test_a_message_of_a_new_topic_has_no_earlier_topic_even_by_its_own_words(run):
    """The themes of the new topics are found from these messages, with only the new ids."""
    later = pl.concat([threads("stars"), rows(("odd", "stars0", "dough flour"))], how="diagonal")
    updated = run.update(later)
    new = updated.topics.filter("new")["topic"].implode()
    of_new = updated.stored.scan_structure().filter(pl.col("topic").is_in(new)).collect()
    assert of_new["own_topic"].is_in(new).sum() == of_new.height == later.height


def test_edits_and_deletions_count_once_and_a_missing_text_is_filled_in(run):
    first = run.update(rows(("gone", "bread1", "[removed]")))
    edit, deletion = (
        (FIRST["id"][0], None, FIRST["text"][0] + " edit"),
        ("bread1", None, "[deleted]"),
    )
    second = first.update(rows(edit, deletion, ("gone", "bread1", "rye crumb")))
    assert second.messages["text"].to_list() == [*FIRST["text"], "rye crumb"]
    assert second.messages["basis"][-1] == "words"
    assert len(second.ledger["warnings"]) == 2
    assert_accounted(second)


def test_ids_that_name_other_messages_are_refused(run):
    with pytest.raises(InputError, match="gives ids of the run to other messages"):
        run.update(threads("stars").with_columns(FIRST.head(36)["id", "parent_id"]))
    with pytest.raises(RunError, match="is the run being updated"):
        run.update(LATER, run.path)


def test_messages_without_ids_are_known_by_their_text():
    texts = FIRST["text"].to_list()
    later = threadtopics.fit(texts, 3).update(["rye crumb", texts[5], texts[5], texts[0]])
    assert later.messages["id", "text"].tail(2).rows() == [("109", "rye crumb"), ("110", texts[5])]
    assert later.ledger["dropped"] == {"already_in_run": 2}


def test_the_runs_columns_and_filters_apply():
    first, later = (each.rename({"text": "said"}) for each in (FIRST, LATER.tail(12)))
    run = threadtopics.fit(first, 3, text="said", exclude_authors=["user1"])
    updated = run.update(pl.concat([first, later]))
    assert set(updated.messages["author"]) == {"user0", "user2"}
    assert updated.messages.height == 80
    assert not run.update(later.filter(author="user0")).ledger["warnings"]
    assert_accounted(updated)


def test_vectors_from_a_column_stay():
    def with_vectors(table):
        axis = table["subject"].replace_strict(list(SUBJECTS), range(5)).to_numpy()
        return table.with_columns(vector=np.eye(5)[axis] + 0.2)

    run = threadtopics.fit(with_vectors(FIRST), 3, vector_column="vector")
    late = FIRST.head(1).with_columns(id=pl.lit("late"), parent_id="id")
    updated = run.update(with_vectors(pl.concat([LATER, late])))
    assert not updated.ledger["warnings"]
    applied = updated.apply(with_vectors(pl.concat([FIRST, LATER, late])))
    assert_frame_equal(applied.messages, updated.messages)


def test_a_run_of_format_1_is_updated_from_the_command_line(tmp_path, capsys):
    folder = shutil.copytree(FORMAT_1, tmp_path / "run")
    threads("stars").write_csv(tmp_path / "new.csv")
    with pytest.raises(SystemExit) as exit:
        main(
            [
                "update",
                str(folder),
                str(tmp_path / "new.csv"),
                "-o",
                str(tmp_path / "out"),
                "--json",
            ]
        )
    assert not exit.value.code
    shown = json.loads(capsys.readouterr().out)
    assert shown["messages_added"] == sum(topic["messages"] for topic in shown["new_topics"]) == 36
    old, new = threadtopics.load(folder).messages, threadtopics.load(tmp_path / "out").messages
    assert new["topic"].head(old.height).equals(old["topic"])
