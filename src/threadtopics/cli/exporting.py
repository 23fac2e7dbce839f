"""The command that writes a run's results for a paper."""

from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Any

from click import command, option

from threadtopics.cli.options import (
    baseline_option,
    json_option,
    level_option,
    load_at,
    output_option,
    run_argument,
    weight_option,
)
from threadtopics.cli.printing import show, show_json

if TYPE_CHECKING:
    from threadtopics.report.export.clearance import Withheld


@command()
@run_argument
@output_option(required=True)
@option("--anonymous", is_flag=True, help="Leave out text, names, ids, times and rare words.")
@option("--by", metavar="COLUMN", help="Compare the groups of a column, or years.")
@option("--period", metavar="NAME", help="hour, day, week, month, quarter, half-year, year.")
@weight_option
@baseline_option
@option(
    "--allow",
    multiple=True,
    metavar="A,B",
    help="Words or labels to deposit although they would be withheld.",
)
@level_option
@json_option
def export(run: Path, output: Path, level: str, as_json: bool, **options: Any) -> None:
    """Write figures with their tables, a workbook and a methods paragraph."""
    exported = load_at(run, level).export(output, **options)
    if as_json:
        show_json(asdict(exported))
        return
    for note in [*exported.notes, *exported.checks]:
        show(note)
    if exported.withheld:
        show()
        show("Withheld, and listed only here. To let something in, add --allow WORD.")
        for why, texts in _by_reason(exported.withheld).items():
            show(f"  {why}: {', '.join(texts)}")
        show()
    show(f"Wrote {output}: {', '.join(exported.files)}.")


def _by_reason(withheld: "list[Withheld]") -> dict[str, list[str]]:
    lines: dict[str, list[str]] = {}
    for each in withheld:
        lines.setdefault(f"{each.kind}, {each.reason}", []).append(each.text)
    return lines
