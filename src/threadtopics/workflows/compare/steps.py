"""Fit models by numbers of topics by seeds, and score them all alike."""

from collections.abc import Iterable
from dataclasses import replace
from numbers import Integral
from pathlib import Path
from typing import Any

from threadpoolctl import threadpool_limits

from threadtopics.analysis.scores.labels import find_label_column, read_labels
from threadtopics.analysis.scores.scores import Scores, warn_of_leak
from threadtopics.discourse.leaders.detector import Detector
from threadtopics.discourse.roles.classifier import load_classifier
from threadtopics.errors import RunError, SettingError, option
from threadtopics.execution.scratch import Scratch, scratch_beside
from threadtopics.execution.workers import Workers
from threadtopics.models.registry import make_model
from threadtopics.pipeline.linking import spool_of
from threadtopics.pipeline.prepare import Prepared, most_topics, prepare
from threadtopics.pipeline.settings import FitSettings, job_key, named_inputs
from threadtopics.pipeline.vectors import add_vectors
from threadtopics.progress import logger, progress
from threadtopics.store.encoded_texts import runs_near
from threadtopics.store.messages import LABEL_SCHEMA
from threadtopics.store.stored_run import StoredRun
from threadtopics.workflows.compare.cells import Cell, CellJob, fit_cell, score_cell, split_corpus
from threadtopics.workflows.compare.folder import (
    check_finished_cell,
    check_ours,
    claim,
    deliver,
    fits_in,
)
from threadtopics.workflows.compare.tables import Comparison, tabulate, write_tables
from threadtopics.workflows.fit import check_settings

MAX_CELLS = 10_000
# From this size, cells take turns with all the cores, so that memory is that of one fit.
_MESSAGES_FOR_TURNS = 1_000_000


