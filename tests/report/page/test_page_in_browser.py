"""Drives the page in Chromium. `browser_page` fails a test on any page error or request."""

import json
import re
import shlex
import shutil

import polars as pl
import pytest
from playwright.sync_api import expect

import threadtopics
from tests.report.pages import SUBJECTS, many_subjects, threads_about
from threadtopics.analysis.shares.shares import shares
from threadtopics.api.demo import demo

PHONE = {"viewport": {"width": 360, "height": 700}, "is_mobile": True, "has_touch": True}


@pytest.fixture(scope="module")
def run():
    return demo()


@pytest.fixture
def open_run(browser_page):
    return lambda run, **options: browser_page(run.path / "report.html", **options)


@pytest.fixture
def page(open_run, run):
    return open_run(run)


def press(page, label, within="body"):
    page.locator(f"{within} button", has_text=label).first.click()


def open_topic(page, topic):
    page.locator(f"#topic-{topic} a").click()


def saved_edits(page, folder):
    with page.expect_download() as download:
        press(page, "Save edits")
    download.value.save_as(folder / download.value.suggested_filename)
    return folder / download.value.suggested_filename


def assert_fits_the_screen(page, width):
    assert page.evaluate("document.documentElement.scrollWidth") == width


def use_every_control(page):
    """Works each control that the page has, and reads what every view then shows."""
    page.evaluate("""() => {
      const broken = /NaN|undefined|\\bnull\\b|\\[object|Infinity/;
      const each = (selector, act) => document.querySelectorAll(selector).forEach((element) => {
        act(element);
        const found = ["main", "#panel"].map((part) => document.querySelector(part).innerHTML)
          .join().match(broken);
        if (found) throw new Error(`${selector} left ${found}`);
      });
      each("main select", (select) => [...select.options].slice(0, 9).forEach((option) => {
        select.value = option.value;
        select.dispatchEvent(new Event("change"));
      }));
      each("main input, main button:not([hidden]), summary", (control) => control.click());
      each(".topic-row:nth-child(-n + 6) a", (link) => link.click());
      each("#panel .merge, #panel summary, .panel-bar button", (control) => control.click());
    }""")


def test_it_opens_on_the_topics_by_size(page, run):
    expect(page.locator("h1")).to_have_text("6 topics in 444 messages")
    expect(page.locator(".topic-row h3")).to_have_text(run.topics["name"].to_list())
    expect(page.locator(".topic-row").last).to_be_in_viewport()
    sentences = page.locator("#time-answer > :visible p").all()[:2]
    rose, fell = (each.locator("a").first.get_attribute("data-opens") for each in sentences)
    assert "heat pump" in run.topics["words"][int(rose)]
    assert "sourdough" in run.topics["words"][int(fell)]
    use_every_control(page)


def test_the_topics_and_the_ledger_can_be_read_without_scripts(open_run, run):
    page = open_run(run, java_script_enabled=False)
    largest = shares(run.stored).row(0, named=True)
    row = page.locator(".topic-row").first.inner_text()
    assert ", ".join(run.topics["words"][0]) in row
    assert f"{100 * largest['low']:.1f}–{largest['high']:.1%}" in row
    assert re.search(r"Rows read\s+444", page.locator("#ledger").inner_text())
    assert not page.locator("#search").is_visible()


def test_the_policy_lets_no_other_script_run(chromium, run):
    page = chromium.new_page(offline=True)
    page.goto((run.path / "report.html").as_uri())
    page.evaluate("""() => document.body.append(
        Object.assign(document.createElement("script"), { text: "document.title = 'ran'" }))""")
    assert page.title() == "Topics in made-up-forum.csv"
    page.close()


def test_a_topic_is_read_by_keyboard_alone(page, run):
    names = run.topics["name"]
    page.locator("#topic-0 a").focus()
    page.keyboard.press("Tab")
    page.keyboard.press("Enter")
    title = page.locator("#panel-title")
    expect(title).to_be_focused()
    expect(title).to_contain_text(names[1])
    expect(page.locator("#panel .example")).to_have_count(10)
    expect(page.locator("#panel .word-bars li")).to_have_count(15)
    expect(page.locator("#panel .typical mark").first).to_be_visible()
    page.keyboard.press("ArrowRight")
    expect(title).to_contain_text(names[2])
    page.keyboard.press("Escape")
    expect(page.locator("#topic-2 a")).to_be_focused()
    page.keyboard.press("/")
    expect(page.locator("#search")).to_be_focused()


