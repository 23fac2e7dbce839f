"""The command that compares models and numbers of topics."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

from click import command, option

import threadtopics
from threadtopics.analysis.scores.score_names import SCORE_NAMES, rounded
from threadtopics.api.keywords import FitKeywords
from threadtopics.cli.evaluating import labels_option
from threadtopics.cli.options import (
    comma_list,
    inputs_argument,
    jobs_option,
    json_option,
    output_option,
    scheduler_option,
    with_options,
)
from threadtopics.cli.printing import show, show_json, show_table
from threadtopics.errors import SettingError
from threadtopics.models.registry import DEFAULT_MODEL, MODELS

if TYPE_CHECKING:
    from threadtopics.workflows.compare import Comparison


# The files have the others too.
_PRINTED = ("npmi", "diversity", "redundancy", "stability", "held_out", "nmi")


@command()
@inputs_argument(required=True)
@output_option(required=True)
@option(
    "--topics", "-k", multiple=True, metavar="K,K", help="Numbers of topics. 10,20,40 by default."
)
@option("--model", multiple=True, metavar="A,B", help=f"Any of {', '.join(MODELS)}.")
@option("--seeds", default=3, metavar="<int>", help="How many seeds to fit each with.")
@labels_option
@option("--no-held-out", is_flag=True, help="Skip the second fit that scores held-out threads.")
@jobs_option
@scheduler_option
@option("--force", is_flag=True, help="Replace fits of another input or other settings.")
@json_option
@with_options(FitKeywords)
def compare(
    inputs: tuple[str, ...],
    output: Path,
    topics: tuple[str, ...],
    model: tuple[str, ...],
    labels: str | None,
    no_held_out: bool,
    as_json: bool,
    **options: Any,
) -> None:
    """Fit models by numbers of topics by seeds, and tabulate their scores. It can be resumed."""
    if topics:
        options["n_topics"] = list(map(_whole_number, comma_list(topics)))
    models = comma_list(model) if model else DEFAULT_MODEL
    comparison = threadtopics.compare(
        inputs, output, models=models, labels=labels, held_out=not no_held_out, **options
    )
    if as_json:
        tables = {
            name: getattr(comparison, name).to_dicts() for name in ("table", "runs", "topics")
        }
        show_json({"folder": output, "unmeasurable": comparison.unmeasurable, **tables})
        return
    _show_table(comparison)
    _show_unmeasurable(comparison, has_labels=labels is not None)
    show()
    show(f"Open {output / 'comparison.html'} for all scores, charts and each topic's stability.")
    show(f"Each fit is a run in {output / 'runs'}.")


def _whole_number(text: str) -> int:
    try:
        return int(text)
    except ValueError:
        raise SettingError(f"Give -k whole numbers, as in -k 10,20,40, not '{text}'.") from None


def _show_table(comparison: "Comparison") -> None:
    table = comparison.table
    names = [name for name in (*_PRINTED, "hashtag_coherence_10") if table[name].count()]
    rows = [
        (row["model"], row["k"], *(_with_spread(row, name) for name in names))
        for row in table.to_dicts()
    ]
    numbers = ["K", *(SCORE_NAMES[name].title for name in names)]
    show_table(["model", *numbers], rows, numbers)
    show()
    if (seeds := table["seeds"].unique().sort().to_list()) != [1]:
        show(f"Mean ± standard deviation over {' or '.join(map(str, seeds))} seeds.")
    if lower := [SCORE_NAMES[name].title for name in names if SCORE_NAMES[name].lower_is_better]:
        show(f"Higher is better, except for {' and '.join(lower)}.")


def _show_unmeasurable(comparison: "Comparison", *, has_labels: bool) -> None:
    for name, reason in comparison.unmeasurable.items():
        if name in _PRINTED and (has_labels or name != "nmi"):
            show(f"Unmeasurable, as {reason}: {SCORE_NAMES[name].title}.")


def _with_spread(row: dict[str, Any], name: str) -> str:
    spread = row[f"{name}_sd"]
    return rounded(row[name], name) + ("" if spread is None else f" ±{rounded(spread, name)}")
