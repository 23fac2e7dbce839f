"""report.html: gathers each view's data and fills the template."""

from collections.abc import Callable
from operator import call
from pathlib import Path
from typing import Any

from threadtopics.analysis.shares.intervals import LEAST_THREADS
from threadtopics.analysis.word_spread import WordUses, uses_in
from threadtopics.errors import naming_flags
from threadtopics.parallel import ordered_map
from threadtopics.report.page.filling import fill_page
from threadtopics.report.page.quotes import fetch_quotes
from threadtopics.report.page.sample import Sample
from threadtopics.report.page.sentences import sentences
from threadtopics.report.page.views.checked import checked
from threadtopics.report.page.views.codebook import codebook
from threadtopics.report.page.views.conversations import (
    MOST_MESSAGES,
    choose_threads,
    conversations,
)
from threadtopics.report.page.views.examples import Examples
from threadtopics.report.page.views.likeness import likeness
from threadtopics.report.page.views.outcomes import thread_outcomes
from threadtopics.report.page.views.replies import replies
from threadtopics.report.page.views.roles import roles
from threadtopics.report.page.views.themes import has_themes, themes
from threadtopics.report.page.views.trends import trends
from threadtopics.report.page.views.word_uses import word_uses
from threadtopics.report.page.views.words import word_bars, word_forms
from threadtopics.store.stored_run import StoredRun

# As many as styles/base.css defines.
_COLOURS = 16
# A part takes up to 40 bytes a message, and the largest is half of the work.
_PARTS_AT_ONCE = 2


def write_report(
    run: StoredRun,
    path: Path,
    *,
    by: str | None = None,
    baseline: str | None = None,
    uses: WordUses | None = None,
) -> None:
    """Write one self-contained page that compares the groups of `by`, a column or a period.

    `uses` are the run's, if they have been counted already.
    """
    fill_page(run, Path(path), page_data(run, by, baseline, uses))


# Its remedies are commands, however the page came to be written.
@naming_flags()
def page_data(
    run: StoredRun, by: str | None, baseline: str | None, uses: WordUses | None = None
) -> dict[str, Any]:
    levels = [run, run.by_theme()] if has_themes(run) else [run]
    # Each gives the data by topic and, if it has any, the data by theme.
    parts: list[Callable[[], list[dict[str, Any]]]] = [
        lambda: _shares(levels, by, baseline),
        lambda: thread_outcomes(levels),
        lambda: replies(levels),
        lambda: [_quoted(run)],
        lambda: [{"wordUses": word_uses(run, uses or uses_in(run))}],
        lambda: roles(levels),
        lambda: [{"words": word_bars(run), "wordForms": word_forms(run)}],
        lambda: [{"likeness": likeness(run), "codebook": codebook(run)}],
    ]
    data: dict[str, Any] = {
        "modelId": run.model_id,
        "colours": _COLOURS,
        "leastThreads": LEAST_THREADS,
        "mostInATree": MOST_MESSAGES,
    }
    by_theme: dict[str, Any] = {}
    for part in ordered_map(call, parts, _PARTS_AT_ONCE, waiting=len(parts)):
        for level, found in zip((data, by_theme), part, strict=False):
            level.update(found)
    return data | {"themes": themes(run, by_theme) if by_theme else None}


def _shares(levels: list[StoredRun], by: str | None, baseline: str | None) -> list[dict[str, Any]]:
    return [
        {
            "ids": run.topic_ids.tolist(),
            "sentences": sentences(run, shares.timelines),
            **shares.views,
            "checked": checked(run, (shares.views["groups"] or {}).get("column"), baseline),
        }
        for run, shares in zip(levels, trends(levels, by, baseline), strict=True)
    ]


def _quoted(run: StoredRun) -> dict[str, Any]:
    sample = Sample(run)
    examples, threads = Examples(run, sample), []
    if run.manifest.ledger["deepest_reply"]:
        threads = choose_threads(sample)
    quotes = fetch_quotes(run, [*examples.rows, *(row for each in threads for row in each.rows)])
    return {
        "examples": list(examples.choose(quotes).values()),
        "examplesFrom": sample.messages,
        "conversations": conversations(threads, quotes),
    }
