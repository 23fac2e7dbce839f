"""The commands that list and edit a run's topics."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option, Typer

import threadtopics
from threadtopics.cli.options import AsJson, RunFolder, Seed
from threadtopics.cli.printing import show, show_json
from threadtopics.cli.summaries import show_themes, show_topic_rows, show_topics
from threadtopics.errors import SettingError

commands = Typer()


@commands.command()
def topics(run: RunFolder, as_json: AsJson = False) -> None:
    """List the topics: id, name, size and top words."""
    from threadtopics.api.listing import listed_topics

    show_topic_rows(listed_topics(run), as_json)


@commands.command()
def themes(
    run: RunFolder,
    n_themes: Annotated[
        int | None, Option("-n", metavar="N", help="First group the topics into N themes.")
    ] = None,
    regroup: Annotated[
        bool, Option("--regroup", help="First group them anew, into as many as the data suggests.")
    ] = False,
    as_json: AsJson = False,
) -> None:
    """List the broad themes, each with its topics."""
    opened = threadtopics.load(run)
    show_themes(opened.regroup(n_themes) if regroup or n_themes is not None else opened, as_json)


@commands.command()
def rename(
    run: RunFolder,
    topic: Annotated[int, Argument(metavar="ID", help="The topic's or theme's id.")],
    name: Annotated[str, Argument(metavar="NAME", help="Its new name.")],
    theme: Annotated[bool, Option("--theme", help="Name a theme, not a topic.")] = False,
    as_json: AsJson = False,
) -> None:
    """Give a topic or a theme a name of your own."""
    if theme:
        show_themes(threadtopics.load(run).rename_theme(topic, name), as_json)
    else:
        show_topics(threadtopics.load(run).rename(topic, name), as_json)


@commands.command()
def merge(
    run: RunFolder,
    ids: Annotated[list[int], Argument(metavar="ID ID...", help="The topics to join.")],
    as_json: AsJson = False,
) -> None:
    """Join topics under the lowest of their ids, and relabel the messages."""
    show_topics(threadtopics.load(run).merge(*ids), as_json)


@commands.command()
def split(
    run: RunFolder,
    topic: Annotated[int, Argument(metavar="ID", help="The topic to divide.")],
    n_topics: Annotated[
        int | None,
        Option("--topics", "-k", metavar="N", help="How many parts. By default the data decides."),
    ] = None,
    seed: Seed = 0,
    as_json: AsJson = False,
) -> None:
    """Divide a topic into finer ones with new ids. The other topics keep their messages."""
    show_topics(threadtopics.load(run).split(topic, n_topics, seed=seed), as_json)


@commands.command()
def move(
    run: RunFolder,
    topic: Annotated[int, Argument(metavar="ID", help="The topic's id.")],
    theme: Annotated[str, Argument(metavar="THEME", help="A theme's id, or 'new'.")],
    as_json: AsJson = False,
) -> None:
    """Put a topic into another theme."""
    if theme.lower() != "new" and not theme.isdecimal():
        raise SettingError(f"Give a theme's id or 'new', not '{theme}'.")
    chosen = int(theme) if theme.isdecimal() else None
    show_themes(threadtopics.load(run).move(topic, chosen), as_json)


@commands.command()
def edit(
    run: RunFolder,
    file: Annotated[Path, Argument(metavar="FILE", help="A file saved from report.html.")],
    as_json: AsJson = False,
) -> None:
    """Apply the names, merges and moves that you chose in the report."""
    show_topics(threadtopics.load(run).edit(file), as_json)


@commands.command()
def undo(run: RunFolder, as_json: AsJson = False) -> None:
    """Take back the last rename, merge, split, move or edit."""
    show_topics(threadtopics.load(run).undo(), as_json)


@commands.command()
def report(
    run: RunFolder,
    by: Annotated[
        str | None, Option(metavar="COLUMN", help="Compare the groups of this column.")
    ] = None,
    baseline: Annotated[
        str | None, Option(metavar="GROUP", help="Set the other groups against this one.")
    ] = None,
    as_json: AsJson = False,
) -> None:
    """Write report.html again."""
    page = run / threadtopics.load(run).report(by, baseline=baseline).name
    if as_json:
        show_json({"report": page})
    else:
        show(f"Wrote {page}.")
