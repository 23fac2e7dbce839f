"""Turn the partitioned blocks' text into words, sort out those that count, and encode them."""

from collections.abc import Callable, Iterable
from contextlib import closing
from dataclasses import dataclass, replace
from pathlib import Path
from typing import NamedTuple

import numpy as np
import polars as pl

from threadtopics.corpus.corpus import LEADER_GIVEN, UNKNOWN_WORDS, Corpus
from threadtopics.discourse.leaders.detector import Detector
from threadtopics.discourse.roles.classifier import ROLE_CHANCES, RoleClassifier
from threadtopics.discourse.roles.context import Trees
from threadtopics.execution.workers import Workers
from threadtopics.offsets import offsets_of
from threadtopics.pipeline.linking import read_partition
from threadtopics.progress import progress
from threadtopics.store.block_files import block_path, save_block
from threadtopics.store.files.arrays import json_to_array
from threadtopics.store.files.packed import load_packed, save_packed
from threadtopics.text.boilerplate import count_passages
from threadtopics.text.hashes import look_up
from threadtopics.text.language import language_codes
from threadtopics.text.near_copies import CommonPairs, common_pairs, template_fingerprints
from threadtopics.text.rules import (
    SortedTokens,
    SplitThreads,
    TextSettings,
    WordRules,
    learn_rules,
    split_threads,
)
from threadtopics.text.vocabulary import Vocabulary, count_words
from threadtopics.text.words import TEXT_ARRAYS, SplitText, join_texts

_SAMPLE_TOKENS = 750_000
_BY_MESSAGE = ("thread", "parent", "depth", "language")


@dataclass(frozen=True)
class Repeats:
    """The sorted fingerprints that several messages share, and how many do."""

    fingerprints: np.ndarray
    copies: np.ndarray

    def copies_of(self, fingerprints: np.ndarray) -> np.ndarray:
        copies = np.ones(fingerprints.size, np.int32)
        found, places = look_up(fingerprints, self.fingerprints)
        copies[found] = self.copies[places]
        return copies


@dataclass(frozen=True)
class SplitJob:
    partitioned: Path
    split: Path
    rules: WordRules | TextSettings
    detector: Detector
    roles: RoleClassifier | None


@dataclass(frozen=True)
class SortJob:
    split: Path
    sorted: Path
    # Words are counted only to choose a vocabulary.
    counts_words: bool
    # What is set aside of the rows before this one was counted by an earlier run.
    first_new_row: int = 0


@dataclass(frozen=True)
class EncodeJob:
    sorted: Path
    corpus: Path
    vocabulary: Vocabulary
    repeats: Repeats
    templates: Repeats


def words_path(folder: Path, index: int) -> Path:
    return folder / f"{index:06}.packed"


class Sample(NamedTuple):
    """Some threads' words, the rules that were learned from them, and the tokens that count."""

    text: SplitText
    rules: WordRules
    kept: np.ndarray


class Learned(NamedTuple):
    """What the sample tells of every block."""

    rules: WordRules
    common_pairs: CommonPairs


def split_and_sort(job: SplitJob, sort: SortJob, n_blocks: int, workers: Workers) -> Sample:
    """Split every block, and learn from the first ones while the workers go on with the rest."""
    with (
        progress("Splitting words", n_blocks) as advance,
        closing(workers.map(split_block, range(n_blocks), job)) as finished,
    ):
        first = _first_blocks(job.split, finished, advance)
        threads = _joined([block.threads for block in first])
        rules = job.rules if isinstance(job.rules, WordRules) else learn_rules(threads, job.rules)
        tokens = [rules.sort_tokens(block.threads) for block in first]
        kept = np.concatenate([each.kept for each in tokens])
        learned = Learned(rules, common_pairs(threads.text, kept & (rules.passages is not None)))
        for index, (block, its_tokens) in enumerate(zip(first, tokens, strict=True)):
            _save_sorted(index, block, its_tokens, sort, learned)
        rest = range(len(first), n_blocks)
        del first, tokens, block, its_tokens
        for _ in finished:
            advance(1)
    workers.run("Finding boilerplate", sort_block, rest, (sort, learned))
    return Sample(threads.text, rules, kept)


def split_block(index: int, job: SplitJob) -> int:
    """Split one block into words, and detect its leaders and roles while the text is at hand."""
    if words_path(job.split, index).exists():
        return index
    messages = read_partition(job.partitioned, index)
    threads = split_threads(messages, job.rules)
    text = threads.text
    arrays = {name: getattr(threads, name) for name in _BY_MESSAGE}
    arrays |= {name: getattr(text, name) for name in TEXT_ARRAYS}
    arrays["facts"] = table_to_array(text.facts)
    arrays["row"] = messages["row"].to_numpy()
    arrays["leader"], arrays[LEADER_GIVEN] = _leader_probability(messages, text, job.detector)
    if job.roles:
        language, trees = language_codes(threads.language), Trees(threads.parent, threads.thread)
        arrays[ROLE_CHANCES] = job.roles.chances(messages["text"], language, trees)
    arrays["fingerprint"] = _fingerprints(text)
    save_packed(words_path(job.split, index), arrays)
    return index


class _Split(NamedTuple):
    arrays: dict[str, np.ndarray]
    threads: SplitThreads


