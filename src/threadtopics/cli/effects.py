"""The command that estimates how a column changes each topic's share."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from click import command, get_current_context, option

from threadtopics.cli.options import (
    baseline_option,
    json_option,
    level_option,
    load_at,
    run_argument,
    weight_option,
)
from threadtopics.cli.printing import show, show_json, show_table
from threadtopics.errors import SettingError


@command(context_settings={"allow_extra_args": True})
@run_argument
@option("--by", required=True, metavar="COLUMN", help="A column, depth, or a period such as year.")
@option("--control", multiple=True, metavar="COLUMN...", help="Columns to hold equal.")
@baseline_option
@option(
    "--categorical",
    multiple=True,
    metavar="COLUMN",
    help="Take its numbers for groups, not amounts.",
)
@option(
    "--cluster", default="thread", metavar="NAME", help="Cluster the errors by thread or author."
)
@weight_option
@level_option
@json_option
def effects(
    run: Path, control: tuple[str, ...], cluster: str, level: str, as_json: bool, **options: Any
) -> None:
    """Estimate how a group or time changes each topic's share, with controls."""
    more_controls = get_current_context().args  # An option of click takes only one value.
    if more_controls and not control:
        raise SettingError(f"--by takes one column; put --control before '{more_controls[0]}'.")
    controls = [*control, *more_controls]
    table = load_at(run, level).effects(control=controls, cluster=cluster, **options)
    rows = table.to_dicts()
    if as_json:
        show_json(rows)
        return
    prefixes = ["", "corrected_"][: 1 + ("corrected_effect" in table.columns)]
    figures = ["effect", "95% interval", "p", "corrected", "95% interval", "p"][: 3 * len(prefixes)]
    show_table(
        ["id", rows[0]["column"], *figures, "name"],
        [
            [row["topic"], row["term"], *(c for p in prefixes for c in _cells(row, p)), row["name"]]
            for row in rows
        ],
        ["id", *figures],
    )
    against = "" if rows[0]["baseline"] is None else f", against '{rows[0]['baseline']}'"
    show()
    show(f"Effects are in percentage points{against}, with errors clustered by {cluster}.")


def _cells(row: Mapping[str, Any], prefix: str) -> list[str]:
    effect, low, high, p = (row[prefix + name] for name in ("effect", "low", "high", "p"))
    if effect is None:
        return ["-"] * 3
    # A slope for each unit of a large number is tiny.
    size = abs(effect) if low is None else high - low
    form = "+.2g" if 1e-12 < size < 0.002 else "+.1f"
    if low is None:
        return [f"{100 * effect:{form}}", "-", "-"]
    interval = f"{100 * low:{form}} to {100 * high:{form}}"
    return [f"{100 * effect:{form}}", interval, "<.001" if p < 0.001 else f"{p:.3f}"]
