"""The steps of adding messages to a run. Only threads with something new are read again."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import asdict, replace
from itertools import chain
from pathlib import Path
from typing import Any

import msgspec
import numpy as np
import polars as pl

from threadtopics.analysis.themes import find_themes
from threadtopics.corpus.blocks import first_threads
from threadtopics.corpus.corpus import LEADER_GIVEN, Corpus
from threadtopics.corpus.selecting import first_words, with_words
from threadtopics.errors import RunError
from threadtopics.execution.scratch import Scratch, scratch_beside
from threadtopics.execution.workers import Workers
from threadtopics.models.new_topics import NewTopics, find_new_topics
from threadtopics.models.unlike import SAMPLE_TOKENS, learn_unlike_test
from threadtopics.pipeline.chat_links import inherit_chat_weights, linking_as_fitted
from threadtopics.pipeline.counting import language_counts
from threadtopics.pipeline.labelling import Labels
from threadtopics.pipeline.linking import save_forest
from threadtopics.pipeline.prepare import Growth, Prepared, build_corpus, load_languages
from threadtopics.pipeline.settings import FitSettings, job_key, named_inputs
from threadtopics.pipeline.updating.joining import Joined, summed
from threadtopics.pipeline.updating.settled import settled_labels
from threadtopics.pipeline.updating.weaving import weave
from threadtopics.pipeline.vectors import add_vectors
from threadtopics.progress import logger
from threadtopics.readers.contract import ReadOptions
from threadtopics.store.block_files import BlockFiles
from threadtopics.store.encoded_texts import runs_near
from threadtopics.store.files.layout import CORPUS
from threadtopics.store.fitted import Fitted
from threadtopics.store.input_names import load_names, save_joined_names
from threadtopics.store.manifest import KeptWords, Manifest, Origin, Update
from threadtopics.store.stored_run import StoredRun
from threadtopics.store.topics.splits import labeller_of
from threadtopics.store.versions import versions
from threadtopics.threads.forest import Forest
from threadtopics.threads.ledger import Ledger
from threadtopics.workflows.apply import about_misfits, check_target
from threadtopics.workflows.writing import write_labelled, write_summary

# New topics are learned from this much of the threads that were read.
_MOST_TOKENS = 10_000_000
# These say what a study is of, where other options describe one file. `until` would end it.
_INHERITED = (
    *("text", "id", "parent", "time", "author", "date_format"),
    *("since", "communities", "languages", "where", "exclude_bots"),
)


def update_into(
    target: Path,
    run: StoredRun,
    inputs: Sequence[Any],
    read: ReadOptions,
    workers: Workers,
    *,
    force: bool = False,
) -> None:
    """Leave at `target` a run with the messages of `run` and then the new ones."""
    check_target(target, run, inputs, "updated", force=force)
    read = _as_before(read, run.manifest)
    with scratch_beside(target, job_key(inputs, asdict(read), run.manifest.to_json())) as scratch:
        workers.check_storage(scratch.folder)
        threads, folder = Scratch(scratch.subfolder("threads")), scratch.subfolder("run")
        joined = Joined(run, inputs, read, threads, workers)
        for warning in joined.warnings:
            logger.warning("%s", warning)
        to_read, ledger = joined.to_read(), joined.ledger()
        outdated = about_misfits(run.manifest.ledger)
        ledger["warnings"] = [warning for warning in ledger["warnings"] if warning != outdated]
        fitted, prepared, found, language = run.fitted, None, None, np.zeros(0, np.int8)
        if to_read.row.size:
            prepared = _read_threads(run, to_read, joined.n_old, target, threads, workers)
            language = load_languages(threads)[to_read.row.size - joined.n_new :]
            ledger = _with_text_counts(ledger, prepared.ledger, language)
            if found := _new_topics(run, prepared, workers):
                fitted = _with_new_topics(run, prepared, found)
        corpus = scratch.subfolder(f"run/{CORPUS}")
        blocks = _join_blocks(run, joined, to_read, prepared, found, corpus, workers.jobs)

        manifest = _manifest(run, joined, fitted, named_inputs(inputs), read)
        topic_map = manifest.topic_map()
        labeller, settled = labeller_of(fitted, topic_map), settled_labels(run, to_read, fitted)
        labels = Labels(blocks, ledger["messages"], *labeller, workers, settled)
        del settled
        ids = topic_map.ids
        if found:
            fitted, manifest, ids = _by_size(fitted, manifest, labels)
        themes = manifest.topic_map().theme_of
        # These rows are put together here, so a cluster would only send them back.
        messages, here = joined.messages(language), Workers(workers.jobs)
        files = write_labelled(folder, messages, joined.schema, labels, ids, themes, here)
        save_joined_names(folder, load_names(joined.of_input.folder / "run"), run.names)
        inherit_chat_weights(folder, joined.of_input.folder / "run")
        manifest = msgspec.structs.replace(
            manifest, ledger=ledger | {"basis": labels.bases()}, blocks=len(blocks)
        )
        sizes = labels.sizes()[np.argsort(ids)]
        del labels, joined  # The report needs the memory.
        write_summary(folder, manifest, fitted, sizes, files)
        scratch.deliver(target)


def changes(run: StoredRun) -> pl.DataFrame:
    """The topics that the last update found, and then those that grew, the fastest first."""
    if run.manifest.command != "update":
        raise RunError(f"{run.path} was not written by update, so it has no changes to list.")
    last, topic_map = run.manifest.updates[-1], run.topic_map
    members = {k.members[0]: k.members for k in run.manifest.kept_words if k.level == "topic"}
    before: Counter[int] = Counter()
    unknown: set[int] = set()
    for topic, size in last.sizes_before.items():
        holders = topic_map.holders(members[topic])
        before.update(dict.fromkeys(holders, size))
        unknown |= holders if len(holders) > 1 else set()  # It has been divided since.
    earlier = pl.col("topic").replace_strict(before, default=0, return_dtype=pl.Int64)
    total = max(sum(last.sizes_before.values()), 1)
    return (
        run.topics.filter(~pl.col("topic").is_in(unknown))
        .select(
            "topic",
            "name",
            "new",
            messages_before=earlier,
            messages="messages",
            share_before=earlier / total,
            share="share",
        )
        .filter(pl.col("messages") > pl.col("messages_before"))
        .sort("new", pl.col("share") - pl.col("share_before"), descending=True, maintain_order=True)
    )


def _as_before(read: ReadOptions, manifest: Manifest) -> ReadOptions:
    """The run's columns and filters, unless `read` has its own. Excluded authors stay excluded."""
    before = FitSettings.from_json(manifest.settings).read
    kept = {name: getattr(read, name) or getattr(before, name) for name in _INHERITED}
    authors = tuple(dict.fromkeys([*before.exclude_authors, *read.exclude_authors]))
    read = replace(read, **kept, exclude_authors=authors)
    return linking_as_fitted(read, manifest.settings["read"])


