"""The commands with which a run's messages are read."""

import json
import sys
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Option, Typer

import threadtopics
from threadtopics.cli.options import AsJson, RunFolder
from threadtopics.cli.printing import say, show, show_json, show_table
from threadtopics.wording import counted

if TYPE_CHECKING:
    import polars as pl

commands = Typer()

_TOPICS_NAMED = 5


def _option(metavar: str, text: str, *flags: str) -> Any:
    return Option(*flags, metavar=metavar, help=text)


@commands.command()
def messages(
    run: RunFolder,
    search: Annotated[
        str, _option("WORDS", 'Whole words, a "phrase", a start*, this OR that, or -unwanted.')
    ] = "",
    topic: Annotated[list[int] | None, _option("ID", "Keep this topic. May be repeated.")] = None,
    theme: Annotated[list[int] | None, _option("ID", "Keep this theme. May be repeated.")] = None,
    role: Annotated[list[str] | None, _option("NAME", "Keep this role. May be repeated.")] = None,
    since: Annotated[str | None, _option("DATE", "Keep this day and later.")] = None,
    until: Annotated[str | None, _option("DATE", "Keep this day and earlier.")] = None,
    where: Annotated[
        list[str] | None, _option("COLUMN=VALUE", "Keep rows with this value. May be repeated.")
    ] = None,
    by: Annotated[str | None, _option("COLUMN", "Group this column as the report does.")] = None,
    group: Annotated[str | None, _option("NAME", "Keep this one of its groups.")] = None,
    min_probability: Annotated[float | None, _option("X", "Keep topics this sure or more.")] = None,
    max_probability: Annotated[float | None, _option("X", "Keep topics this sure or less.")] = None,
    parent_topic: Annotated[int | None, _option("ID", "Keep the replies to this topic.")] = None,
    parent_theme: Annotated[int | None, _option("ID", "Keep the replies to this theme.")] = None,
    depth: Annotated[str | None, _option("N", "Keep this depth, such as 0, 1 or 8+.")] = None,
    turns: Annotated[bool, Option("--turns", help="Keep replies that change the topic.")] = False,
    outcome: Annotated[
        str | None, _option("NAME", "Keep what opens unanswered, long_dispute or derailed threads.")
    ] = None,
    like: Annotated[str | None, _option("ID", "Keep the 200 messages most like this one.")] = None,
    order: Annotated[
        str, _option("NAME", "input, random, newest, oldest, surest or least-sure.")
    ] = "input",
    n: Annotated[int | None, _option("N", "How many to give: 20, or all with -o.", "-n")] = None,
    offset: Annotated[int, _option("N", "Skip this many first.")] = 0,
    output: Annotated[
        Path | None, _option("FILE", "Write them to a .csv, .xlsx or .parquet.", "--output", "-o")
    ] = None,
    as_json: AsJson = False,
) -> None:
    """Search and filter the messages."""
    options = {name: value for name, value in locals().items() if name not in ("run", "as_json")}
    opened = threadtopics.load(run)
    found = opened.find_messages(**options)
    if as_json:
        tables = ("messages", "by_topic", "over_time")
        listed = {name: _json_rows(getattr(found, name)) for name in tables}
        show_json({"total": found.total, **listed})
        return
    if output is None and found.messages.height:
        rows = found.messages.select("id", "topic", "probability", "text").iter_rows()
        show_table(
            ("id", "topic", "probability", "text"),
            (
                (name, *(("", "") if topic is None else (topic, f"{sure:.2f}")), _one_line(text))
                for name, topic, sure, text in rows
            ),
            right=("topic", "probability"),
        )
    names = dict(opened.topics.select("topic", "name").iter_rows())
    spread = "; ".join(
        f"{size:,} " + ("without a topic" if topic is None else f"in {topic} ({names[topic]})")
        for topic, size in found.by_topic.head(_TOPICS_NAMED).iter_rows()
    )
    more = "; ..." * (found.by_topic.height > _TOPICS_NAMED)
    say(f"Found {counted(found.total, 'message')}{': ' * bool(spread)}{spread}{more or '.'}")
    if output is not None:
        show(f"Wrote {output}.")
    elif offset + found.messages.height < found.total:
        say("Show more with -n, or write them all to a file with -o.")


@commands.command()
def explore(
    run: RunFolder,
    port: Annotated[int | None, _option("N", "The port to use. Any free one by default.")] = None,
    no_browser: Annotated[bool, Option("--no-browser", help="Only print the address.")] = False,
    as_json: AsJson = False,
) -> None:
    """Read, search and tidy every message, in your browser."""
    with threadtopics.explore(run, port=port, browser=not no_browser) as explorer:
        if as_json:
            show(json.dumps({"url": explorer.url}))
        else:
            show(explorer.url)
        sys.stdout.flush()
        say("The explorer is open at that address, on this computer only. Press Ctrl-C to stop it.")
        with suppress(KeyboardInterrupt):
            explorer.wait()


def _json_rows(table: "pl.DataFrame") -> Any:
    import polars as pl

    return json.loads(table.with_columns(pl.col(pl.Binary).bin.encode("hex")).write_json())


def _one_line(text: str) -> str:
    """A mark keeps a title apart from its body."""
    return " ¶ ".join(" ".join(line.split()) for line in text.splitlines() if line.strip())