def compare_into(
    folder: Path,
    named: list[Any],
    shared: FitSettings,
    fits: list[FitSettings],
    workers: Workers,
    labels: str | None,
    held_out: bool,
    force: bool,
) -> Comparison:
    """`shared` holds the settings that all of `fits` have in common."""
    cells = [Cell(each, folder.resolve()) for each in fits]
    check_ours(folder)
    with scratch_beside(folder, job_key(named, "compare", shared.to_json())) as scratch:
        workers.check_storage(scratch.folder)
        source = Scratch(scratch.subfolder("input"))
        detector, roles = Detector.from_json(shared.detector), load_classifier()
        prepared = prepare(named, shared.read, shared.text, detector, roles, source, workers)
        if labels is not None:
            find_label_column(labels, _columns_to_come(source, shared))
        _check_enough_messages(prepared, cells)
        prepared = add_vectors(prepared, shared.vectors, runs_near(folder), source, workers)
        staged = scratch.subfolder("comparison")
        home = claim(folder, staged, spool_of(source), shared, force=force)
        cells = [replace(cell, comparison=home.resolve()) for cell in cells]
        cells = _with_earlier(cells, shared, prepared)

        takes_turns = not workers.is_remote and prepared.ledger["messages"] >= _MESSAGES_FOR_TURNS
        pool = Workers(1) if takes_turns else workers
        if tasks := _unfinished(cells, prepared, held_out):
            job = CellJob(
                prepared,
                source.folder,
                named_inputs(named),
                split_corpus(prepared, scratch) if held_out else None,
                scratch.subfolder("cells", empty=True),
                1 if workers.is_remote else max(workers.jobs // min(pool.jobs, len(tasks)), 1),
            )
            # Fits limit the threads of linear algebra, and would undo one another's limits.
            with threadpool_limits(1):
                pool.run(f"Fitting {len(cells):,} runs", fit_cell, tasks, job)
        comparison = tabulate(folder, cells, _scored(cells, labels, held_out, pool))
        any_run = StoredRun(cells[0].run_folder)
        if labels is not None:
            warn_of_leak(read_labels(any_run, labels), any_run)
        write_tables(comparison, any_run, staged)
        deliver(staged, folder)
    return comparison


def settings_grid(
    shared: FitSettings, models: str | Iterable[str], n_topics: int | Iterable[int], seeds: int
) -> list[FitSettings]:
    names = [*dict.fromkeys(map(str.lower, [models] if isinstance(models, str) else models))]
    sizes = sorted(set(map(int, [n_topics] if isinstance(n_topics, Integral) else n_topics)))  # type: ignore[arg-type]
    if not names or not sizes or seeds < 1:
        raise SettingError("Give at least one model, one number of topics and one seed.")
    if len(names) * len(sizes) * seeds > MAX_CELLS:
        raise SettingError(
            f"That makes over {MAX_CELLS:,} runs; lower {option('seeds')} or list fewer K."
        )
    known = {setting for name in names for setting in make_model(name, n_topics=1).settings()}
    for setting in shared.options:
        if setting not in known:
            raise SettingError(
                f"None of the models has a setting '{setting}'; check {option('options')}."
            )
    grid = []
    for name in names:
        for size in sizes:
            first = _settings_of(shared, name, size, 0)
            check_settings(first)
            grid += [replace(first, seed=seed) for seed in range(seeds)]
    return grid


def _settings_of(shared: FitSettings, model: str, n_topics: int, seed: int) -> FitSettings:
    known = make_model(model, n_topics=1).settings()
    options = {key: value for key, value in shared.options.items() if key in known}
    return replace(shared, model=model, n_topics=n_topics, seed=seed, options=options)


def _with_earlier(asked: list[Cell], shared: FitSettings, prepared: Prepared) -> list[Cell]:
    """Add the fits that the folder has besides, and order all by model, K and seed."""
    home, cells = asked[0].comparison, {cell.name: cell for cell in asked}
    for name, parts in fits_in(home).items():
        if name in cells:
            continue
        try:
            cell = Cell(_settings_of(shared, *parts), home)
            check_finished_cell(cell, prepared.ledger, prepared.inputs)
            cells[name] = cell
        except (RunError, SettingError) as problem:
            logger.warning("%s is left out of the tables. %s", name, problem)
    models = list(dict.fromkeys(cell.settings.model for cell in cells.values()))
    return sorted(
        cells.values(),
        key=lambda c: (models.index(c.settings.model), c.settings.n_topics, c.settings.seed),
    )


def _columns_to_come(source: Scratch, settings: FitSettings) -> list[str]:
    """The columns that the runs will have, so that a wrong name is found before any fit."""
    read = spool_of(source).columns()
    carried = (f"input_{name}" if name in LABEL_SCHEMA else name for name in read)
    return [*dict.fromkeys([*carried, "thread_id", *["hashtag"] * settings.text.hashtag_labels])]


def _check_enough_messages(prepared: Prepared, cells: list[Cell]) -> None:
    """`fit` would lower K, and the table would show its scores under the K that was asked for."""
    most = max(cell.settings.n_topics or 0 for cell in cells)
    if (with_words := most_topics(prepared.blocks, most)) == most:
        return
    raise SettingError(
        f"{most:,} topics need as many messages with words; keep {option('n_topics')} to "
        f"{with_words:,} or less."
    )


def _unfinished(cells: list[Cell], prepared: Prepared, held_out: bool) -> list[tuple[Cell, Path]]:
    finished = [cell for cell in cells if cell.run_folder.exists()]
    for cell in finished:
        check_finished_cell(cell, prepared.ledger, prepared.inputs)
    if finished:
        logger.info("Keeping %d of the %d runs from before.", len(finished), len(cells))
    return [
        (cell, result)
        for cell in cells
        for result in [cell.run_folder, *[cell.held_out_file] * held_out]
        if not result.exists()
    ]


def _scored(cells: list[Cell], labels: str | None, held_out: bool, pool: Workers) -> list[Scores]:
    scored = []
    with progress("Scoring", len(cells)) as advance:
        for scores in pool.map(score_cell, cells, (labels, held_out)):
            scored.append(scores)
            advance(1)
    return scored