def _read_threads(
    run: StoredRun, forest: Forest, n_old: int, target: Path, scratch: Scratch, workers: Workers
) -> Prepared:
    """With a vocabulary that goes on with their new words."""
    fitted, n_again = run.fitted, int((forest.row < n_old).sum())
    save_forest(scratch, forest)
    linked = {"ledger": {"messages": forest.row.size, "noted": {}, "warnings": []}, "inputs": []}
    growth = Growth(fitted.vocabulary, FitSettings.from_json(run.manifest.settings).text, n_again)
    prepared = build_corpus(linked, growth, fitted.detector, fitted.roles, scratch, workers)
    space = fitted.space and fitted.space.widened(len(prepared.vocabulary.words))
    return add_vectors(prepared, space, chain([run.path], runs_near(target)), scratch, workers)


def _new_topics(run: StoredRun, prepared: Prepared, workers: Workers) -> NewTopics | None:
    fitted, stored = run.fitted, run.blocks[0].further
    corpus = _with_arrays(first_threads(prepared.blocks, _MOST_TOKENS), stored)
    if not fitted.unlike_test:  # Format 1 marks no thread, so this test is not kept.
        n_words = fitted.model.topic_word_.shape[1]
        sample = first_words(first_threads(run.blocks, SAMPLE_TOKENS), n_words)
        test = learn_unlike_test(fitted.model.topic_word_, run.vocabulary.counts[:n_words], sample)
        fitted = replace(fitted, unlike_test=test)
    known = first_words(corpus, len(run.vocabulary.words))
    is_unlike = fitted.unlike(known) | (known.thread_lengths == 0)
    return find_new_topics(
        fitted.whole, run.vocabulary.counts, corpus, is_unlike, fitted.model.seed, workers.jobs
    )


def _with_new_topics(run: StoredRun, prepared: Prepared, found: NewTopics) -> Fitted:
    fitted, counts = run.fitted, found.addition.earlier_counts + found.addition.word_counts
    vocabulary = replace(prepared.vocabulary.only(found.is_kept), counts=counts)
    ids = run.topic_map.next_id + np.arange(found.addition.model.n_topics, dtype=np.int32)
    return replace(
        fitted,
        vocabulary=vocabulary,
        topic_ids=np.append(fitted.topic_ids, ids),
        space=fitted.space and fitted.space.widened(counts.size),
        additions=[*fitted.additions, found.addition],
    )


