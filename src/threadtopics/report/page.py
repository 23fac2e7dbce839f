"""report.html."""

from html import escape
from pathlib import Path

from threadtopics.store.stored_run import StoredRun


def write_report(run: StoredRun, path: Path, *, by: str | None = None) -> None:
    items = "".join(f"<li>{escape(', '.join(words))}" for words in run.topics["words"])
    path.write_text(f"<!doctype html><meta charset=utf-8><ol start=0>{items}</ol>", "utf-8")