def test_every_mention_of_a_topic_opens_it(page, run):
    title, names = page.locator("#panel-title"), run.topics["name"]
    for view in ("#map", "#tree", "#over-time", "#by-group"):
        page.locator(f"{view} [data-opens='3']").click()
        expect(title).to_contain_text(names[3])
        press(page, "Close", "#panel")
    page.evaluate("location.hash = 'topic-0'")
    press(page, "Previous", "#panel")
    expect(title).to_contain_text(names[5])
    press(page, "Next", "#panel")
    nearest = page.locator(".nearest-topics a").first
    topic = nearest.get_attribute("data-opens")
    nearest.click()
    expect(title).to_contain_text(names[int(topic)])
    press(page, "See it in conversations", "#panel")
    expect(page.locator("#thread-topic")).to_have_value(topic)
    expect(page.locator(f".reply-tree .colour-{topic}").first).to_be_in_viewport()


def test_saved_names_and_merges_are_applied_by_the_command(page, run, tmp_path, cli):
    open_topic(page, 4)
    page.fill("#topic-name", "  Pets <b>& birds</b> ")
    page.select_option("#merge-with", "1")
    page.click("#merge-chosen")
    page.select_option("#merge-with", "5")
    page.click("#merge-chosen")
    expect(page.locator("#merge-note")).to_contain_text("Topics 1, 4, 5 will become topic 1")
    press(page, "Next", "#panel")
    press(page, "Keep this one apart", "#panel")
    page.fill("#topic-name", "طيور")
    expect(page.locator("#tray-count")).to_have_text("2 names and 1 merge to apply")
    expect(page.locator("#topic-1 h3")).to_have_text("Pets <b>& birds</b>to merge with 4")
    expect(page.locator("#tree [data-opens='5']")).to_contain_text("طيور")

    file = saved_edits(page, tmp_path)
    expect(page.locator("#tray-command")).to_be_visible()
    names = {"1": "Pets <b>& birds</b>", "5": "طيور"}
    expected = {"model_id": run.stored.model_id, "merges": [[1, 4]], "names": names}
    assert json.loads(file.read_bytes()) == expected
    shutil.copytree(run.path, tmp_path / "run")
    assert cli("edit", tmp_path / "run", file).code == 0
    topics = dict(threadtopics.load(tmp_path / "run").topics.select("topic", "name").rows())
    assert (list(topics), topics[1], topics[5]) == ([0, 1, 2, 3, 5], *names.values())

    press(page, "Discard")
    expect(page.locator(".topic-row h3")).to_have_text(run.topics["name"].to_list())
    page.keyboard.press("Enter")
    assert json.loads(saved_edits(page, tmp_path).read_bytes()) == expected


def test_undoing_a_merge_leaves_the_names_and_no_merge_that_nobody_chose(page, tmp_path):
    def saved():
        edits = json.loads(saved_edits(page, tmp_path).read_bytes())
        return edits["merges"], edits["names"]

    page.evaluate("location.hash = 'topic-4'")
    first, second = (
        int(toggle.get_attribute("data-second"))
        for toggle in page.locator("#panel .merge").all()[:2]
    )
    for topic in (first, 4):
        page.evaluate(f"location.hash = 'topic-{topic}'")
        expect(page.locator("#panel-title .chip")).to_have_text(str(topic))
        page.fill("#topic-name", f"name of {topic}")
    names = {str(topic): f"name of {topic}" for topic in (first, 4)}
    toggle = {other: page.locator(f"#panel [data-second='{other}']") for other in (first, second)}
    toggle[first].click()
    toggle[second].click()
    group = sorted([4, first, second])
    assert saved() == ([group], {str(group[0]): "name of 4"})
    press(page, "Keep this one apart", "#panel")
    assert saved() == ([], names)
    page.click("#undo-edit")
    toggle[first].click()
    assert saved()[0] == [sorted([4, second])]
    toggle[second].click()
    assert saved() == ([], names)


