"""The command that keeps and scores people's codes."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from click import command, option

import threadtopics
from threadtopics.cli.options import PATH, json_option, level_option, load_at, run_argument
from threadtopics.cli.printing import show, show_json, show_table
from threadtopics.errors import SettingError
from threadtopics.wording import counted


@command()
@run_argument
@option("--add", type=PATH, metavar="FILE", help="Keep a table with the columns id and code.")
@option("--coder", metavar="NAME", help="Who coded the table's rows that name nobody.")
@option("--random", is_flag=True, help="The table is a simple random sample of the run's messages.")
@option("--rest-as-other", is_flag=True, help="Take codes that name no topic for another subject.")
@option("--drop", metavar="NAME", help="Remove this coder's codes.")
@level_option
@json_option
def codes(
    run: Path, add: Path | None, drop: str | None, level: str, as_json: bool, **about_table: Any
) -> None:
    """Compare the topics with people's codes, and add your own table of them."""
    if add is None and any(about_table.values()):
        raise SettingError("These options are about a table of codes; name it with --add.")
    opened = threadtopics.load(run)
    if drop is not None:
        opened.drop_codes(drop)
    if add is not None:
        opened.add_codes(add, **about_table)
    (show_json if as_json else show_coding_scores)(load_at(run, level).score_codes())


def show_coding_scores(scores: Mapping[str, Any]) -> None:
    if scores["topics"]:
        _show_topics(scores)
        _show_confusions(scores)
        show(
            f"{counted(len(scores['coders']), 'coder')} coded "
            f"{counted(scores['messages'], 'message')}. They chose the model's label for "
            f"{_with_interval(scores, 'accuracy')} of "
            f"{'the messages' if scores['sampled'] else 'those'} whose label they could choose."
        )
        alpha = "undefined (it needs messages with two coders, and codes of two kinds)"
        if scores["alpha"] is not None:
            alpha = f"{scores['alpha']:.3f}, on {counted(scores['coded_twice'], 'message')}"
        show(f"Krippendorff's alpha between the coders: {alpha}")
    for note in scores["notes"]:
        show(note)


def _show_topics(scores: Mapping[str, Any]) -> None:
    is_corrected = any(row.get("corrected_share") is not None for row in scores["topics"])
    headings = ["coded", "precision", "recall", "raw share"]
    headings += ["corrected share", "to halve"] * is_corrected
    rows = []
    for row in scores["topics"] + scores["outside"] * is_corrected:
        cells = [row["coded"], *(_with_interval(row, n) for n in ("precision", "recall", "share"))]
        if is_corrected:
            cells += [_with_interval(row, "corrected_share", "corrected"), row["more_to_halve"]]
        rows.append([row["topic"], *("-" if cell is None else cell for cell in cells), row["name"]])
    show_table(["id", *headings, "name"], rows, ["id", *headings])
    if is_corrected:
        show()
        show("Brackets hold 95% intervals. A corrected share is of all messages.")
        show("'to halve' is about how many more coded messages would halve its interval.")
        if any(row["more_to_halve"] is None for row in scores["topics"]):
            show("Where it is '-', coding alone cannot: that takes more threads.")
    show()


def _show_confusions(scores: Mapping[str, Any]) -> None:
    names = {row["topic"]: row["name"] for row in scores["topics"] + scores["outside"]}
    rows = [
        [
            row["topic"],
            row["coded_as"],
            row["coded"],
            f"{row['share']:.0%}",
            f"{names[row['topic']]} -> {names[row['coded_as']]}",
        ]
        for row in scores["confusions"]
    ]
    if rows:
        headings = ["model", "coders", "coded", "of the topic"]
        show_table([*headings, "commonest confusions"], rows, headings)
        show()


def _with_interval(row: Mapping[str, Any], name: str, prefix: str | None = None) -> str:
    if row[name] is None:
        return "-"
    low, high = (row.get(f"{prefix or name}_{end}") for end in ("low", "high"))
    return f"{row[name]:.0%}" + (
        "" if low is None or high is None else f" ({100 * low:.0f}-{100 * high:.0f})"
    )
