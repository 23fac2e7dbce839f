"""The steps of a fit."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from threadtopics.analysis.codebook import codebook_table
from threadtopics.analysis.themes import find_themes
from threadtopics.corpus.blocks import Blocks, first_threads
from threadtopics.discourse.leaders.detector import Detector
from threadtopics.discourse.roles.classifier import load_classifier
from threadtopics.errors import SettingError, option
from threadtopics.execution.checkpoints import ResumableBlocks
from threadtopics.execution.compiling import compiling_ahead
from threadtopics.execution.resources import check_memory
from threadtopics.execution.scratch import Scratch, scratch_beside
from threadtopics.execution.workers import Workers
from threadtopics.models.choose_k import choose_k
from threadtopics.models.contract import TopicModel
from threadtopics.models.registry import MODELS, make_model
from threadtopics.models.unlike import SAMPLE_TOKENS, learn_unlike_test
from threadtopics.pipeline.given.codebook import model_seeds
from threadtopics.pipeline.labelling import Labels
from threadtopics.pipeline.prepare import Prepared, most_topics, prepare
from threadtopics.pipeline.settings import FitSettings, check_takes_vectors, job_key, named_inputs
from threadtopics.pipeline.vectors import add_vectors
from threadtopics.progress import logger
from threadtopics.store.encoded_texts import runs_near
from threadtopics.store.files.replace import check_not_input, check_replaceable
from threadtopics.store.fitted import Fitted
from threadtopics.store.manifest import Manifest, ModelRecord
from threadtopics.store.stored_run import StoredRun
from threadtopics.store.versions import versions
from threadtopics.text.language import stop_words_of
from threadtopics.workflows.writing import write_new_messages, write_summary


def fit_into(
    target: Path,
    inputs: Sequence[Any],
    settings: FitSettings,
    workers: Workers,
    *,
    force: bool = False,
    check_inputs: Callable[[list[dict[str, Any]]], None] = lambda inputs: None,
    finish: Callable[[Path], None] = lambda run: None,
) -> None:
    """Fit and leave a run at `target`, or leave `target` as it was. `finish` may edit it first."""
    check_settings(settings)
    check_replaceable(target, force=force)
    check_not_input(target, named_inputs(inputs))
    detector, roles = Detector.from_json(settings.detector), load_classifier()
    key = job_key(inputs, settings.to_json())
    with compiling_ahead(workers.jobs), scratch_beside(target, key) as scratch:
        workers.check_storage(scratch.folder)
        prepared = prepare(inputs, settings.read, settings.text, detector, roles, scratch, workers)
        check_inputs(prepared.inputs)
        prepared = add_vectors(prepared, settings.vectors, runs_near(target), scratch, workers)
        build_run(prepared, named_inputs(inputs), settings, scratch, workers)
        finish(scratch.folder / "run")
        if settings.definitions:
            for warning in codebook_table(StoredRun(scratch.folder / "run"))[
                "warning"
            ].drop_nulls():
                logger.warning("%s", warning)
        scratch.deliver(target)


def build_run(
    prepared: Prepared, named: list[str], settings: FitSettings, scratch: Scratch, workers: Workers
) -> None:
    """Fit, label, and write the whole run in the scratch folder's `run`."""
    model, reason = fit_model(prepared, settings, scratch, workers)
    sample = first_threads(prepared.blocks, SAMPLE_TOKENS)
    test = learn_unlike_test(model.topic_word_, prepared.vocabulary.counts, sample)
    n_messages, each_alone = prepared.ledger["messages"], np.arange(model.n_topics)
    labels = Labels(prepared.blocks, n_messages, model, each_alone, test.marks, workers)
    largest_first = np.argsort(-labels.sizes(), kind="stable")
    ids = np.argsort(largest_first).astype(np.int32)
    detector = Detector.from_json(settings.detector)
    fitted = Fitted(
        model,
        prepared.vocabulary,
        prepared.phrases,
        detector,
        ids,
        prepared.space,
        prepared.roles,
        test,
    )
    structure = (labels.structure(rows, ids) for rows in labels.spans())
    themes = find_themes(structure, np.sort(ids), model.topic_word_[largest_first])
    add_hashtag = settings.text.hashtag_labels
    files = write_new_messages(
        scratch, fitted, labels, ids, themes, workers, add_hashtag=add_hashtag
    )

    manifest = Manifest(
        command="fit",
        versions=versions(),
        named_inputs=named,
        inputs=prepared.inputs,
        settings=settings.to_json(),
        model=ModelRecord(model.name, fitted.fingerprint(), model.settings(), reason),
        vocabulary=prepared.choices,
        ledger=prepared.ledger | {"basis": labels.bases()},
        blocks=len(prepared.blocks),
        names_recorded=True,
        seeded_names={int(ids[i]): each.name for i, each in enumerate(settings.definitions)},
        found_themes=themes,
    )
    sizes = labels.sizes()[largest_first]
    del labels  # The report needs the memory.
    write_summary(scratch.folder / "run", manifest, fitted, sizes, files)