def test_the_printed_command_applies_the_latest_save(browser_page, run, tmp_path):
    folder = shutil.copytree(run.path, tmp_path / "Jo's run")
    page = browser_page(folder / "report.html")
    open_topic(page, 0)
    files = []
    for name in ("first", "second"):
        page.fill("#topic-name", name)
        files.append(saved_edits(page, tmp_path).name)
    assert files[0] != files[1]
    command = shlex.split(page.locator("#edit-command").inner_text())
    assert command == ["threadtopics", "edit", str(folder), f"~/Downloads/{files[1]}"]


def test_the_address_holds_the_view(page):
    page.check("#topics [value=thread]")
    page.select_option("#moves-from", "stays")
    page.locator("#thread-list button").nth(2).click()
    conversation = page.locator("#thread").inner_text()
    page.fill("#search", "sourdough")
    page.locator(".topic-row:visible a").first.click()
    title = page.locator("#panel-title").inner_text()
    page.reload()
    assert page.locator("#panel-title").inner_text() == title
    expect(page.locator("#panel .size")).to_contain_text("threads")
    page.go_back()
    expect(page.locator("#panel")).to_be_hidden()
    expect(page.locator("#search")).to_have_value("sourdough")
    expect(page.locator("#moves-from")).to_have_value("stays")
    assert page.locator("#thread").inner_text() == conversation
    page.go_back()
    expect(page.locator(".topic-row:visible")).to_have_count(6)
    page.evaluate("location.hash = 'topic-99?weight=x&with=x&thread=99&replies=x'")
    expect(page.locator("#trends [value=message]")).to_be_checked()


def test_the_page_of_a_merged_run_works(open_run, run, tmp_path):
    shutil.copytree(run.path, tmp_path / "run")
    merged = threadtopics.load(tmp_path / "run").merge(2, 4)
    page = open_run(merged)
    expect(page.locator(".topic-row .chip")).to_have_text(["2", "0", "1", "3", "5"])
    expect(page.locator("#applied-edits")).to_have_text("Merged topics 2, 4.")
    open_topic(page, 5)
    expect(page.locator("#panel .quoted .chip")).to_have_text(10 * ["5"])
    use_every_control(page)


def test_likely_duplicates_are_marked_and_merge_in_one_click(open_run, tmp_path):
    table = threads_about(SUBJECTS["english"][:1] + many_subjects(1), 40)
    page = open_run(threadtopics.fit(table, 6, model="lda", sweeps=1))
    expect(page.locator("#metric")).to_contain_text("cosine")
    pair = page.locator("#duplicates li").first
    ids = sorted(int(link.get_attribute("data-opens")) for link in pair.locator("a").all())
    assert page.locator("#map .duplicate").count() and page.locator("#tree .twin").count()
    pair.locator("button").click()
    assert json.loads(saved_edits(page, tmp_path).read_bytes())["merges"] == [ids]
    press(page, "Undo merge", "#duplicates")
    expect(page.locator("#tray")).to_be_hidden()


def test_search_finds_topics_and_messages(page, run):
    page.fill("#search", "SOURDOUGH")
    expect(page.locator(".topic-row:visible")).to_have_count(1)
    expect(page.locator("#found mark").first).to_have_text("sourdough", ignore_case=True)
    page.fill("#search", "the")
    expect(page.locator(".hits li")).to_have_count(12)
    press(page, "Show more", "#found")
    expect(page.locator(".hits li")).to_have_count(24)
    page.fill("#search", "(x[")
    expect(page.locator("#search-status")).to_contain_text("quotes no message")
    for part in ("sourdo", "m001"):
        page.fill("#search", part)
        expect(page.locator(".hits li")).to_have_count(0)
    page.fill("#search", "flou")
    press(page, "flour", ".suggestions")
    total = run.messages["text"].str.contains(r"(?i)\bflour\b").sum()
    expect(page.locator("#search-status")).to_contain_text(f"“flour” is in {total} messages.")
    quoted = int(re.search(r"quotes (\d+)", page.inner_text("#search-status"))[1])
    expect(page.locator(".uses")).to_contain_text(f"At least {total - quoted} message")
    page.fill("#search", "")
    expect(page.locator(".topic-row:visible")).to_have_count(6)


