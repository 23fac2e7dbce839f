"""The commands that make and score studies with human raters."""

from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

from click import argument, option

import threadtopics
from threadtopics.api.keywords import ScreeningKeywords, SheetKeywords
from threadtopics.cli.coding import show_coding_scores
from threadtopics.cli.options import (
    PATH,
    OrderedGroup,
    comma_list,
    json_option,
    output_option,
    run_argument,
    with_options,
)
from threadtopics.cli.printing import show, show_json, show_table
from threadtopics.wording import counted

study = OrderedGroup("study", help="Let people judge topics: make sheets and score them.")

runs_argument = argument(
    "runs", type=PATH, nargs=-1, required=True, metavar="RUN...", help="Run folders."
)
answers_argument = argument(
    "answers",
    type=PATH,
    nargs=-1,
    metavar="[ANSWERS...]",
    help="Raters' files or folders. By default STUDY/answers.",
)
topics_option = option(
    "--topics", type=int, metavar="<int>", help="Draw this many topics of each run, not all."
)
words_option = option(
    "--words", type=int, metavar="<int>", help="Words of a topic: 20 to rate, 15 to compare."
)

_IDS_SHOWN = 12


@study.command()
@runs_argument
@output_option(required=True)
@topics_option
@words_option
@json_option
@with_options(SheetKeywords)
def rating(**options: Any) -> None:
    """Make sheets on which people rate each topic from 1 to 5."""
    _make("rating", **options)


@study.command()
@runs_argument
@output_option(required=True)
@topics_option
@json_option
@with_options(SheetKeywords)
def intrusion(**options: Any) -> None:
    """Make sheets on which people find the odd word."""
    _make("intrusion", **options)


@study.command()
@runs_argument
@output_option(required=True)
@option(
    "--metrics", default="cosine,js,hellinger,wem", metavar="A,B", help="The metrics to compare."
)
@option("--questions", default=50, metavar="<int>", help="Questions for each pair of metrics.")
@option(
    "--bases",
    default=30,
    metavar="<int>",
    help="Ask about this many of a run's most coherent topics.",
)
@words_option
@json_option
@with_options(SheetKeywords)
def pairwise(metrics: str, **options: Any) -> None:
    """Make sheets on which people judge similarity metrics."""
    _make("pairwise", metrics=comma_list([metrics]), **options)


@study.command()
@run_argument
@output_option(required=True)
@option("-n", default=300, metavar="N", help="How many messages to draw.")
@json_option
@with_options(SheetKeywords)
def coding(run: Path, **options: Any) -> None:
    """Make sheets on which people code a random sample of messages."""
    _make("coding", [run], **options)


@study.command()
@argument("folder", type=PATH, metavar="STUDY", help="A study, or a table of votes.")
@answers_argument
@output_option(help="Write a CSV file with a row a question.")
@option("--run", type=PATH, metavar="RUN", help="A coding study's run, if it has moved.")
@json_option
@with_options(ScreeningKeywords)
def score(folder: Path, answers: tuple[Path, ...], as_json: bool, **options: Any) -> None:
    """Read the raters' files and give the result."""
    result = threadtopics.score_study(folder, answers, **options)
    if as_json:
        show_json(result)
        return
    if result["kind"] == "coding":
        show_coding_scores(result)
    else:
        (_show_pairs if result["kind"] == "pairwise" else _show_quality)(result)
        undefined = "undefined (it needs questions with two answers, and answers of two kinds)"
        kappa = undefined if result["kappa"] is None else f"{result['kappa']:.3f}"
        show(f"Fleiss' kappa over all questions: {kappa}")
    _show_raters(result["raters"])
    _show_what_is_lacking(result)


@study.command()
@argument("folder", type=PATH, metavar="STUDY", help="A study's folder.")
@answers_argument
@json_option
@with_options(ScreeningKeywords)
def more(folder: Path, answers: tuple[Path, ...], as_json: bool, **options: Any) -> None:
    """Make sheets of the questions that need more answers."""
    made = threadtopics.extend_study(folder, answers, **options)
    if as_json:
        show_json(made)
    elif made["sheets"]:
        _show_sheets(made, folder)
        if made["sheets_out"]:
            show(f"This includes the questions of {', '.join(made['sheets_out'])}, not back yet.")
    else:
        show("No question needs more answers.")


