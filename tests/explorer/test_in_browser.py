"""Drives the real server in Chromium. A test fails on any page error or outside request."""

import json
import re
import signal
import subprocess
import sys
import threading
from contextlib import contextmanager

import polars as pl
import pytest
from playwright.sync_api import expect

import threadtopics
from tests.forum import forum
from tests.report.pages import SUBJECTS, threads_about
from threadtopics.errors import SettingError
from threadtopics.progress import progress

PHONE = {"viewport": {"width": 360, "height": 700}, "is_mobile": True, "has_touch": True}
TOPIC = pl.col("topic")


@pytest.fixture
def visit(chromium):
    contexts, faults = [], []

    def open_page(url, **options):
        contexts.append(chromium.new_context(**options))
        page, home = contexts[-1].new_page(), url.partition("?")[0]
        page.set_default_timeout(60_000)
        page.on("request", lambda sent: sent.url.startswith(home) or faults.append(sent.url))
        page.on("pageerror", lambda error: faults.append(str(error)))
        page.on(
            "console", lambda entry: "Security Policy" in entry.text and faults.append(entry.text)
        )
        page.goto(url)
        return page

    yield open_page
    for context in contexts:
        context.close()
    assert faults == []


@pytest.fixture
def page(visit, explorer):
    return visit(explorer.url)


def has(word):
    return pl.col("text").str.contains(rf"(?i)\b{word}\b")


def expect_count(page, table):
    assert table.height
    expect(page.locator("#matches-title")).to_have_text(re.compile(rf"^{table.height:,} message"))
    expect(page.locator("#messages")).not_to_have_attribute("aria-busy", "true")


def name_of(page, topic):
    return page.locator(f"#topic-{topic} [data-name-of]")


def test_the_top_bar_shows_its_links_on_a_desktop_and_the_open_one_on_a_phone(visit, explorer):
    page = visit(f"{explorer.url}#coding", **PHONE)
    expect(page.locator(".top a[href='#coding']")).to_be_in_viewport(ratio=0.9)
    page.set_viewport_size({"width": 1440, "height": 800})
    # As many links as a run with a codebook and a coded sample has.
    links = page.locator(".top ul")
    links.evaluate("list => list.prepend(...[0, 1].map(n => list.children[n].cloneNode(true)))")
    assert links.evaluate("list => list.scrollWidth - list.clientWidth") == 0


@contextmanager
def command(run):
    arguments = [
        sys.executable,
        "-m",
        "threadtopics",
        "explore",
        run.path,
        "--no-browser",
        "--json",
    ]
    with subprocess.Popen(arguments, stdout=subprocess.PIPE, text=True) as process:
        try:
            yield process, json.loads(process.stdout.readline())["url"]
        finally:
            process.kill()


def test_filters_combine_and_counts_are_those_of_the_table(page, run, tmp_path):
    table = pl.read_parquet(run.path / "messages.parquet").filter(has("the"))
    page.keyboard.press("/")
    page.keyboard.type("the")
    expect_count(page, table)
    assert set(page.locator("#matches mark").all_inner_texts()) <= {"the", "The"}
    counts = page.locator(".by-topic .number").all_inner_texts()
    assert list(map(int, counts)) == table["topic"].value_counts(sort=True)["count"].to_list()

    page.select_option("#filter-by", "community")
    page.select_option("#filter-group", "Old Town")
    expect_count(page, in_town := table.filter(community="Old Town"))
    page.fill("[name=since]", "2022-01-01")
    expect_count(page, later := in_town.filter(pl.col("created_at").dt.year() >= 2022))
    page.reload()
    expect_count(page, later)
    with page.expect_download() as download:
        page.click("#download")
    assert sorted(pl.read_csv(download.value.path())["id"]) == sorted(later["id"])
    page.go_back()
    expect_count(page, in_town)
    page.get_by_text("Clear all").click()
    expect_count(page, run.messages)


