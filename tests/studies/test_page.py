from threadtopics.store.stored_run import StoredRun
from threadtopics.workflows.study import make_study
from threadtopics.workflows.study_scores import score_study

MARKUP = "</script><img src=x onerror=alert(1)>"
RATER = '=Zoë "Z", 小明'


def test_a_rater_answers_resumes_and_saves_a_file_that_scores(
    browser_page, runs, metrics_disagree, tmp_path
):
    words = StoredRun(runs[0]).vocabulary.words
    glossary, guidelines, study = tmp_path / "words.csv", tmp_path / "own.txt", tmp_path / "study"
    glossary.write_text("Word;Meaning\n" + "".join(f"{word.upper()};{MARKUP}\n" for word in words))
    guidelines.write_text(f"Read closely.\n\n{MARKUP}")
    options = {"questions": 3, "checks": 2, "glossary": glossary, "guidelines": guidelines}
    make_study("pairwise", runs, study, metrics=["cosine", "wem"], **options)
    page = browser_page(study / "for-raters" / "sheet-01.html")
    assert "unsafe" not in page.get_attribute("meta[http-equiv]", "content")
    assert page.locator("#guidelines > p").all_inner_texts() == ["Read closely.", MARKUP]

    def start():
        page.fill("#rater", RATER)
        page.click("text=Start")

    def shown(selector):
        return set(page.locator(f"{selector} bdi").all_inner_texts())

    start()
    assert page.locator("#notes dd").first.inner_text() == MARKUP
    picked = set()
    for number in range(1, 6):
        if number == 3:
            page.reload()
            start()
        assert page.inner_text("#place") == f"Question {number} of 5"
        base, options = shown("#words"), [shown(f"#choices label:nth-child({n})") for n in (1, 2)]
        best = max((0, 1), key=lambda option: len(base & options[option]))
        picked.add(tuple(map(frozenset, (base, options[best], options[1 - best]))))
        page.keyboard.press(str(best + 1))
        assert page.is_disabled("#next")
        page.click("label:has-text('hard')")
        page.wait_for_timeout(60)
        page.keyboard.press("Enter")
    with page.expect_download() as download:
        page.click("#save")
    download.value.save_as(study / "answers" / download.value.suggested_filename)

    result = score_study(study, min_seconds=0.05)
    (rater,) = result["raters"]
    assert (rater["rater"], rater["checks_passed"], rater["dropped"]) == (RATER, 2, None)
    assert result["difficulty"] == {"easy": 0, "reasonable": 0, "hard": 3}
    for question in result["questions"]:
        won, lost = ("candidate_1", "candidate_2")[:: 1 if question["votes_1"] else -1]
        assert (
            tuple(frozenset(question[part].split(", ")) for part in ("base", won, lost)) in picked
        )
