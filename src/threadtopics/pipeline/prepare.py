"""From the input to a corpus in blocks on disk, in stages that can be resumed."""

from collections.abc import Iterable, Sequence
from contextlib import nullcontext
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from threadtopics.corpus.corpus import Corpus, join_corpora
from threadtopics.discourse.leaders.detector import Detector, load_detector
from threadtopics.discourse.roles.classifier import RoleClassifier, load_classifier
from threadtopics.embeddings.space import VectorSpace
from threadtopics.execution.resources import check_disk
from threadtopics.execution.scratch import Scratch, temporary_scratch
from threadtopics.execution.workers import Workers
from threadtopics.parallel import beside
from threadtopics.pipeline import counting, encoding, linking
from threadtopics.readers.contract import ReadOptions
from threadtopics.store.block_files import BlockFiles
from threadtopics.store.files.layout import CORPUS
from threadtopics.store.files.packed import load_packed, save_packed
from threadtopics.text.language import stop_evidence
from threadtopics.text.phrases import Phrase, find_phrases
from threadtopics.text.rules import TextSettings
from threadtopics.text.vocabulary import Vocabulary, build_vocabulary, grown_vocabulary
from threadtopics.threads.ledger import Ledger

_LANGUAGES = "languages.packed"


@dataclass(frozen=True)
class Prepared:
    """A corpus in a scratch folder."""

    blocks: BlockFiles
    vocabulary: Vocabulary
    ledger: Ledger
    inputs: list[dict[str, Any]]
    roles: RoleClassifier | None
    # Only where the vocabulary was built here.
    choices: dict[str, Any] = field(default_factory=dict)
    phrases: list[Phrase] = field(default_factory=list)
    # Only once `add_vectors` has given the messages vectors.
    space: VectorSpace | None = None
    # The rows before this one are an earlier run's, read again.
    first_new_row: int = 0


@dataclass(frozen=True)
class Growth:
    """A vocabulary to which an update adds words, by the settings that built it."""

    known: Vocabulary
    settings: TextSettings
    first_new_row: int


@dataclass(frozen=True)
class InMemory:
    corpus: Corpus
    vocabulary: Vocabulary
    # The input's rows, in corpus order.
    messages: pl.DataFrame
    ledger: Ledger


def most_topics(blocks: Iterable[Corpus], wanted: int) -> int:
    """`wanted`, or fewer if need be: each topic needs a message with words."""
    with_words = 0
    for block in blocks:
        with_words += int((block.lengths > 0).sum())
        if with_words >= wanted:
            return wanted
    return with_words


def prepare(
    inputs: Sequence[Any],
    read: ReadOptions,
    words: TextSettings | Vocabulary,
    detector: Detector,
    roles: RoleClassifier | None,
    scratch: Scratch,
    workers: Workers,
) -> Prepared:
    """`words` is the vocabulary to use, or the settings from which to build one."""
    is_applied = isinstance(words, Vocabulary)
    # Every worker would otherwise wait while the first of them reads the word lists.
    with nullcontext() if is_applied or workers.jobs == 1 else beside(stop_evidence):
        linked = scratch.stage(
            "linked", lambda: linking.link(inputs, read, scratch, workers, is_applied=is_applied)
        )
    return build_corpus(linked, words, detector, roles, scratch, workers)