def test_search_finds_every_form_of_a_word(page, run):
    vocabulary = run.stored.vocabulary
    form, word = min(vocabulary.forms.items(), key=lambda item: (item[1], item[0]))
    said = []
    for typed in (form, vocabulary.words[word]):
        page.fill("#search", typed)
        said.append(page.inner_text("#search-status"))
    assert said[0] == said[1]
    assert f"“{form}”" in said[0]


def test_conversations_mark_leaders_and_changes_by_shape(page, run):
    messages = {row["id"]: row for row in run.messages.to_dicts()}
    marks = page.evaluate("""() => [...document.querySelectorAll("#thread-list button")]
      .flatMap((choice) => (choice.click(), [...document.querySelectorAll(".transcript li")]))
      .map((line) => [".id", ".node-number", "rect", ".ring"].map((part) =>
        line.querySelector(part)?.textContent ?? null))""")
    assert any(ring is not None for *_, ring in marks)
    for id_, number, square, ring in marks:
        message = messages[id_]
        parent = messages.get(message["parent_id"], message)
        assert int(number) == message["topic"]
        assert (square is not None) == (round(message["leader_probability"], 3) >= 0.5)
        assert (ring is not None) == (message["topic"] != parent["topic"])
    page.locator(".reply-tree .node").last.click()
    expect(page.locator(".transcript li").last).to_be_focused()


def test_the_weight_applies_to_every_share(page, run):
    page.check("#trends [value=author]")
    expect(page.locator("#topics [value=author]")).to_be_checked()
    overall = shares(run.stored, weight="author")["share"]
    shown = page.locator("li[id^=topic-] .share b")
    expect(shown).to_have_text([f"{share:.1%}" for share in overall])
    first = shares(run.stored, "community", weight="author")["share"][0]
    expect(page.locator(".heat tbody td").first).to_contain_text(f"{100 * first:.1f}")
    page.check("[value=differences]")
    expect(page.locator(".heat tbody td").first).to_have_text("baseline")
    expect(page.locator("#differences-caption")).to_be_visible()
    page.select_option("#baseline", index=1)
    expect(page.locator(".heat tbody td").nth(1)).to_have_text("baseline")
    expect(page.locator("#time-answer > :visible")).to_have_attribute("data-weight", "author")


def test_the_timeline_is_sorted_rescaled_and_read_by_pointer(page, run):
    page.select_option("#time-order", "change")
    first_two = page.locator("#over-time li:nth-child(-n + 2) a").all_inner_texts()
    words = [word for label in first_two for word in run.topics["words"][int(label.split()[0])]]
    assert {"sourdough", "heat pump"} <= set(words)

    def tops():
        return {plot.locator(".tick").nth(2).text_content() for plot in plots}

    plots = page.locator("#over-time .plot").all()
    assert len(tops()) == 1
    page.uncheck("#same-scale")
    assert len(tops()) > 1
    page.locator("#over-time .column").first.scroll_into_view_if_needed()
    page.locator("#over-time .column").first.hover()
    expect(page.locator("#tooltip")).to_contain_text(re.compile(r"2021.*%.*threads", re.DOTALL))


def test_replies_stand_beside_both_baselines(page):
    expect(page.locator("#drift .series")).to_have_text(["Model", "Own words", "Shuffled"])
    page.click("#drift summary")
    expect(page.locator("#drift tbody tr").first).to_be_visible()
    page.select_option("#moves-from", "stays")
    expect(page.locator("#moves tbody th .chip")).to_have_text(list("012345"))
    left = page.locator("#moves-from optgroup option").first.get_attribute("value")
    page.select_option("#moves-from", left)
    assert set(page.locator("#moves tbody th > a .chip").all_inner_texts()) == {left}


def test_links_stay_text_and_nothing_is_fetched(browser_page, shared, tmp_path):
    fitted = threadtopics.fit(shared / "cases/offline-report.csv", 3)
    (tmp_path / "alone.html").write_bytes((fitted.path / "report.html").read_bytes())
    page = browser_page(tmp_path / "alone.html")
    use_every_control(page)
    page.fill("#search", "https")
    expect(page.locator(".hits")).to_contain_text("![loaf](https://pictures.invalid/loaf.png)")
    expect(page.locator("img, a:not([href^='#'])")).to_have_count(0)


