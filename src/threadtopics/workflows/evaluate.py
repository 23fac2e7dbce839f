"""The steps of scoring a run."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, cast

from threadtopics.analysis.scores.coherence import Documents
from threadtopics.analysis.scores.scores import (
    Scores,
    ranked_words,
    score_against_labels,
    score_embeddings,
    score_words,
    warn_of_leak,
)
from threadtopics.analysis.similarity.vectors import vectors_of, with_vectors
from threadtopics.errors import SettingError, option
from threadtopics.execution.scratch import temporary_scratch
from threadtopics.execution.workers import Workers
from threadtopics.readers.contract import ReadOptions
from threadtopics.store.block_files import BlockFiles
from threadtopics.store.stored_run import StoredRun


def evaluate(
    run: StoredRun,
    labels: str | None,
    reference: list[Any] | None,
    read: ReadOptions,
    documents: str,
    ranking: str,
    vectors: str | Path | bool,
) -> dict[str, Any]:
    if documents not in ("messages", "threads"):
        raise SettingError(f"Set {option('documents')} to messages or threads, not '{documents}'.")
    if reference is None and read != ReadOptions():
        raise SettingError(
            f"Options for reading apply only to {option('reference')}; give that or drop them."
        )
    top_ids, scores = ranked_words(run, ranking), Scores()
    label_column = score_against_labels(scores, run, top_ids, labels)
    if label_column:
        warn_of_leak(label_column, run)
    with _reference_blocks(run, reference, read) as (blocks, source):
        score_words(scores, top_ids, blocks, cast(Documents, documents))
    scores.basis["documents"]["reference"] = source
    if vectors is False:
        scores.give_up(["embedding_coherence"], "word vectors were turned off")
    else:
        chosen = vectors_of(run if vectors is True else with_vectors(run, Path(vectors)))
        score_embeddings(scores, top_ids, chosen)

    topics = run.topics.select("topic", "name", "messages").to_dict(as_series=False)
    by_topic = topics | scores.by_topic
    return {
        "topics": run.topics.height,
        "messages": run.manifest.ledger["messages"],
        "messages_without_topic": run.manifest.ledger["messages"] - sum(topics["messages"]),
        **scores.values,
        "unmeasurable": scores.unmeasurable,
        "ranking": ranking,
        **scores.basis,
        "by_topic": [
            dict(zip(by_topic, row, strict=True)) for row in zip(*by_topic.values(), strict=True)
        ],
    }


@contextmanager
def _reference_blocks(
    run: StoredRun, reference: Any, read: ReadOptions
) -> Iterator[tuple[BlockFiles, list[dict[str, Any]] | None]]:
    """The documents in the run's vocabulary, and the files that they came from if not the run."""
    if reference is None:
        yield run.blocks, None
        return
    from threadtopics.pipeline.prepare import prepare  # It loads every reader.

    with temporary_scratch() as scratch:
        prepared = prepare(
            reference,
            read,
            run.vocabulary,
            run.fitted.detector,
            run.fitted.roles,
            scratch,
            Workers(),
        )
        yield prepared.blocks, prepared.inputs
