"""Fill report.html from its data. The data holds no topic's name, so a rename can use it again."""

import json
import re
from contextlib import suppress
from pathlib import Path
from typing import Any

from markupsafe import Markup, escape

from threadtopics.report import bundle
from threadtopics.report.page import budget
from threadtopics.report.page.views.checked import stamp_of
from threadtopics.report.page.views.themes import THEME_BYTES
from threadtopics.report.provenance import provenance
from threadtopics.report.rendering import Page, render_page
from threadtopics.store.stored_run import StoredRun

_DATA = re.compile(r'<script id="run" type="application/json">([^<]*)</script>')


def stored_data(run: StoredRun, path: Path) -> dict[str, Any] | None:
    """The data of the page at `path`, if this release wrote it for the same topics and codes."""
    with suppress(OSError, ValueError, KeyError):
        page = path.read_bytes().decode()
        if (found := _DATA.search(page)) and bundle.script() in page:
            data: dict[str, Any] = json.loads(found[1])
            made_for = data["modelId"], data["ids"], data["checked"]["stamp"]
            if made_for == (run.model_id, run.topic_ids.tolist(), stamp_of(run)):
                return data
    return None


def fill_page(run: StoredRun, path: Path, data: dict[str, Any]) -> None:
    path.write_bytes(_page(run, data, style=bundle.style(), script=bundle.script()).content)


def live_page(run: StoredRun, data: dict[str, Any], live: dict[str, Any]) -> Page:
    """The explorer's page: the same views, and those that ask the server for messages."""
    style = bundle.style((*bundle.STYLE_SHEETS, "explorer"))
    script = bundle.script("explorer")
    return _page(run, data | {"live": live}, style=style, script=script, served=True)


def _page(run: StoredRun, data: dict[str, Any], **code: Any) -> Page:
    levels = [_level(run, data)]
    if data["themes"]:
        levels.append(_level(run.by_theme(), data["themes"]))
    return render_page(
        "page",
        data=data,
        levels=levels,
        topics=levels[0]["rows"],
        ledger=run.manifest.ledger,
        is_applied=run.manifest.command == "apply",
        provenance=provenance(run),
        least_threads=data["leastThreads"],
        most_in_a_tree=data["mostInATree"],
        json=Markup(budget.page_json(data).decode()),
        live=data.get("live"),
        **code,
    )


def _level(run: StoredRun, data: dict[str, Any]) -> dict[str, Any]:
    rows = _topic_rows(run, data["shares"]["message"])
    names = {row["topic"]: row["name"] for row in rows}
    return {"name": run.level, "data": data, "rows": rows, "names": names}


def _topic_rows(run: StoredRun, intervals: list[Any]) -> list[dict[str, Any]]:
    """Largest first. Names and words are cut only where thousands of topics share the room."""
    rows = run.topics.to_dicts()
    room = budget.NAMES / len(rows) if run.level == "topic" else THEME_BYTES / 2
    for row, (_, low, high) in zip(rows, intervals, strict=True):
        name = row["name"]
        while budget.size_of(escape(name)) > room:
            name = budget.clip(name, len(name) // 2)
        words = budget.take_within(map(escape, row["words"]), budget.WORD_LISTS / len(rows))
        row |= {"name": name, "words": words, "low": low, "high": high}
    return sorted(rows, key=lambda row: -row["messages"])
