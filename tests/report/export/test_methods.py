import re

from msgspec.structs import replace

from tests.demo_forum import fit_forum, forum
from threadtopics.models.registry import MODELS
from threadtopics.report.export.methods import MODEL_DESCRIPTIONS, REFERENCES, methods_text


def test_the_paragraph_follows_the_manifest():
    run = fit_forum(seed=7, since="2022-01-01", exclude_authors=["tiny_anvil"], stop_words=["ago"])
    run.merge(4, 5).rename(0, "Mine")
    text = run.methods("thread")
    for fact in [
        f"{run.ledger['messages']} messages in {run.ledger['threads']} threads",
        f"we dropped {sum(run.ledger['dropped'].values())}",
        "from 2022-01-01 and not by 1 listed author",
        "1 word of our own choice",
        "6 topics with LeadBP",
        "seed = 7",
        "1 merge, which left 5 topics",
        "named 1 topic",
        "each thread once",
    ]:
        assert fact in text
    assert f"another set of {run.ledger['messages']} messages" in run.apply(forum()).methods()


def test_the_paragraph_says_what_became_of_the_words():
    manifest = fit_forum().stored.manifest
    facts = ["forms of a word", "2 words that the program took", "many threads repeat", "or logs"]
    assert [fact for fact in facts if fact in methods_text(manifest)] == facts[:1]
    manifest.settings["text"]["fold_words"] = False
    manifest.vocabulary["found_function_words"] = ["zho", "kwe"]
    manifest.ledger["set_aside"] = {
        "recurring_passages": {"words": 9},
        "code_and_logs": {"words": 9},
    }
    assert [fact for fact in facts if fact in methods_text(manifest)] == facts[1:]


def test_the_paragraph_does_not_claim_to_have_removed_the_quotations_that_were_kept():
    assert "mentions, quotations" in fit_forum().methods()
    assert "mentions, marked quotations" in fit_forum(keep_boilerplate=True).methods()


def test_the_paragraph_says_where_the_leaders_came_from():
    manifest = fit_forum(leader_offset=-1.5).stored.manifest
    assert "trained on model-labelled replies; we added -1.5" in methods_text(manifest)
    manifest.model.settings["shifts"] = {}
    assert "(Zhang et al., 2017) as a proxy; we added -1.5" in methods_text(manifest)
    manifest.settings["detector"]["weights"]["question"] += 1
    assert "with weights of our own" in methods_text(manifest)


def test_every_model_is_described_and_every_citation_listed():
    assert set(MODEL_DESCRIPTIONS) == set(MODELS)
    manifest, used = fit_forum().stored.manifest, set()
    del manifest.model.settings["shifts"]
    for name in MODELS:
        text = methods_text(replace(manifest, model=replace(manifest.model, name=name)))
        paragraph, _, *listed = text.strip().split("\n\n")
        cited = set(re.findall(r"\(([A-Z][^()]+, \d{4})\)", paragraph))
        assert set(listed) == {REFERENCES[key] for key in cited}
        used |= cited
    # These are cited only for coded messages and for chat.
    elsewhere = {"Angelopoulos et al., 2023", "Krippendorff, 2004", "Kummerfeld et al., 2019"}
    assert used == set(REFERENCES) - elsewhere
