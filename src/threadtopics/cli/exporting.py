"""The command that writes a run's results for a paper."""

from dataclasses import asdict
from typing import Annotated

from typer import Option, Typer

import threadtopics
from threadtopics.cli.options import AsJson, Output, RunFolder
from threadtopics.cli.printing import show, show_json

commands = Typer()


@commands.command()
def export(
    run: RunFolder,
    output: Output,
    anonymous: Annotated[
        bool, Option("--anonymous", help="Leave out text, names, ids, times and rare words.")
    ] = False,
    by: Annotated[
        str | None, Option(metavar="COLUMN", help="Compare the groups of a column, or years.")
    ] = None,
    period: Annotated[
        str | None, Option(metavar="NAME", help="hour, day, week, month, quarter, half-year, year.")
    ] = None,
    weight: Annotated[
        str, Option(metavar="NAME", help="What counts once: message, thread or author.")
    ] = "message",
    as_json: AsJson = False,
) -> None:
    """Write figures with their tables, a workbook and a methods paragraph."""
    exported = threadtopics.load(run).export(
        output, anonymous=anonymous, by=by, period=period, weight=weight
    )
    if as_json:
        show_json(asdict(exported))
        return
    for note in exported.notes:
        show(note)
    show(f"Wrote {output}: {', '.join(exported.files)}.")