def test_bars_points_and_cells_lead_to_their_messages(page, run):
    def follow(link):
        link.click()
        page.wait_for_selector("#messages[aria-busy=false]")
        total = int(page.inner_text("#matches-title").split()[0].replace("No", "0"))
        page.go_back()
        expect(link).to_be_in_viewport()
        return total

    table = run.messages
    assert follow(page.locator("#topic-1 > a")) == table.filter(TOPIC == 1).height
    group = page.locator(".heat thead bdi").first.inner_text()
    in_cell = table.filter(TOPIC == 0, community=group).height
    assert follow(page.locator(".heat tbody a.leads").first) == in_cell
    point = page.locator("#over-time li:first-child svg a").last
    since, until = re.findall(r"\d{4}-\d\d-\d\d", point.get_attribute("href"))
    in_period = pl.col("created_at").dt.to_string("%F").is_between(pl.lit(since), pl.lit(until))
    assert follow(point) == table.filter(TOPIC == 0, in_period).height > 0
    replies = int(page.locator(".moves .to small").first.inner_text().lstrip("×"))
    assert follow(page.locator(".moves a.leads").first) == replies


def test_a_message_is_read_in_its_thread_by_keyboard(visit, explorer, run):
    page = visit(f"{explorer.url}#messages?turns=true&sort=input")
    turns = run.find_messages(turns=True).messages
    expect(page.locator("#matches > li").first).to_be_visible()
    for key, place in [("j", 0), ("j", 1), ("k", 0)]:
        page.keyboard.press(key)
        chosen = page.locator("#reader .transcript [aria-current]")
        expect(chosen.locator(".text")).to_have_text(turns["text"][place])
    thread = run.thread_of(turns["id"][0])
    assert page.locator("#reader .transcript .id").all_inner_texts() == thread["id"].to_list()
    assert page.locator("#reader .transcript .shifts").count() == thread["turn"].sum()
    underlined = {word.lower() for word in page.locator("#reader-body u").all_inner_texts()}
    assert underlined == {word for words in thread["telling_words"] for word in words} != set()
    page.keyboard.press("Escape")
    expect(page.locator("#matches > li .opens").first).to_be_focused()
    page.keyboard.press("Enter")
    page.get_by_text("Find others like it").click()
    expect_count(page, run.find_messages(like=turns["id"][0], n=200).messages)


def test_edits_take_effect_at_once_and_survive_a_kill(visit, run, cli):
    with command(run) as (_, url):
        page = visit(f"{url}#topic-4")
        page.fill("#topic-name", "Mine")
        page.keyboard.press("Enter")
        expect(page.locator("#tray")).to_contain_text("Named topic 4 “Mine”.")
        page.select_option("#merge-with", "1")
        page.click("#merge-chosen")
        expect(page.locator("#tray")).to_contain_text("Merged topics 1, 4.")
        expect(page.locator("#panel-title")).to_have_text("1Mine")
    assert "Mine" in cli("topics", run.path).out
    assert "Mine" in (run.path / "report.html").read_text("utf-8")

    with command(run) as (process, url):
        page = visit(f"{url}#messages?topic=1")
        expect_count(page, merged := run.messages.filter(TOPIC == 1))
        page.click("#undo-last")
        expect(page.locator("#tray")).to_contain_text("Undone: Merged topics 1, 4.")
        expect_count(page, apart := run.messages.filter(TOPIC == 1))
        assert apart.height < merged.height
        process.send_signal(signal.SIGINT)
        assert process.wait(60) == 0


def test_a_topic_is_split_and_moved_and_its_theme_named(visit, explorer, run):
    run.regroup(2)
    page = visit(f"{explorer.url}#topic-0")
    page.fill("#split-into", "2")
    page.get_by_role("button", name="Split").click()
    expect(page.locator("#panel-title .chip")).to_have_text("6")
    other = 1 - run.topics.filter(topic=6)["theme"].item()
    page.get_by_label("Theme of topic 6").select_option(f"T{other}")
    page.get_by_role("button", name="Move").click()
    expect(page.locator("#tray")).to_contain_text("Moved")
    assert run.topics.filter(topic=6)["theme"].item() == other
    page.goto(f"{explorer.url}#theme-{other}")
    page.fill("#topic-name", "Broad")
    page.keyboard.press("Enter")
    expect(page.locator("#tray")).to_contain_text("“Broad”")
    page.get_by_text("Read all its messages").click()
    expect_count(page, in_theme := run.messages.filter(theme=other))
    page.select_option("[name=role]", "asks")
    expect_count(page, in_theme.filter(role="asks"))
    expect(page.locator("#role-note")).to_contain_text("kappa")


