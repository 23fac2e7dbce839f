"""How a ledger and a run are printed."""

from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any

from threadtopics.cli.printing import show, show_json, show_table
from threadtopics.wording import counted

if TYPE_CHECKING:
    from threadtopics.api.run import Run

_WORDS_SHOWN = 10
_LANGUAGES_SHOWN = 5
_PASSAGES_SHOWN = 3
_TAKERS_SHOWN = 3


def show_ledger(ledger: Mapping[str, Any]) -> None:
    show(
        f"Read {counted(ledger['rows_read'], 'row')} ({ledger['format']}): "
        f"{counted(ledger['messages'], 'message')} in {counted(ledger['threads'], 'thread')}, "
        f"{counted(ledger['replies_linked'], 'reply', 'replies')} linked."
    )
    links = {name: ledger[name] for name in ("missing_parents", "chat_links") if ledger[name]}
    groups = {
        "Dropped": ledger["dropped"],
        "Repaired": ledger["repaired"],
        "Counted": links | ledger["noted"],
    }
    for heading, counts in groups.items():
        if counts:
            entries = (_entry(name, count, ledger["ids"]) for name, count in counts.items())
            show(f"{heading}: {'; '.join(entries)}.")
    _show_words(ledger)
    for entry in ledger["filters"]:
        if entry["option"] == "where":
            values = " or ".join(map(repr, entry["matched"]))
            show(f"Kept where {entry['column']} is {values}, which left out {entry['dropped']:,}.")
    for guess in ledger["guesses"]:
        show(f"Guessed: {guess}")
    for place in ledger["damaged"]:
        show(f"Damaged: {place}")


def _show_words(ledger: Mapping[str, Any]) -> None:
    """`inspect` splits no words, so its ledger has none of this."""
    if len(languages := list(ledger.get("languages", {}).items())) > 1:
        shown = ", ".join(f"{code} {count:,}" for code, count in languages[:_LANGUAGES_SHOWN])
        show(f"Languages: {shown}{' and others' * (len(languages) > _LANGUAGES_SHOWN)}.")
    for reason, counts in ledger.get("set_aside", {}).items():
        words, messages = counted(counts["words"], "word"), counted(counts["messages"], "message")
        show(f"Set aside: {words} of {reason.replace('_', ' ')}, in {messages}.")
    for entry in ledger.get("passages", [])[:_PASSAGES_SHOWN]:
        show(f"  {counted(entry['count'], 'time')}: {entry['passage']}")


def show_topics(run: "Run", as_json: bool) -> None:
    show_topic_rows(run.topics.to_dicts(), as_json)


def show_topic_rows(topics: list[dict[str, Any]], as_json: bool) -> None:
    if as_json:
        show_json(topics)
        return
    rows = [(*_summary(row, "topic"), row["theme"], _words(row)) for row in topics]
    headings = ["id", "name", "messages", "share", "theme", "words"]
    show_table(headings, rows, {"id", "messages", "share", "theme"})


def show_themes(run: "Run", as_json: bool, least_topics: int = 1) -> None:
    themes = [row for row in run.themes.to_dicts() if len(row["topics"]) >= least_topics]
    if as_json:
        show_json(themes)
        return
    rows = [(*_summary(row, "theme"), ", ".join(map(str, row["topics"]))) for row in themes]
    headings = ["theme", "name", "messages", "share", "topics"]
    show_table(headings, rows, {"theme", "messages", "share"})


def _summary(row: Mapping[str, Any], id: str) -> tuple[object, ...]:
    return row[id], row["name"], f"{row['messages']:,}", f"{row['share']:.1%}"


def _words(row: Mapping[str, Any]) -> str:
    return ", ".join(row["words"][:_WORDS_SHOWN])


def show_new_run(run: "Run", output: Path, as_json: bool) -> None:
    model = run.stored.manifest.model
    if as_json:
        show_json(_described(run, output))
        return
    _show_account(run)
    if model.k_reason and run.stored.manifest.command == "fit":
        show(f"Chose {counted(run.topics.height, 'topic')}: {model.k_reason}.")
    show()
    show_topics(run, as_json=False)
    if run.themes.height < run.topics.height:
        show()
        show_themes(run, as_json=False, least_topics=2)
    _show_codebook(run)
    show()
    show(f"Open {output / 'report.html'} to explore the topics.")


def _show_codebook(run: "Run") -> None:
    from threadtopics.analysis.codebook import lost_to

    def kept(row: Mapping[str, Any], count: str) -> tuple[str, str]:
        return f"{row[count]:,}", f"{row[f'{count}_kept'] / row[count]:.0%}" if row[count] else ""

    def takers(row: dict[str, Any]) -> str:
        return ", ".join(
            f"{to['own']:,} to {'no topic' if to['topic'] is None else to['topic']}"
            for to in lost_to(row)[:_TAKERS_SHOWN]
        )

    if codes := run.codebook().to_dicts():
        rows = [
            (
                row["code"] or row["name"],
                ", ".join(map(str, row["topics"])),
                *kept(row, "with_words"),
                *kept(row, "own"),
                takers(row),
            )
            for row in codes
        ]
        counts = ["with its words", "kept", "its own", "kept"]
        show()
        show("Messages that hold a code's words; its own hold more of them than of any other's.")
        show_table(
            ["code", "id", *counts, "own messages that went elsewhere"], rows, {"id", *counts}
        )


def show_update(run: "Run", output: Path, as_json: bool) -> None:
    n_added, changes = run.stored.manifest.updates[-1].messages_added, run.changes().to_dicts()
    new, grown = ([row for row in changes if row["new"] == is_new] for is_new in (True, False))
    if as_json:
        found = {"messages_added": n_added, "new_topics": new, "grown_topics": grown}
        show_json(_described(run, output) | found)
        return
    show(f"Added {counted(n_added, 'message')}. With those of the earlier run:")
    _show_account(run)
    show()
    show("New topics:" if new else "No new topic was found.")
    if new:
        rows = [_summary(row, "topic") for row in new]
        show_table(["id", "name", "messages", "share"], rows, {"id", "messages", "share"})
    if grown:
        show()
        show("Topics that grew:")
        rows = [
            (
                *_summary(row, "topic"),
                f"{row['messages'] - row['messages_before']:+,}",
                f"{row['share_before']:.1%}",
            )
            for row in grown
        ]
        headings = ["id", "name", "messages", "share", "gained", "share before"]
        show_table(headings, rows, {*headings} - {"name"})
    show()
    show(f"Open {output / 'report.html'} to explore the topics.")


def _described(run: "Run", output: Path) -> dict[str, Any]:
    return {
        "run": output,
        "model": run.manifest["model"],
        "ledger": run.ledger,
        "topics": run.topics.to_dicts(),
        "themes": run.themes.to_dicts(),
        "codebook": run.codebook().to_dicts(),
    }


def _show_account(run: "Run") -> None:
    basis = run.ledger["basis"]
    show_ledger(run.ledger)
    if basis["context"] or basis["none"]:
        show(
            f"Without usable words: {counted(basis['context'] + basis['none'], 'message')} "
            f"({basis['context']:,} with a topic from their thread, {basis['none']:,} with none)."
        )
    if "unlike" in basis:
        show(f"In threads that fit no topic: {counted(basis['unlike'], 'message')}.")


def _entry(name: str, count: int, ids: dict[str, list[str]]) -> str:
    entry = f"{name.replace('_', ' ')} {count:,}"
    if name in ids:
        entry += f" ({', '.join(ids[name][:5])}{', ...' if len(ids[name]) > 5 else ''})"
    return entry
