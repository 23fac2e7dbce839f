"""Write a run's results for a paper: figures with their tables, a workbook and the methods."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

import polars as pl

from threadtopics.errors import SettingError, option
from threadtopics.execution.scratch import scratch_beside
from threadtopics.parallel import ordered_map, stop_if_abandoned
from threadtopics.report.export.clearance import Withheld
from threadtopics.report.export.coding_methods import about_coding
from threadtopics.report.export.deposit import Deposit, describe_run
from threadtopics.report.export.methods import methods_text
from threadtopics.report.export.tables import Views, coding_tables, draw, make_tables
from threadtopics.report.export.workbook import write_workbook
from threadtopics.store.files.export_folder import check_free, put_in_place, write_contents
from threadtopics.store.files.spreadsheet import write_csv
from threadtopics.store.stored_run import StoredRun

if TYPE_CHECKING:
    from matplotlib.figure import Figure

WORKBOOK, METHODS = "results.xlsx", "methods.txt"
_DECIMALS = 9


@dataclass(frozen=True)
class Exported:
    """What `export` wrote. Each of the `notes` names something that was left out.

    For a deposit, `checks` says what was and was not checked, and `withheld` lists what it does
    not show. Neither is written into the deposit.
    """

    path: Path
    files: list[str]
    notes: list[str]
    checks: list[str]
    withheld: list[Withheld]


def figures(
    run: StoredRun,
    by: str | None = None,
    *,
    period: str | None = None,
    weight: str = "message",
    baseline: str | None = None,
) -> dict[str, "Figure"]:
    """The figures of an export by name, as matplotlib objects to restyle."""
    views = Views.of(run, by or run.manifest.report_by, period, weight, baseline)
    return draw(make_tables(run, views)[0], views, run.level)


def export(
    run: StoredRun,
    path: str | Path,
    *,
    anonymous: bool = False,
    by: str | None = None,
    period: str | None = None,
    weight: str = "message",
    baseline: str | None = None,
    allow: str | Iterable[str] = (),
) -> Exported:
    """Write a folder of results at `path`, or only the workbook if it ends in .xlsx."""
    target = Path(path).expanduser()
    check_free(target)
    checks: list[str] = []
    withheld: list[Withheld] = []
    if anonymous:
        from threadtopics.pipeline.settings import as_names

        deposit = Deposit(run, Views.of(run, by, period, weight, baseline), as_names(allow))
        checks, withheld = deposit.checks, deposit.withheld
        run, views, notes = deposit.run, deposit.views, deposit.notes
    elif allow:
        raise SettingError(f"Use {option('allow')} together with {option('anonymous', True)}.")
    else:
        views = Views.of(run, by or run.manifest.report_by, period, weight, baseline)
        notes = []
    tables, missing = make_tables(run, views)
    # Only now, so that a deposit's rows and the work on the tables are not in memory together.
    if anonymous:
        rows = {name: run.titled(table) for name, table in deposit.rows().items()}
    else:
        rows = {"messages": run.by_topic().scan_messages()}
    coding = coding_tables(run, anonymous=anonymous)
    if run.topic_map.definitions and not anonymous:
        from threadtopics.analysis.codebook import flat_codebook

        coding["codebook"] = flat_codebook(run)
    topics = run.topics.with_columns(pl.col("words").list.join(", "))
    methods = methods_text(
        run.manifest, weight, anonymous=anonymous, level=run.level, coding=about_coding(run)
    )

    with scratch_beside(target) as scratch:
        folder = scratch.subfolder("export")
        sheets = {
            name: _rounded(run.titled(table.lazy()).collect())
            for name, table in ({f"{run.level}s": topics} | tables | coding).items()
        }
        notes = [*missing, *notes]
        workbook = partial(
            write_workbook,
            folder / WORKBOOK,
            {name: table.lazy() for name, table in (sheets | rows).items()},
            [*notes, *methods.strip().split("\n\n")],
            scratch.subfolder("sheets"),
        )
        if target.suffix.lower() == ".xlsx" and not target.is_dir():
            notes += workbook()
            put_in_place(folder / WORKBOOK, target)
            return Exported(target, [target.name], notes, checks, withheld)

        def save_figures() -> list[str]:
            for name, figure in draw(tables, views, run.level).items():
                stop_if_abandoned()
                figure.savefig(folder / f"{name}.svg")
            return []

        # The figures keep Python busy, and the workbook polars and zlib.
        tasks: list[Callable[[], list[str]]] = [workbook, save_figures]
        for cut in ordered_map(lambda write: write(), tasks, jobs=2):
            notes += cut
        for name, table in (sheets | (rows if anonymous else {})).items():
            write_csv(table.lazy().collect(), folder / f"{name}.csv")
        (folder / METHODS).write_text(methods, encoding="utf-8")
        choices = {"anonymous": anonymous, "by": views.by, "weight": weight, "notes": notes}
        write_contents(folder, describe_run(run) | choices)
        files = sorted(file.name for file in folder.iterdir())
        put_in_place(folder, target)
    return Exported(target, files, notes, checks, withheld)


def _rounded(table: pl.DataFrame) -> pl.DataFrame:
    return table.with_columns(pl.col(pl.Float64).round(_DECIMALS))
