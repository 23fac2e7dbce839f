"""The commands with which a run's messages are read."""

import json
import sys
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any

from click import command, option

import threadtopics
from threadtopics.cli.options import json_option, output_option, run_argument
from threadtopics.cli.printing import say, show, show_json, show_table
from threadtopics.wording import counted

if TYPE_CHECKING:
    import polars as pl


_TOPICS_NAMED = 5


@command()
@run_argument
@option(
    "--search",
    default="",
    show_default=False,
    metavar="WORDS",
    help='Whole words, a "phrase", a start*, this OR that, or -unwanted.',
)
@option("--topic", type=int, multiple=True, metavar="ID", help="Keep this topic. May be repeated.")
@option("--theme", type=int, multiple=True, metavar="ID", help="Keep this theme. May be repeated.")
@option("--role", multiple=True, metavar="NAME", help="Keep this role. May be repeated.")
@option("--since", metavar="DATE", help="Keep this day and later.")
@option("--until", metavar="DATE", help="Keep this day and earlier.")
@option(
    "--where",
    multiple=True,
    metavar="COLUMN=VALUE",
    help="Keep rows with this value. May be repeated.",
)
@option("--by", metavar="COLUMN", help="Group this column as the report does.")
@option("--group", metavar="NAME", help="Keep this one of its groups.")
@option("--min-probability", type=float, metavar="X", help="Keep topics this sure or more.")
@option("--max-probability", type=float, metavar="X", help="Keep topics this sure or less.")
@option("--parent-topic", type=int, metavar="ID", help="Keep the replies to this topic.")
@option("--parent-theme", type=int, metavar="ID", help="Keep the replies to this theme.")
@option("--depth", metavar="N", help="Keep this depth, such as 0, 1 or 8+.")
@option("--turns", is_flag=True, help="Keep replies that change the topic.")
@option(
    "--outcome",
    metavar="NAME",
    help="Keep what opens unanswered, long_dispute or derailed threads.",
)
@option("--like", metavar="ID", help="Keep the 200 messages most like this one.")
@option(
    "--order",
    default="input",
    metavar="NAME",
    help="input, random, newest, oldest, surest or least-sure.",
)
@option("-n", type=int, metavar="N", help="How many to give: 20, or all with -o.")
@option("--offset", default=0, metavar="N", help="Skip this many first.")
@output_option(help="Write them to a .csv, .xlsx or .parquet.", metavar="FILE")
@json_option
def messages(run: Path, offset: int, output: Path | None, as_json: bool, **options: Any) -> None:
    """Search and filter the messages."""
    given = {name: value for name, value in options.items() if value != ()}
    opened = threadtopics.load(run)
    found = opened.find_messages(offset=offset, output=output, **given)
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


@command()
@run_argument
@option("--port", type=int, metavar="N", help="The port to use. Any free one by default.")
@option("--no-browser", is_flag=True, help="Only print the address.")
@json_option
def explore(run: Path, port: int | None, no_browser: bool, as_json: bool) -> None:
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