def check_settings(settings: FitSettings) -> None:
    """Refuse now what would otherwise fail after the input is read."""
    if n_seeded := len(settings.definitions):
        _check_definitions(settings)
    for name in ("min_count", "max_words"):
        if (value := getattr(settings.text, name)) is not None and value < 1:
            raise SettingError(f"Set {option(name)} to 1 or more, not {value}.")
    if settings.text.stop_languages:
        stop_words_of(settings.text.stop_languages)
    if settings.vectors:
        check_takes_vectors(settings.model)
    n_topics = max(n_seeded, 1) if settings.n_topics is None else settings.n_topics
    _make_model(settings, n_topics, {})


def _check_definitions(settings: FitSettings) -> None:
    given, n_seeded = "codebook" if settings.codebook else "seed_words", len(settings.definitions)
    if settings.codebook and settings.seed_words:
        raise SettingError(f"Give {option('codebook')} or {option('seed_words')}, not both.")
    if settings.model in MODELS and settings.model != "leadbp":
        raise SettingError(
            f"The model {settings.model} cannot look for given topics; choose leadbp, or leave "
            f"out {option(given)}."
        )
    if settings.n_topics is not None and 0 < settings.n_topics < n_seeded:
        raise SettingError(
            f"{option(given)} defines {n_seeded} topics, so set {option('n_topics')} to at least "
            "that."
        )


def fit_model(
    prepared: Prepared, settings: FitSettings, scratch: Scratch, workers: Workers
) -> tuple[TopicModel, str | None]:
    seeds = model_seeds(settings.definitions, prepared.vocabulary, prepared.space)
    n_tokens = prepared.choices["tokens"]
    blocks = ResumableBlocks(prepared.blocks, n_tokens, scratch.subfolder("rounds"), workers)
    n_topics, reason = scratch.stage("topics", lambda: _number_of_topics(blocks, settings))
    model = _make_model(settings, n_topics, seeds)
    check_memory(
        model, blocks.n_words, n_tokens, blocks.n_messages, prepared.ledger["largest_thread"]
    )
    return model.fit(blocks), reason


def _number_of_topics(blocks: Blocks, settings: FitSettings) -> tuple[int, str | None]:
    """K, and the reason for it if it is not the user's."""
    n_seeded = len(settings.definitions)
    if settings.n_topics is None:
        # A single code would get every message.
        if len(settings.codebook) > 1:
            return n_seeded, None
        # On blocks of its own, so that the fit's rounds are numbered alike when it resumes.
        choice = choose_k(Blocks(blocks.parts, blocks.jobs))
        if n_seeded and choice.n_topics <= n_seeded:
            return n_seeded + 1, f"one more than the {n_seeded} that were defined"
        return choice.n_topics, choice.reason
    if (with_words := most_topics(blocks.parts, settings.n_topics)) == settings.n_topics:
        return settings.n_topics, None
    reason = f"{settings.n_topics} were asked for, but only {with_words} messages have words"
    logger.warning("Lowered the number of topics to %d: %s.", max(with_words, n_seeded), reason)
    return max(with_words, n_seeded), reason


def _make_model(settings: FitSettings, n_topics: int, seeds: dict[str, Any]) -> TopicModel:
    given = {"n_topics": n_topics, "seed": settings.seed, "sweeps": settings.sweeps}
    chosen: dict[str, Any] = {name: value for name, value in given.items() if value is not None}
    if settings.model == "leadbp" and "shifts" in settings.detector:
        chosen["shifts"] = settings.detector["shifts"]
    return make_model(settings.model, **(settings.options | chosen | seeds))
