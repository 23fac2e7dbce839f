"""The commands that read conversations: inspect, fit, apply and update."""

from pathlib import Path
from typing import Annotated, Any

from typer import Context, Option, Typer

import threadtopics
from threadtopics.api.keywords import FitKeywords, ReadKeywords
from threadtopics.cli.options import (
    INPUTS,
    AsJson,
    Force,
    Inputs,
    Jobs,
    Output,
    RunFolder,
    Scheduler,
    Seed,
    with_options,
)
from threadtopics.cli.printing import show, show_json
from threadtopics.cli.summaries import show_ledger, show_new_run, show_update
from threadtopics.errors import SettingError
from threadtopics.models.registry import DEFAULT_MODEL, MODELS

commands = Typer()

_FREE_IN_A_REPLAY = {"inputs", "output", "replay", "force", "jobs", "scheduler", "as_json"}


@commands.command()
@with_options(ReadKeywords)
def inspect(inputs: Inputs, *, as_json: AsJson = False, **options: Any) -> None:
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


@commands.command()
@with_options(FitKeywords)
def fit(
    context: Context,
    inputs: Annotated[list[str] | None, INPUTS] = None,
    *,
    output: Output,
    n_topics: Annotated[
        int | None, Option("--topics", "-k", help="The number of topics. Chosen by default.")
    ] = None,
    model: Annotated[str, Option(metavar="NAME", help=", ".join(MODELS) + ".")] = DEFAULT_MODEL,
    seed: Seed = 0,
    replay: Annotated[
        Path | None, Option(metavar="MANIFEST", help="Repeat the fit that a manifest records.")
    ] = None,
    jobs: Jobs = None,
    scheduler: Scheduler = None,
    force: Force = False,
    as_json: AsJson = False,
    **options: Any,
) -> None:
    """Find the topics and write a run folder."""
    where: dict[str, Any] = {"output": output, "force": force, "jobs": jobs, "scheduler": scheduler}
    if replay:
        _refuse_settings(context)
        run = threadtopics.replay(replay, inputs or None, **where)
    elif inputs:
        from threadtopics.execution.compiling import compiling_ahead

        with compiling_ahead(jobs):  # Before the imports of the fit.
            run = threadtopics.fit(inputs, n_topics, model=model, seed=seed, **where, **options)
    else:
        raise SettingError("Name the input, as in 'threadtopics fit posts.csv -o run'.")
    show_new_run(run, output, as_json)


@commands.command()
@with_options(ReadKeywords)
def apply(
    run: RunFolder,
    inputs: Inputs,
    *,
    output: Output,
    jobs: Jobs = None,
    scheduler: Scheduler = None,
    force: Force = False,
    as_json: AsJson = False,
    **options: Any,
) -> None:
    """Label new messages with a run's topics. The result is a run folder too."""
    applied = threadtopics.load(run).apply(
        inputs, output, force=force, jobs=jobs, scheduler=scheduler, **options
    )
    show_new_run(applied, output, as_json)


@commands.command()
@with_options(ReadKeywords)
def update(
    run: RunFolder,
    inputs: Inputs,
    *,
    output: Output,
    jobs: Jobs = None,
    scheduler: Scheduler = None,
    force: Force = False,
    as_json: AsJson = False,
    **options: Any,
) -> None:
    """Add messages to a run, in a new folder. Ids, names and codes stay, and new topics are found.

    The run's columns and filters apply, except --until, unless you give others.
    """
    updated = threadtopics.load(run).update(
        inputs, output, force=force, jobs=jobs, scheduler=scheduler, **options
    )
    show_update(updated, output, as_json)


def _refuse_settings(context: Context) -> None:
    for option in context.command.params:
        source = context.get_parameter_source(option.name or "")
        if option.name not in _FREE_IN_A_REPLAY and source and source.name == "COMMANDLINE":
            raise SettingError(
                f"--replay takes its settings from the manifest; drop {option.opts[-1]}."
            )