def _join_blocks(
    run: StoredRun,
    joined: Joined,
    were_read: Forest,
    prepared: Prepared | None,
    found: NewTopics | None,
    folder: Path,
    jobs: int,
) -> BlockFiles:
    stored, n_known = run.blocks[0].further, len(run.vocabulary.words)
    old_rows, rows = np.arange(joined.n_old), np.sort(were_read.row)
    old = [(path, old_rows) for path in run.blocks.paths]
    new = [(path, rows) for path in prepared.blocks.paths] if prepared else []
    n_read = len(prepared.vocabulary.words) if prepared else n_known
    is_kept = found.is_kept if found else np.arange(n_read) < n_known

    def adapt(block: Corpus) -> Corpus:
        if block.n_words == n_known:
            return _with_arrays(replace(block, n_words=int(is_kept.sum())), stored)
        return _with_arrays(with_words(block, is_kept), stored)

    # The run's text cannot give again what its input gave in other columns.
    space = run.fitted.space
    was_given = (
        run.manifest.vocabulary.get("given_tokens")
        or (space and space.source.column is not None)
        or np.any(stored.get(LEADER_GIVEN, False))
    )
    return weave(joined.forest, new + old if was_given else old + new, adapt, folder, jobs)


def _with_arrays(corpus: Corpus, names: Mapping[str, object]) -> Corpus:
    """Only the further arrays that the run has, which in format 1 are none."""
    return replace(corpus, further={name: corpus.further[name] for name in names})


def _with_text_counts(ledger: Ledger, read: Ledger, language: np.ndarray) -> Ledger:
    old, new = ledger["set_aside"], read["set_aside"]
    languages = Counter(summed(ledger["languages"], language_counts(language)))
    if counts := read.get("vectors"):
        both = {n: counts[n] + ledger["vectors"][n] for n in ("from_source", "predicted")}
        ledger = ledger | {"vectors": counts | both}
    return ledger | {
        "set_aside": {why: summed(old.get(why, {}), new.get(why, {})) for why in sorted(old | new)},
        # Format 1 did not count them.
        "languages": dict(languages.most_common()) if ledger["languages"] else {},
        "warnings": ledger["warnings"] + read["warnings"],
    }


def _manifest(
    run: StoredRun, joined: Joined, fitted: Fitted, named: list[str], read: ReadOptions
) -> Manifest:
    """Each new topic is still a theme of its own."""
    old, topic_map = run.manifest, run.topic_map
    new_ids = fitted.topic_ids[run.fitted.topic_ids.size :].tolist()
    themes = old.found_themes or {topic: topic for topic in topic_map.model_ids}
    members = topic_map.members()
    kept = [KeptWords("topic", members[each.topic], each.words) for each in old.topics]
    kept += [KeptWords("theme", topic_map.themes[each.topic], each.words) for each in old.themes]
    sizes = {each.topic: each.messages for each in old.topics}
    return msgspec.structs.replace(
        old,
        command="update",
        versions=versions(),
        fitted_on=old.fitted_on or Origin(old.inputs, joined.n_old),
        named_inputs=old.named_inputs + named,
        inputs=old.inputs + joined.inputs,
        settings=old.settings | {"read": asdict(read)},
        model=msgspec.structs.replace(old.model, id=fitted.fingerprint()),
        vocabulary=old.vocabulary
        | {"words": len(fitted.vocabulary.words), "tokens": int(fitted.vocabulary.counts.sum())},
        found_themes=themes | {id: topic_map.next_theme + n for n, id in enumerate(new_ids)},
        updates=[*old.updates, Update(joined.n_new, new_ids, sizes)],
        kept_words=kept,
        inherited_edits=len(old.edits),
        tables={},
    )


def _by_size(
    fitted: Fitted, manifest: Manifest, labels: Labels
) -> tuple[Fitted, Manifest, np.ndarray]:
    """Number the new topics from the largest, and give them themes. Also gives each group's id."""
    ids, new = manifest.topic_map().ids, np.array(manifest.updates[-1].new_topics, np.int32)
    largest_first = np.argsort(-labels.sizes()[-new.size :], kind="stable")
    ids[-new.size :] = new[np.argsort(largest_first)]
    topic_ids = np.append(fitted.topic_ids[: -new.size], ids[-new.size :])

    structure = (labels.structure(rows, ids) for rows in labels.spans())
    # The new topics label whole threads, so the `own_topic` of these messages is a new one too.
    of_new = (batch.filter(pl.col("topic") >= new[0]) for batch in structure)
    themes = find_themes(of_new, new, fitted.additions[-1].model.topic_word_[largest_first])
    first = manifest.found_themes[int(new[0])]
    themes = manifest.found_themes | {topic: first + theme for topic, theme in themes.items()}
    manifest = msgspec.structs.replace(manifest, found_themes=themes)
    return replace(fitted, topic_ids=topic_ids), manifest, ids
