"""The anonymous export, on the demo's forum with secrets planted in it."""

import re
import zipfile

import msgspec
import polars as pl
import pytest
from polars.testing import assert_frame_equal

import threadtopics
from tests.demo_forum import fit_forum, forum, topic_with
from threadtopics import SettingError
from threadtopics.analysis.top_words import top_word_ids
from threadtopics.report.export.deposit import Deposit
from threadtopics.report.export.tables import Views, make_tables
from threadtopics.store.files.layout import NAMES
from threadtopics.store.stored_run import StoredRun

ROW = pl.int_range(pl.len())
# Frequent enough to be among the topics' words.
PLANTED = ["oneauthor", "onethread", "zebedee", "quillon", "blorp snarf"]
IN_SETTINGS = ["secretfile", "secretstop", "secretseed", "secretname", "secretplace", "banned_user"]


def deposit_of(run, by=None, period=None, weight="message"):
    return Deposit(run, Views.of(run, by, period, weight))


def planted_forum():
    """Words of one author or thread, names of people, and a phrase that only one author uses."""
    is_bread = pl.col("text").str.contains("dough|flour|loaf")
    text = pl.col("text")
    for where, words in [
        (is_bread & (ROW % 2 == 0), " oneauthor oneauthor. blorp snarf. blorp snarf."),
        (is_bread & (ROW % 2 == 1), " snarf. blorp."),
        (ROW < 5, " onethread" * 12),
        (pl.col("text").str.contains("bike"), " Zebedee's right. Thanks, Quillon."),
    ]:
        text = text + pl.when(where).then(pl.lit(words)).otherwise(pl.lit(""))
    author = pl.when(is_bread & (ROW % 2 == 0)).then(pl.lit("prolific_one")).otherwise("author")
    frame = forum().with_columns(
        text=text,
        author=author.replace({"tiny_anvil": "Zebedee", "damp_wizard": "Mara Quillon"}),
        community=pl.when(ROW < 5).then(pl.lit("secretplace")).otherwise("community"),
        email=pl.col("author") + "@example.org",
        room=pl.when(ROW % 2 == 0).then(pl.lit("dm-zebedee")).otherwise(pl.lit("lobby")),
    )
    # The repeated row and the loop put ids in the ledger.
    loop = frame.tail(1).with_columns(id=pl.lit("m999"), parent_id=pl.lit("m999"))
    return pl.concat([frame, frame.tail(1), loop])


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    path = tmp_path_factory.mktemp("input") / "secretfile.csv"
    planted_forum().write_csv(path)
    run = threadtopics.fit(
        path,
        6,
        stop_words=["secretstop"],
        seed_words={"secretname": ["secretseed", "dog"]},
        exclude_authors=["banned_user"],
        keep_boilerplate=True,
    )
    names = {"bike": "Ask @zebedee", "compost": "The compost & the beans"}
    return run.edit(names={topic_with(run, word): name for word, name in names.items()})


@pytest.fixture(scope="module")
def folder(run, tmp_path_factory):
    return run.export(tmp_path_factory.mktemp("deposit"), anonymous=True, by="community").path


def everything_in(folder):
    book = zipfile.ZipFile(folder / "results.xlsx")
    parts = [file.read_bytes() for file in folder.iterdir() if file.suffix != ".xlsx"]
    return b"\n".join([*parts, *map(book.read, book.namelist())]).decode().lower()


def test_no_secret_is_deposited(run, folder):
    shown = " ".join(run.topics["words"].explode())
    assert sum(word in shown for word in PLANTED) >= 3
    deposited, messages = everything_in(folder), run.messages
    long_texts = messages.filter(pl.col("text").str.len_chars() > 25)["text"]
    secrets = [*PLANTED, *IN_SETTINGS, *messages["author"].unique(), *long_texts, "example.org"]
    assert [secret for secret in secrets if secret.lower() in deposited] == []
    assert not re.search(r"[>,\"]m\d{3}[<,\"]", deposited)
    assert str(folder.parent).lower() not in deposited
    assert set(re.findall(r"202\d-\d\d-\d\d(t\d\d:\d\d)", deposited)) == {"t00:00"}