def test_long_work_shows_its_progress(visit, explorer, monkeypatch):
    seen = threading.Event()

    def slow_split(run, topic, n_topics):
        with progress("Fitting", 4) as advance:
            advance(1)
            seen.wait(60)
        raise SettingError("It cannot be split.")

    monkeypatch.setattr(threadtopics.Run, "split", slow_split)
    page = visit(f"{explorer.url}#topic-0")
    page.get_by_role("button", name="Split").click()
    expect(page.locator("#work")).to_have_attribute("value", "0.25")
    seen.set()
    expect(page.locator("#tray-count")).to_have_text("It cannot be split.")


def test_two_tabs_and_the_command_line_agree(visit, explorer, run, cli):
    first, second = visit(f"{explorer.url}#topic-0"), visit(explorer.url)
    first.fill("#topic-name", "From a tab")
    first.keyboard.press("Escape")
    expect(name_of(second, 0)).to_have_text("From a tab")
    cli("rename", run.path, 1, "From the terminal")
    expect(name_of(first, 1)).to_have_text("From the terminal")


def test_a_sample_is_coded_by_keyboard(visit, explorer, run):
    page = visit(f"{explorer.url}#coding")
    expect(page.locator("#coder")).to_be_focused()
    page.keyboard.type("Coder A\n")
    page.fill("#sample-size", "12")
    page.keyboard.press("Enter")
    for done, keys in enumerate(["2\n", "o\n", "n\n"]):
        expect(page.locator("#coded")).to_have_text(f"Coder A has coded {done} of 12 messages.")
        expect(page.locator(".to-code")).to_have_text(run.to_code("Coder A").messages[0].text)
        page.keyboard.type(keys)
    expect(page.locator("#coded")).to_contain_text("coded 3 of")
    page.keyboard.press("Control+z")
    expect(page.locator("#coded")).to_contain_text("coded 2 of")
    assert sorted(run.codes["code"]) == ["2", "other"]
    page.click(".top a[href='#topics']")
    expect(page.locator("#applied-edits")).to_contain_text("coded 2 messages")


def test_a_title_stays_apart_from_its_body_and_no_button_hides_one_last_item(visit):
    posts = forum(39).with_columns(text="Title\n\n" + pl.col("text"))
    with threadtopics.explore(threadtopics.fit(posts, 13), browser=False) as explorer:
        page = visit(explorer.url)
        page.fill("#search", "title")
        expect(page.locator("#matches .parent .text").first).to_contain_text("Title ¶ ")
        assert page.locator("#matches .quoted .text").first.inner_text().startswith("Title\n")
        expect(page.locator(".by-topic li")).to_have_count(13)


def test_markup_stays_text_and_other_scripts_fit_a_phone(visit):
    markup = " <img src=x onerror=alert(1)></script>"
    posts = threads_about(SUBJECTS["scripts"], tail=markup).with_columns(author=pl.lit(markup))
    with threadtopics.explore(threadtopics.fit(posts, 2), browser=False) as explorer:
        page = visit(explorer.url, **PHONE, color_scheme="dark")
        for word in ["火车", "خبز", markup]:
            page.fill("#search", word)
            expect(page.locator("#chosen")).to_contain_text(word)
            expect_count(page, posts.filter(pl.col("text").str.contains(word, literal=True)))
            assert page.evaluate("document.documentElement.scrollWidth") == 360
            page.locator("#matches .opens").first.click()
            expect(page.locator("#reader [aria-current] .text")).to_contain_text(markup)
            assert page.locator("img").count() == 0
            page.click("#close-reader")
        page.close()


def test_the_reader_gives_no_probability_for_a_message_without_a_topic(visit):
    wordless = pl.DataFrame({"id": ["a", "b"], "parent_id": [None, "a"], "text": ["?", "!"]})
    run = threadtopics.fit(pl.concat([threads_about(SUBJECTS["english"]), wordless]), 2)
    with threadtopics.explore(run, browser=False) as explorer:
        facts = visit(f"{explorer.url}#messages?read=b").locator("#reader .facts")
        expect(facts).to_have_count(2)
        assert [text for text in facts.all_inner_texts() if "%" in text] == []