def test_markup_stays_text(open_run, shared):
    table = pl.read_csv(shared / "cases/formulas-and-markup.csv")
    fitted = threadtopics.fit(table.with_columns(community="text"), 2)
    page = open_run(fitted.rename(0, "</script><img src=x onerror=alert(1)>"))
    shown = set()
    for choice in page.locator("#thread-list button").all():
        choice.click()
        shown.update(page.locator(".transcript .text").all_text_contents())
    assert shown == {text.strip() for text in table["text"]}
    use_every_control(page)
    expect(page.locator("#topic-0 bdi")).to_have_text("</script><img src=x onerror=alert(1)>")
    expect(page.locator("img, i, h1:not(.opening h1)")).to_have_count(0)
    assert "MARKUP RAN" not in page.title()
    assert_fits_the_screen(page, 1280)


def test_long_ids_keep_every_digit(open_run, shared):
    fitted = threadtopics.fit(shared / "cases/long-ids.csv", 2)
    ids = open_run(fitted).locator(".transcript .id").all_inner_texts()
    assert len(set(ids)) == 5
    assert set(ids) <= set(fitted.messages["id"])


def test_arabic_and_chinese_on_a_phone(open_run):
    page = open_run(threadtopics.fit(threads_about(SUBJECTS["scripts"]), 2), **PHONE)
    assert_fits_the_screen(page, 360)
    for word, direction in (("火车", "ltr"), ("خُبز", "rtl")):
        page.fill("#search", word)
        page.locator(".topic-row:visible a").tap()
        expect(page.locator("#panel .quoted .text").first).to_have_css("direction", direction)
        expect(page.locator("#panel mark").first).to_be_visible()
        press(page, "Close", "#panel")


def test_every_view_fits_a_phone(open_run, run):
    page = open_run(run, **PHONE)
    assert_fits_the_screen(page, 360)
    for link in page.locator("nav a").all():
        link.tap()
        expect(page.locator(link.get_attribute("href"))).to_be_in_viewport()
    open_topic(page, 0)
    assert page.locator(".panel-body").evaluate("(body) => body.scrollWidth") == 360


def test_two_hundred_topics_fold_on_screen_and_unfold_in_print(open_run):
    page = open_run(threadtopics.fit(threads_about(many_subjects(200), 400, 3), 200))
    page.evaluate("location.hash = '?level=topic'")
    rows = page.locator(".topic-row:visible")
    expect(rows).to_have_count(30)
    expect(page.locator("#map circle")).to_have_count(200)
    expect(page.locator("#tree li")).to_have_count(200)
    page.emulate_media(media="print")
    expect(rows).to_have_count(200)
    expect(page.locator("nav")).to_be_hidden()
    page.emulate_media(media="screen")
    page.click("#all-topics")
    expect(rows).to_have_count(200)


def test_an_open_topic_prints_alone(page):
    open_topic(page, 0)
    page.emulate_media(media="print")
    expect(page.locator("main")).to_be_hidden()
    expect(page.locator("#panel .example").last).to_be_visible()


def test_views_without_their_data_say_what_is_missing(open_run):
    page = open_run(threadtopics.fit(threads_about(SUBJECTS["english"]).select("text"), 1))
    reasons = {
        "#topics": "no authors",
        "#alike": "only one topic",
        "#conversations": "no replies",
        "#trends": "no dates",
        "#groups": "--by COLUMN",
        "#replies": "--parent",
    }
    for view, reason in reasons.items():
        expect(page.locator(view)).to_contain_text(reason)
    use_every_control(page)


def test_an_applied_run_in_which_no_message_has_a_topic(open_run, run):
    unknown = threads_about(SUBJECTS["scripts"]).with_columns(created_at=pl.date(2020, 1, 1))
    page = open_run(run.apply(unknown))
    expect(page.locator("h1")).to_have_text("No message has a topic")
    expect(page.locator(".topic-row")).to_have_count(6)
    use_every_control(page)
