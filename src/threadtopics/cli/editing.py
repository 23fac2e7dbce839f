"""The commands that list and edit a run's topics."""

from pathlib import Path

from click import argument, command, option

import threadtopics
from threadtopics.cli.options import PATH, json_option, run_argument, seed_option
from threadtopics.cli.printing import show, show_json
from threadtopics.cli.summaries import show_themes, show_topic_rows, show_topics
from threadtopics.errors import SettingError


@command()
@run_argument
@json_option
def topics(run: Path, as_json: bool) -> None:
    """List the topics: id, name, size and top words."""
    from threadtopics.api.listing import listed_topics

    show_topic_rows(listed_topics(run), as_json)


@command()
@run_argument
@option("-n", "n_themes", type=int, metavar="N", help="First group the topics into N themes.")
@option("--regroup", is_flag=True, help="First group them anew, into as many as the data suggests.")
@json_option
def themes(run: Path, n_themes: int | None, regroup: bool, as_json: bool) -> None:
    """List the broad themes, each with its topics."""
    opened = threadtopics.load(run)
    show_themes(opened.regroup(n_themes) if regroup or n_themes is not None else opened, as_json)


@command()
@run_argument
@argument("topic", type=int, metavar="ID", help="The topic's or theme's id.")
@argument("name", help="Its new name.")
@option("--theme", is_flag=True, help="Name a theme, not a topic.")
@json_option
def rename(run: Path, topic: int, name: str, theme: bool, as_json: bool) -> None:
    """Give a topic or a theme a name of your own."""
    if theme:
        show_themes(threadtopics.load(run).rename_theme(topic, name), as_json)
    else:
        show_topics(threadtopics.load(run).rename(topic, name), as_json)


@command()
@run_argument
@argument("ids", type=int, nargs=-1, required=True, metavar="ID ID...", help="The topics to join.")
@json_option
def merge(run: Path, ids: tuple[int, ...], as_json: bool) -> None:
    """Join topics under the lowest of their ids, and relabel the messages."""
    show_topics(threadtopics.load(run).merge(*ids), as_json)


@command()
@run_argument
@argument("topic", type=int, metavar="ID", help="The topic to divide.")
@option(
    "--topics", "-k", type=int, metavar="N", help="How many parts. By default the data decides."
)
@seed_option
@json_option
def split(run: Path, topic: int, topics: int | None, seed: int, as_json: bool) -> None:
    """Divide a topic into finer ones with new ids. The other topics keep their messages."""
    show_topics(threadtopics.load(run).split(topic, topics, seed=seed), as_json)


@command()
@run_argument
@argument("topic", type=int, metavar="ID", help="The topic's id.")
@argument("theme", help="A theme's id, or 'new'.")
@json_option
def move(run: Path, topic: int, theme: str, as_json: bool) -> None:
    """Put a topic into another theme."""
    if theme.lower() != "new" and not theme.isdecimal():
        raise SettingError(f"Give a theme's id or 'new', not '{theme}'.")
    chosen = int(theme) if theme.isdecimal() else None
    show_themes(threadtopics.load(run).move(topic, chosen), as_json)


@command()
@run_argument
@argument("file", type=PATH, help="A file saved from report.html.")
@json_option
def edit(run: Path, file: Path, as_json: bool) -> None:
    """Apply the names, merges and moves that you chose in the report."""
    show_topics(threadtopics.load(run).edit(file), as_json)


@command()
@run_argument
@json_option
def undo(run: Path, as_json: bool) -> None:
    """Take back the last rename, merge, split, move or edit."""
    show_topics(threadtopics.load(run).undo(), as_json)


@command()
@run_argument
@option("--by", metavar="COLUMN", help="Compare the groups of this column.")
@option("--baseline", metavar="GROUP", help="Set the other groups against this one.")
@json_option
def report(run: Path, by: str | None, baseline: str | None, as_json: bool) -> None:
    """Write report.html again."""
    page = run / threadtopics.load(run).report(by, baseline=baseline).name
    if as_json:
        show_json({"report": page})
    else:
        show(f"Wrote {page}.")