def _first_blocks(
    folder: Path, blocks: Iterable[int], advance: Callable[[float], None]
) -> list[_Split]:
    """These are a fair sample. It takes no more blocks than it needs."""
    first: list[_Split] = []
    for index in blocks:
        advance(1)
        first.append(_load_split(folder, index))
        if sum(block.threads.text.ids.size for block in first) >= _SAMPLE_TOKENS:
            break
    return first


def _joined(blocks: list[SplitThreads]) -> SplitThreads:
    parts, n_threads, n_messages = [], 0, 0
    for part in blocks:
        parent = np.where(part.parent < 0, -1, part.parent + n_messages)
        parts.append(replace(part, thread=part.thread + n_threads, parent=parent))
        n_threads, n_messages = n_threads + part.thread[-1] + 1, n_messages + parent.size
    arrays = (np.concatenate([getattr(part, name) for part in parts]) for name in _BY_MESSAGE)
    return SplitThreads(join_texts([part.text for part in parts]), *arrays)


def sort_block(index: int, shared: tuple[SortJob, Learned]) -> None:
    job, learned = shared
    block = _load_split(job.split, index)
    _save_sorted(index, block, learned.rules.sort_tokens(block.threads), job, learned)


def _save_sorted(
    index: int, block: _Split, tokens: SortedTokens, job: SortJob, learned: Learned
) -> None:
    """Keep the tokens of one block that count, and tally them and those that were set aside."""
    split, threads = block
    text = threads.text
    masks = tokens.set_aside
    if job.first_new_row:
        is_new = text.by_token(split["row"] >= job.first_new_row)
        masks = {reason: mask & is_new for reason, mask in masks.items()}
    set_aside = {
        reason: {"messages": int((text.sum_by_message(mask) > 0).sum()), "words": int(n_words)}
        for reason, mask in masks.items()
        if (n_words := np.count_nonzero(mask))
    }
    tables = {"passages": count_passages(text, tokens.set_aside["recurring_passages"])}
    if job.counts_words:
        tables["words"] = count_words(text, tokens.kept, learned.rules.language_of(threads))
    arrays = {name: table_to_array(table) for name, table in tables.items()}
    arrays["set_aside"] = json_to_array(set_aside)
    # All that `encode_block` needs, so that it need not read every token again.
    arrays |= split
    n_kept = text.sum_by_message(tokens.kept)
    arrays |= {"ids": text.ids.compress(tokens.kept), "offsets": offsets_of(n_kept)}
    arrays["spellings"] = table_to_array(text.spellings.to_frame())
    # A repost that was set aside whole must not also discount the post that it copies.
    arrays["counted_fingerprint"] = split["fingerprint"] * (n_kept > 0)
    arrays["template"] = template_fingerprints(text, tokens.kept, learned.common_pairs)
    save_packed(words_path(job.sorted, index), arrays)


def encode_block(index: int, job: EncodeJob) -> None:
    arrays = load_packed(words_path(job.sorted, index))
    spellings = table_from_array(arrays["spellings"]).to_series()
    offsets, word_ids = job.vocabulary.encode(spellings, arrays["offsets"], arrays["ids"])
    unknown = np.diff(arrays["offsets"] - offsets)
    arrays[UNKNOWN_WORDS] = unknown.astype(np.int32)
    copies = np.maximum(
        job.repeats.copies_of(arrays["counted_fingerprint"]),
        job.templates.copies_of(arrays["template"]),
    )
    corpus = Corpus(
        offsets_of(np.bincount(arrays["thread"])),
        arrays["parent"],
        offsets,
        word_ids,
        arrays["leader"],
        copies,
        len(job.vocabulary.words),
        {
            name: arrays[name]
            for name in (LEADER_GIVEN, ROLE_CHANCES, UNKNOWN_WORDS)
            if name in arrays
        },
    )
    save_block(block_path(job.corpus, index), corpus, arrays["row"], arrays["depth"])


def _leader_probability(
    messages: pl.DataFrame, words: SplitText, detector: Detector
) -> tuple[np.ndarray, np.ndarray]:
    """Each message's probability, and whether it is the input's own."""
    parent = messages["parent"].to_numpy()
    leader = np.full(parent.size, np.nan, np.float32)
    if "leader_probability" in messages.columns:
        leader[:] = messages["leader_probability"].to_numpy()
    is_given = ~np.isnan(leader)
    leader[parent < 0] = 1
    if np.isnan(leader).any():
        detected = detector.probability(parent, words, messages["text"])
        leader = np.where(np.isnan(leader), detected, leader)
    return leader, is_given


def _fingerprints(words: SplitText) -> np.ndarray:
    """Equal for messages with the same words, whatever their numbers and links; 0 for none."""
    hashes = words.spellings.hash().to_numpy().view(np.int64).take(words.ids)
    hashes *= words.is_word
    return words.sum_by_message(hashes)


def table_to_array(table: pl.DataFrame) -> np.ndarray:
    return np.frombuffer(table.write_ipc_stream(None).getbuffer(), np.uint8)


def table_from_array(array: np.ndarray) -> pl.DataFrame:
    return pl.read_ipc_stream(array.tobytes())


def _load_split(folder: Path, index: int) -> _Split:
    arrays = load_packed(words_path(folder, index))
    facts = table_from_array(arrays.pop("facts"))
    text = SplitText.with_facts(facts, *(arrays.pop(name) for name in TEXT_ARRAYS))
    return _Split(arrays, SplitThreads(text, *(arrays[name] for name in _BY_MESSAGE)))
