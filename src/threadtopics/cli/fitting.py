"""The commands that read conversations: inspect, fit, apply and update."""

from pathlib import Path
from typing import Any

from click import Context, ParameterSource, command, get_current_context, option

import threadtopics
from threadtopics.api.keywords import FitKeywords, ReadKeywords
from threadtopics.cli.options import (
    PATH,
    force_option,
    inputs_argument,
    jobs_option,
    json_option,
    output_option,
    run_argument,
    scheduler_option,
    seed_option,
    with_options,
)
from threadtopics.cli.printing import show, show_json
from threadtopics.cli.summaries import show_ledger, show_new_run, show_update
from threadtopics.errors import SettingError
from threadtopics.models.registry import DEFAULT_MODEL, MODELS

_FREE_IN_A_REPLAY = {"inputs", "output", "replay", "force", "jobs", "scheduler", "as_json"}


@command()
@inputs_argument(required=True)
@json_option
@with_options(ReadKeywords)
def inspect(inputs: tuple[str, ...], as_json: bool, **options: Any) -> None:
    """Say what was recognised, counted and repaired, without fitting."""
    ledger = threadtopics.inspect(inputs, **options)
    if as_json:
        show_json(ledger)
        return
    show_ledger(ledger)
    show(
        f"Largest thread: {ledger['largest_thread']:,}. Deepest reply: {ledger['deepest_reply']:,}."
    )
    show(f"Columns: {', '.join(ledger['columns'])}.")


@command()
@inputs_argument()
@output_option(required=True)
@option(
    "--topics",
    "-k",
    "n_topics",
    type=int,
    metavar="<int>",
    help="The number of topics. Chosen by default.",
)
@option("--model", default=DEFAULT_MODEL, metavar="NAME", help=", ".join(MODELS) + ".")
@seed_option
@option("--replay", type=PATH, metavar="MANIFEST", help="Repeat the fit that a manifest records.")
@jobs_option
@scheduler_option
@force_option
@json_option
@with_options(FitKeywords)
def fit(
    inputs: tuple[str, ...],
    output: Path,
    n_topics: int | None,
    model: str,
    seed: int,
    replay: Path | None,
    jobs: int | None,
    scheduler: str | None,
    force: bool,
    as_json: bool,
    **options: Any,
) -> None:
    """Find the topics and write a run folder."""
    where: dict[str, Any] = {"output": output, "force": force, "jobs": jobs, "scheduler": scheduler}
    if replay:
        _refuse_settings(get_current_context())
        run = threadtopics.replay(replay, inputs or None, **where)
    elif inputs:
        from threadtopics.execution.compiling import compiling_ahead

        with compiling_ahead(jobs):  # Before the imports of the fit.
            run = threadtopics.fit(inputs, n_topics, model=model, seed=seed, **where, **options)
    else:
        raise SettingError("Name the input, as in 'threadtopics fit posts.csv -o run'.")
    show_new_run(run, output, as_json)


@command()
@run_argument
@inputs_argument(required=True)
@output_option(required=True)
@jobs_option
@scheduler_option
@force_option
@json_option
@with_options(ReadKeywords)
def apply(run: Path, inputs: tuple[str, ...], output: Path, as_json: bool, **options: Any) -> None:
    """Label new messages with a run's topics. The result is a run folder too."""
    applied = threadtopics.load(run).apply(inputs, output, **options)
    show_new_run(applied, output, as_json)


@command()
@run_argument
@inputs_argument(required=True)
@output_option(required=True)
@jobs_option
@scheduler_option
@force_option
@json_option
@with_options(ReadKeywords)
def update(run: Path, inputs: tuple[str, ...], output: Path, as_json: bool, **options: Any) -> None:
    """Add messages to a run, in a new folder. Ids, names and codes stay, and new topics are found.

    The run's columns and filters apply, except --until, unless you give others.
    """
    updated = threadtopics.load(run).update(inputs, output, **options)
    show_update(updated, output, as_json)


def _refuse_settings(context: Context) -> None:
    for flag in context.command.params:
        source = context.get_parameter_source(flag.name)
        if flag.name not in _FREE_IN_A_REPLAY and source is ParameterSource.COMMANDLINE:
            raise SettingError(
                f"--replay takes its settings from the manifest; drop {flag.opts[-1]}."
            )