def build_corpus(
    linked: dict[str, Any],
    given: TextSettings | Vocabulary | Growth,
    detector: Detector,
    roles: RoleClassifier | None,
    scratch: Scratch,
    workers: Workers,
) -> Prepared:
    """From the spool and the forest in `scratch`. `linked` is what `linking.link` gave."""
    growth = given if isinstance(given, Growth) else None
    words = given.known if isinstance(given, Growth) else given
    first_new_row = growth.first_new_row if growth else 0
    is_known = isinstance(words, Vocabulary) and not growth

    def partition() -> int:
        check_disk(scratch.folder, int(linking.load_forest(scratch).text_bytes.sum()))
        return linking.partition(scratch)

    n_blocks = scratch.stage("partitioned", partition)
    corpus_folder = scratch.subfolder(f"run/{CORPUS}")

    def encode() -> dict[str, Any]:
        split, blocks = scratch.subfolder("words"), range(n_blocks)
        given_rules = words.rules if isinstance(words, Vocabulary) else words
        split_job = encoding.SplitJob(
            scratch.folder / "partitioned", split, given_rules, detector, roles
        )
        sorted_ = scratch.subfolder("words/sorted")
        sort_job = encoding.SortJob(split, sorted_, not is_known, first_new_row)
        sample = encoding.split_and_sort(split_job, sort_job, n_blocks, workers)
        scratch.discard("partitioned")
        language = counting.languages_by_row(split, n_blocks, linked["ledger"]["messages"])
        save_packed(scratch.folder / _LANGUAGES, {"language": language})

        vocabulary, choices, phrases = _settle_words(words, growth, sample, sorted_, n_blocks)
        del sample
        repeats = counting.find_repeats(split, n_blocks, "fingerprint")
        templates = counting.find_repeats(sorted_, n_blocks, "template")
        counted = counting.find_repeats(sorted_, n_blocks, "counted_fingerprint")
        job = encoding.EncodeJob(sorted_, corpus_folder, vocabulary, counted, templates)
        workers.run("Building the corpus", encoding.encode_block, blocks, job)
        noted = {"repeated_texts": repeats.copies - 1, "templated_texts": templates.copies}
        return {
            "vocabulary": None if is_known else vocabulary.to_json(),
            "counts": None if is_known else vocabulary.counts.tolist(),
            "choices": choices,
            "phrases": [vars(phrase) for phrase in phrases],
            "ledger": {
                "noted": linked["ledger"]["noted"]
                | {name: int(counts.sum()) for name, counts in noted.items() if counts.size},
                "role_reliability": roles.reliability if roles else {},
                "languages": counting.language_counts(language),
                **counting.boilerplate_ledger(sorted_, n_blocks),
            },
        }

    encoded = scratch.stage("encoded", encode)
    scratch.discard("words")
    if growth or not isinstance(words, Vocabulary):
        words = Vocabulary.from_json(encoded["vocabulary"], np.array(encoded["counts"]))
    return Prepared(
        BlockFiles(corpus_folder, n_blocks),
        words,
        linked["ledger"] | encoded["ledger"],
        linked["inputs"],
        roles,
        encoded["choices"],
        [Phrase(**phrase) for phrase in encoded["phrases"]],
        first_new_row=first_new_row,
    )


def prepare_in_memory(
    inputs: Any, read: ReadOptions | None = None, roles: RoleClassifier | None = None
) -> InMemory:
    """The corpus that `fit` would see, for input that is small enough to hold."""
    with temporary_scratch() as scratch:
        prepared = prepare(
            inputs if isinstance(inputs, list) else [inputs],
            read or ReadOptions(),
            TextSettings(),
            load_detector(),
            roles or load_classifier(),
            scratch,
            Workers(),
        )
        batches = [batch for _, batch in linking.spool_of(scratch).batches()]
        messages = pl.concat(batches, how="diagonal_relaxed")[linking.load_forest(scratch).row]
        corpus = join_corpora(list(prepared.blocks))
    return InMemory(corpus, prepared.vocabulary, messages, prepared.ledger)


def inspect_inputs(inputs: Sequence[Any], read: ReadOptions) -> Ledger:
    """The ledger and the columns, without a corpus."""
    with temporary_scratch() as scratch:
        linked = linking.link(inputs, read, scratch)
        columns = linking.spool_of(scratch).columns()
    return linked["ledger"] | {"columns": columns}


def load_languages(scratch: Scratch) -> np.ndarray:
    """The number of each kept row's detected language."""
    return load_packed(scratch.folder / _LANGUAGES)["language"]


def _settle_words(
    words: TextSettings | Vocabulary,
    growth: Growth | None,
    sample: encoding.Sample,
    sorted_: Path,
    n_blocks: int,
) -> tuple[Vocabulary, dict[str, Any], list[Phrase]]:
    """Choose the vocabulary from the tokens that count."""
    text, rules, kept = sample
    count = partial(counting.total_table, sorted_, n_blocks, "words", "language", "word")
    if isinstance(words, Vocabulary):
        return grown_vocabulary(words, count(), growth.settings) if growth else words, {}, []
    had_words = text.facts["is_word"].any()
    vocabulary, choices = build_vocabulary(count(), words, rules, had_words)
    return vocabulary, choices, find_phrases(text, kept, vocabulary)
