import pytest
from playwright.sync_api import expect

import threadtopics
from tests.demo_forum import forum
from tests.report.page.test_page_in_browser import press, saved_edits


@pytest.fixture(scope="module")
def many():
    run = threadtopics.fit(forum(), 13)
    return run.edit(moves={topic: 20 + topic % 3 for topic in range(13)})


def test_many_topics_open_on_themes_and_one_switch_sets_every_view(many, browser_page):
    page = browser_page(many.report(by="community"))
    expect(page.locator("h1")).to_contain_text("3 themes and 13 topics")
    expect(page.locator("#topic-0")).to_be_hidden()
    share = many.by_theme().shares()["share"][0]
    expect(page.locator("#theme-20 .share b")).to_have_text(f"{share:.1%}")
    views = page.locator("#over-time > li"), page.locator("#by-group tbody tr")
    for view in views:
        expect(view).to_have_count(3)
    expect(page.locator("#threads .chip:visible").first).to_contain_text("T2")

    page.locator("#replies .levels [value=topic]").check()
    expect(page.locator("#topic-0")).to_be_visible()
    expect(page.locator("#theme-20")).to_be_hidden()
    for view in views:
        expect(view).to_have_count(13)


def test_the_weight_applies_to_the_shares_of_themes(many, browser_page):
    page = browser_page(many.report(by="community"))
    page.check("#trends [value=author]")
    share = many.by_theme().shares(weight="author")["share"][0]
    expect(page.locator("#theme-20 .share b")).to_have_text(f"{share:.1%}")


def test_a_search_lists_topics_at_either_level(many, browser_page):
    page = browser_page(many.path / "report.html")
    page.fill("#search", many.topics["words"][0][0].split()[0])
    expect(page.locator("#topic-0")).to_be_visible()
    expect(page.locator("#theme-20")).to_be_hidden()


def test_a_theme_is_named_and_topics_are_moved(many, browser_page, tmp_path):
    page = browser_page(many.path / "report.html")
    page.locator("#theme-20 h3 a").click()
    page.fill("#topic-name", "<b>Home</b>")
    page.select_option("[data-theme-of='3']", "T21")
    page.select_option("[data-theme-of='6']", "new")
    expect(page.locator("#tray-count")).to_have_text("1 name and 2 moves to apply")
    edits = saved_edits(page, tmp_path)
    press(page, "Close", "#panel")
    expect(page.locator("#theme-20 h3")).to_have_text("<b>Home</b>")

    edited = threadtopics.load(many.path).save(tmp_path / "copy").edit(edits)
    assert edited.themes["name"][0] == "<b>Home</b>"
    assert edited.topics["theme"].gather([0, 3, 6]).to_list() == [20, 21, 23]
