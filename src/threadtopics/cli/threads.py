"""The command that lists a run's threads."""

from pathlib import Path

from click import command, option

from threadtopics.cli.options import json_option, level_option, load_at, output_option, run_argument
from threadtopics.cli.printing import show, show_json, show_table
from threadtopics.wording import counted

_ROWS_SHOWN = 20
_THREAD_COLUMNS = ("messages", "depth", "people", "opening_topic", "main_topic", "turns")


@command()
@run_argument
@output_option(help="Write all rows to .csv, .xlsx or .parquet.")
@option("--by-author", is_flag=True, help="Who opens subjects: one row an author.")
@level_option
@json_option
def threads(run: Path, output: Path | None, by_author: bool, level: str, as_json: bool) -> None:
    """One row a thread: its size, people, timing, topics, turns and unanswered question."""
    table = load_at(run, level).threads(output, by_author=by_author)
    rows = counted(table.height, "author" if by_author else "thread")
    if as_json:
        show_json(table.to_dicts())
    elif output:
        show(f"Wrote {rows} to {output}.")
    else:
        if not by_author:
            table = table.sort("messages", descending=True, maintain_order=True)
            table = table.select("thread_id", *_THREAD_COLUMNS, "unanswered")
        cells = [
            ["" if cell is None else cell for cell in row] for row in table[:_ROWS_SHOWN].rows()
        ]
        show_table(table.columns, cells, table.columns[1:])
        show()
        which = "who open most subjects" if by_author else "largest"
        cut = f"Of {rows}, these are the {_ROWS_SHOWN} {which}. " * (table.height > _ROWS_SHOWN)
        show(f"{cut}Add -o FILE for the whole table.")