def _make(kind: str, runs: Iterable[Path], output: Path, as_json: bool, **options: Any) -> None:
    made = threadtopics.make_study(kind, runs, output, **options)
    if as_json:
        show_json(made)
    else:
        _show_sheets(made, output)


def _show_sheets(made: Mapping[str, Any], folder: Path) -> None:
    first, *rest = made["sheets"]
    show(
        f"Wrote {counted(made['questions'], 'question')} on {counted(len(made['sheets']), 'sheet')}"
        f" of up to {max(made['sheets'].values())} to {made['for_raters']}: "
        f"{first}{f' to {rest[-1]}' if rest else ''}."
    )
    show(f"Give each rater one, as .html, .xlsx or .csv. Keep {made['key']} to yourself.")
    show(f"Put what they return in {made['answers']}, then run: threadtopics study score {folder}")


def _show_quality(result: Mapping[str, Any]) -> None:
    measure = "mean rating" if result["kind"] == "rating" else "intruders found"
    figures = ["topics", "answers", measure, "standard error", "kappa"]
    rows = result["groups"]
    if len(result["settings"]) < len(rows):
        rows = sorted(rows + result["settings"], key=lambda row: (row["data"], row["n_topics"]))
    if len(result["settings"]) > 1:
        rows = rows + result["models"]
    show_table(
        ["data", "K", "model", *figures],
        [
            [row.get(label, "(all)") for label in ("data", "n_topics", "model")]
            + [row["topics"], row["answers"]]
            + [_figure(row[name], 2) for name in ("mean", "standard_error", "kappa")]
            for row in rows
        ],
        right=["K", *figures],
    )
    show()


def _show_pairs(result: Mapping[str, Any]) -> None:
    tests = ["signed-rank p", "rank-sum p"]
    figures = ["questions", "wins", "either", "unsettled", *tests, *result["difficulty"]]
    show_table(
        ["metrics", *figures],
        [
            [
                " vs ".join(pair["metrics"]),
                pair["questions"],
                "{}-{}".format(*pair["wins"]),
                pair["either"],
                pair["unsettled"],
                _figure(pair["signed_rank_p"], 3),
                _figure(pair["rank_sum_p"], 3),
                *pair["difficulty"].values(),
            ]
            for pair in result["pairs"]
        ],
        right=figures,
    )
    show()
    show("Wins are paired, so report the signed-rank test. Rank-sum reproduces ECIR 2019's table.")
    difficulty = ", ".join(f"{count:,} {name}" for name, count in result["difficulty"].items())
    show(f"{counted(result['votes'], 'vote')}: {difficulty}.")


def _show_raters(raters: list[dict[str, Any]]) -> None:
    if not raters:
        return
    show()
    show_table(
        ["rater", "answers", "checks passed", "seconds", "counted"],
        [
            [
                rater["rater"],
                rater["answers"],
                f"{rater['checks_passed']} of {rater['checks']}" if rater["checks"] else "-",
                _figure(rater["seconds"], 1),
                f"no: {rater['dropped']}" if rater["dropped"] else "yes",
            ]
            for rater in raters
        ],
        right=["answers", "checks passed", "seconds"],
    )


def _show_what_is_lacking(result: Mapping[str, Any]) -> None:
    for problem in result["problems"]:
        show(f"Left out: {problem}.")
    if result["sheets_out"]:
        show(f"Not back yet: {', '.join(result['sheets_out'])}.")
    if result["kind"] == "coding":
        return
    if lacking := [question["id"] for question in result["questions"] if question["votes_needed"]]:
        named = ", ".join(lacking[:_IDS_SHOWN]) + (", ..." if len(lacking) > _IDS_SHOWN else "")
        show(f"More answers are needed for {counted(len(lacking), 'question')}: {named}")
        if result["raters"]:
            show("'threadtopics study more' makes sheets of them.")


def _figure(value: float | None, decimals: int) -> str:
    return "-" if value is None else f"{value:.{decimals}f}"