def test_every_word_has_five_authors_and_five_threads(run, folder):
    words = pl.read_csv(folder / "topics.csv")["words"].str.split(", ").explode()
    assert len(words) > 40
    assert "heat pump" in words
    ids = StoredRun(run.path).vocabulary.ids
    for word in words:
        forms = "|".join([word, *(form for form in ids if ids[form] == ids.get(word))])
        uses = run.messages.filter(pl.col("text").str.contains(rf"(?i)\b(?:{forms})\b"))
        assert min(uses["author"].n_unique(), uses["thread_id"].n_unique()) >= 5, word


@pytest.mark.parametrize(("threads", "authors"), [(5, 5), (4, 9), (9, 4), (5, 0), (4, 0)])
def test_a_word_needs_five_of_both(run, threads, authors):
    frame = pl.DataFrame({"id": range(45), "text": "sourdough"}).with_columns(
        parent_id=pl.when(threads <= ROW).then(ROW % threads),
        author=pl.when(authors * 5 > ROW).then(pl.format("p{}", ROW // 5)),
    )
    words = deposit_of(run.apply(frame).stored).run.topics["words"]
    is_enough = threads >= 5 and authors != 4
    assert words.list.join("").str.join("").item() == ("sourdough" if is_enough else "")


def test_dropped_words_are_not_replaced_by_other_topics_words():
    run = fit_forum().stored
    lists = deposit_of(run).run.topics["words"]
    for words, ids in zip(
        lists, top_word_ids(run.topic_word, run.vocabulary.counts, 45), strict=True
    ):
        assert set(" ".join(words).split()) <= {run.vocabulary.words[word] for word in ids}


def test_a_chosen_name_stays_only_if_its_words_are_common(folder):
    assert "The compost & the beans" in pl.read_csv(folder / "topics.csv")["name"]
    assert "2 topic names" in (folder / "export.json").read_text()


def recomputed(rows, unit, group):
    """The shares, from deposited rows alone."""
    rows = rows.with_row_index("message").drop_nulls([unit, "topic"])
    rows = rows.with_columns(group=group).with_columns(weight=1 / pl.len().over("group", unit))
    sums = rows.group_by("group", "topic").agg(pl.sum("weight"))
    return sums.select("group", "topic", share=pl.col("weight") / pl.sum("weight").over("group"))


@pytest.mark.parametrize("weight", ["message", "thread", "author"])
def test_the_deposited_rows_give_the_runs_shares(run, weight):
    rows = {
        name: each.collect()
        for name, each in deposit_of(run.stored, "community", None, weight).rows().items()
    }
    assert ("author" in rows["messages"].columns) == (weight == "author")
    for table, group, expected in [
        ("messages", pl.lit("all"), run.shares(weight=weight).with_columns(group=pl.lit("all"))),
        ("messages", pl.col("period"), run.shares_over_time(weight=weight)),
        ("message_groups", pl.col("group"), run.shares("community", weight=weight)),
    ]:
        expected = expected.filter(pl.col("messages") > 0).select(
            pl.col("group").replace("secretplace", "(other)"), "topic", "share"
        )
        found = recomputed(rows[table], weight, group.cast(pl.String))
        assert_frame_equal(found, expected, check_row_order=False, check_dtypes=False)


def test_the_files_give_the_runs_shares_and_intervals(run, folder):
    numbers = ["topic", "messages", "share", "low", "high"]
    deposited = pl.read_csv(folder / "shares.csv").select(numbers)
    assert_frame_equal(deposited, run.shares().select(numbers), check_dtypes=False)
    counted = recomputed(pl.read_csv(folder / "messages.csv"), "message", pl.lit("all"))
    assert counted.sort("topic")["share"].to_list() == pytest.approx(deposited["share"].to_list())


def test_numbers_and_order_say_nothing_of_the_ids_or_the_input_order(run):
    renamed = forum().with_columns(pl.col("id", "parent_id").str.reverse()).reverse()
    first, second = (
        deposit_of(run.apply(frame).stored).rows()["messages"].collect()
        for frame in (forum(), renamed)
    )
    assert_frame_equal(first, second)


def test_a_deposit_is_the_same_however_few_rows_are_taken_at_once(run, tmp_path, monkeypatch):
    choices = {"anonymous": True, "by": "community", "weight": "author"}
    whole = run.export(tmp_path / "whole", **choices)
    monkeypatch.setattr("threadtopics.report.export.safe_groups._ROWS_AT_ONCE", 37)
    monkeypatch.setattr("threadtopics.report.export.word_use._MESSAGES_AT_ONCE", 501)
    monkeypatch.setattr("threadtopics.store.files.spreadsheet._ROWS_AT_ONCE", 101)
    in_parts = run.export(tmp_path / "parts", **choices)
    assert in_parts.withheld == whole.withheld
    assert "message_groups.csv" in whole.files
    for name in whole.files:
        assert (in_parts.path / name).read_bytes() == (whole.path / name).read_bytes(), name


@pytest.mark.parametrize("by", ["Author", "username", "email", "thread_id", "parent_id"])
def test_a_column_of_people_or_ids_is_refused(run, by, tmp_path):
    with pytest.raises(SettingError, match="could identify people"):
        run.export(tmp_path, anonymous=True, by=by)


def test_a_group_named_after_a_person_is_numbered(run):
    names = deposit_of(run.stored, "room").views.groups.names
    assert {name.rstrip("12") for name in names} == {"lobby", "group ", "(missing)", "(other)"}


def test_hours_are_never_deposited(run):
    one_day = run.apply(forum().with_columns(created_at=pl.datetime(2024, 5, 1, ROW % 5)))
    assert one_day.shares_over_time()["period"][0] == "hour"
    assert deposit_of(one_day.stored).views.periods.period == "day"
    with pytest.raises(SettingError, match="Hours could identify"):
        deposit_of(one_day.stored, None, "hour")


def deposited_words(run):
    return set(deposit_of(run.stored).run.topics["words"].explode())


def test_given_tokens_hold_no_handle_address_or_id():
    secrets = ["@tiny_anvil", "Damp_Wizard", "@stranger", "u/stranger", "bob@example.org"]
    secrets += ["https://example.org/1", "example.com", "M001", "07700900123"]
    planted = pl.when(pl.col("text").str.contains("bike")).then(pl.lit(secrets * 2)).otherwise([])
    words = pl.col("text").str.to_lowercase().str.extract_all("[a-z]{4,}")
    run = fit_forum(forum().with_columns(tokens=words.list.concat(planted)))
    assert set(run.topics["words"].explode()) >= set(secrets)
    deposited = deposited_words(run)
    assert "sourdough" in deposited
    assert not deposited & set(secrets)


def test_a_whole_name_goes_though_its_parts_are_common():
    others = [name for n in "abcde" for name in (f"Jonas {n}x", f"{n}y Smithe")]
    authors = pl.Series(["Jonas Smithe", *others] * 50).head(forum().height)
    text = pl.col("text").str.replace("dough", "dough. Jonas Smithe. Jonas Smithe.")
    run = fit_forum(forum().with_columns(author=authors, text=text))
    run.rename(topic_with(run, "jonas smithe"), "The dough of Jonas Smithe")
    assert "jonas smithe" not in deposited_words(run)
    assert "The dough of Jonas Smithe" in [each.text for each in deposit_of(run.stored).withheld]


@pytest.mark.parametrize(
    ("name", "settings"),
    [
        ("list.mbox", {}),
        ("slack", {}),
        ("discord.json", {}),
        ("accented_name.csv", {}),
        ("commenter_column.csv", {}),
        ("excluded_author.csv", {"exclude_authors": ["Quillon"]}),
    ],
)
def test_people_of_the_shared_cases_are_not_deposited(shared, name, settings):
    run = threadtopics.fit(shared / "cases/safety" / name, 2, keep_boilerplate=True, **settings)
    people = re.compile("marbeth|quillon|jose|nunez|zoe")
    assert people.search(" ".join(run.topics["words"].explode()))
    deposited = " ".join(deposited_words(run))
    assert "sourdough" in deposited
    assert not people.search(deposited)


def test_what_is_withheld_is_listed_outside_and_can_be_allowed(run, tmp_path):
    exported = run.export(tmp_path / "a.xlsx", anonymous=True)
    withheld = {each.text: each for each in exported.withheld}
    assert "'author'" in withheld["quillon"].reason
    assert withheld["Ask @zebedee"].kind == "topic name"
    assert "author" in exported.checks[0]
    stored = run.stored
    allowing = Deposit(stored, Views.of(stored, None, None, "message"), ["Quillon, oneauthor"])
    words = set(allowing.run.topics["words"].explode())
    assert {"quillon", "oneauthor"} <= words
    assert "zebedee" not in " ".join(words)
    with pytest.raises(SettingError, match="together with"):
        run.export(tmp_path / "b", allow="quillon")


def test_an_applied_run_knows_the_names_of_the_input_it_was_fitted_on(run):
    elsewhere = planted_forum().with_columns(author=pl.format("w{}", ROW % 9)).drop("email", "room")
    applied = run.apply(elsewhere)
    assert "quillon" in applied.topics["words"].explode()
    assert "quillon" not in " ".join(deposited_words(applied))


def test_a_run_without_a_record_of_names_keeps_only_ordinary_words():
    frame = planted_forum().with_columns(pl.col("author").replace("Mara Quillon", "banned"))
    frame = frame.drop("email").with_columns(pl.col("text").str.replace("Thanks, Q", "So q"))
    run = fit_forum(frame, keep_boilerplate=True).stored
    assert "quillon" in deposit_of(run).run.topics["words"].explode()
    (run.path / NAMES).unlink()
    run.manifest = msgspec.structs.replace(run.manifest, names_recorded=False)
    deposit = deposit_of(run)
    words = deposit.run.topics["words"].explode()
    assert "quillon" not in words
    assert "sourdough" in words
    assert any("did not record" in line for line in deposit.checks)


def test_a_filters_values_and_time_of_day_are_not_deposited(run, tmp_path):
    frame = forum().with_columns(desk=pl.lit("secretdesk"))
    filtered = run.apply(frame, since="2021-01-09T11:01", where=["desk=secretdesk"])
    assert "11:01" in filtered.methods()
    assert "secretdesk" in filtered.methods()
    deposited = everything_in(filtered.export(tmp_path, anonymous=True).path)
    assert "from a time on 2021-01-09" in deposited
    assert "11:01" not in deposited
    assert "secretdesk" not in deposited


def labels_of(run, column, name="x"):
    applied = run.apply(forum().with_columns(column.alias(name)))
    return [n for n in deposit_of(applied.stored, name).views.groups.names if n[0] != "("]


def by_turns(*values):
    return (ROW % len(values)).replace_strict(dict(enumerate(values)))


@pytest.mark.parametrize(
    ("name", "values", "are_kept"),
    [
        ("x", ("Osric Vandeleur", "Tamsin Okoro", "Rose Baker"), False),
        ("label", ("Osric Vandeleur", "Tamsin Okoro", "Rose Baker"), False),
        ("x", ("Okoro", "Vandeleur", "Rose"), False),
        ("x", ("Иванов", "Петрова"), False),
        ("hashtag", ("teamquillon", "askzebedee"), False),
        ("x", ("control", "wave 2", "B"), True),
        ("subreddit", ("worldnews", "AskHistorians"), True),
    ],
)
def test_labels_that_may_be_people_are_numbered(run, name, values, are_kept):
    numbered = {f"group {place + 1}" for place in range(len(values))}
    assert set(labels_of(run, by_turns(*values), name)) == (set(values) if are_kept else numbered)


def test_no_range_shows_a_bound_that_few_people_have(run):
    ages = pl.when(ROW == 0).then(97).otherwise(20 + ROW % 31)
    labels = labels_of(run, ages)
    assert labels[0].startswith("20 to ")
    assert re.fullmatch(r"\d\d or more", labels[-1])
    assert labels_of(run, ROW) == [f"range {rank} of 5" for rank in range(1, 6)]


def test_the_baseline_follows_its_groups_number(run):
    stored = run.stored
    views = Deposit(stored, Views.of(stored, "room", None, "message", "DM-zebedee")).views
    assert views.baseline.startswith("group ")
    assert set(make_tables(stored, views)[0]["differences"]["baseline"]) == {views.baseline}


def test_no_passage_that_was_set_aside_is_deposited(tmp_path):
    rows = pl.DataFrame(
        {
            "text": [
                f"{'loaf oven' if i % 2 else 'bike gear'} part{i}\nZebulon Fenwick Ltd"
                for i in range(20)
            ]
        }
    )
    run = threadtopics.fit(rows, 2)
    assert run.ledger["passages"] == [{"passage": "zebulon fenwick ltd", "count": 20}]
    run.export(tmp_path / "out", anonymous=True)
    files = [path for path in (tmp_path / "out").rglob("*") if path.is_file()]
    assert files and not any(b"zebulon" in path.read_bytes().lower() for path in files)
