"""Topic words and names that point to nobody: widely used, and not anyone's handle."""

import re
from collections.abc import Collection, Iterable

import numpy as np
import polars as pl

from threadtopics.analysis.top_words import name_from, shown_words, top_word_ids
from threadtopics.store.stored_run import StoredRun
from threadtopics.text.corpus import Corpus
from threadtopics.text.stop_words import stop_words_of
from threadtopics.text.unspaced import add_spaces
from threadtopics.text.words import standard_spelling
from threadtopics.workflows.writing import WORDS_A_TOPIC

# What is deposited must be shared by this many threads, and as many authors if there are any.
LEAST_SHARED = 5
_CANDIDATES = 3 * WORDS_A_TOPIC
_NAMES_AT_ONCE = 200_000
_PERSONAL = re.compile(
    r"author|user|handle|mention|sender|recipient|mail|account|acct|nick|screen|display|owner"
    r"|speaker|poster|person|member|participant|reply.?to"
    r"|(^|[^a-z])(from|to|cc|by|ip|phone|login)($|[^a-z])|^((full|first|last|real|sur).?)?name$"
)
_RUNS = r"[\p{L}\p{M}\p{N}]+"


def names_people(column: str) -> bool:
    """Whether a column's name says that it holds people."""
    return bool(_PERSONAL.search(column.casefold()))


def naming_words(run: StoredRun, words: Collection[str]) -> set[str]:
    """Those of `words` that are an id, a handle, or a part of only a few people's names.

    A part that many names share, such as "user", points to none of them.
    """
    wanted = pl.Series(list(words), dtype=pl.String)
    bare = wanted.str.strip_chars_start("#")
    messages = run.scan_messages()
    found: set[str] = set()
    for place, (column, dtype) in enumerate(messages.collect_schema().items()):
        values = messages.select(value=pl.nth(place))
        if column in ("id", "parent_id", "thread_id"):
            hits = values.select(pl.col("value").str.to_lowercase())
            hits = hits.filter(pl.col("value").is_in(bare.implode())).unique()
            found.update(hits.collect(engine="streaming")["value"])
        elif names_people(column) and dtype in (pl.String, pl.Categorical, pl.List(pl.String)):
            if dtype == pl.List:
                values = values.explode("value", empty_as_null=False, keep_nulls=False)
            names = values.cast(pl.String).drop_nulls().unique().collect(engine="streaming")
            found |= _in_names(names["value"], bare)
    return set(wanted.filter(bare.is_in(list(found))))


def word_runs(text: pl.Series) -> pl.Series:
    """Each text's runs of letters and digits, as the vocabulary would spell them."""
    return standard_spelling(add_spaces(text)).str.extract_all(_RUNS)


def safe_topics(run: StoredRun, author: np.ndarray | None) -> tuple[pl.DataFrame, list[int]]:
    """`run.topics` with safe words and names, and the topics whose chosen name had to go."""
    vocabulary, chosen = run.vocabulary, run.topic_map.names
    name_words = dict(
        zip(chosen, word_runs(pl.Series(chosen.values(), dtype=pl.String)).to_list(), strict=True)
    )
    in_names = {word for words in name_words.values() for word in words}
    candidates = set(
        np.concatenate(top_word_ids(run.topic_word, vocabulary.counts, _CANDIDATES)).tolist()
    )
    candidates |= {vocabulary.ids[word] for word in in_names if word in vocabulary.ids}
    naming = naming_words(run, {vocabulary.words[word] for word in candidates} | in_names)
    candidates = {word for word in candidates if vocabulary.words[word] not in naming}
    # The corpus keeps no stop words, so a phrase with one in it cannot be counted.
    phrases = [
        phrase
        for phrase in run.fitted.phrases
        if candidates.issuperset(phrase.word_ids)
        and len(phrase.text.split()) == len(phrase.word_ids)
    ]
    runs = [tuple(phrase.word_ids) for phrase in phrases] + [(word,) for word in candidates]
    shared = _widely_used(run, runs, author)

    is_safe = np.zeros(len(vocabulary.words), bool)
    is_safe[[word for word in candidates if (word,) in shared]] = True
    phrases = [phrase for phrase in phrases if tuple(phrase.word_ids) in shared]
    lists = shown_words(run.topic_word * is_safe, vocabulary, phrases, WORDS_A_TOPIC)
    allowed = {vocabulary.words[word] for word in np.flatnonzero(is_safe)}
    allowed |= stop_words_of(run.manifest["vocabulary"]["stop_languages"]) - naming
    kept = {
        topic: chosen[topic] for topic, words in name_words.items() if allowed.issuperset(words)
    }
    names = [
        kept.get(topic) or name_from(words)
        for topic, words in zip(run.topics["topic"], lists, strict=True)
    ]
    topics = run.topics.with_columns(
        name=pl.Series(names), words=pl.Series(lists, dtype=pl.List(pl.String))
    )
    return topics, sorted(set(chosen) - set(kept))


def _in_names(names: pl.Series, words: pl.Series) -> set[str]:
    whole: set[str] = set()
    parts = [pl.Series(dtype=pl.String)]
    for first in range(0, len(names), _NAMES_AT_ONCE):
        some = names.slice(first, _NAMES_AT_ONCE).str.replace(r"^(?:/?u/|@)", "")
        plain = standard_spelling(some.str.strip_chars())
        # "alice" is also alice@example.org and alice.example.org.
        for form in (plain, plain.str.extract(r"^([^@]+)@"), plain.str.extract(r"^([^.]+)\..+\.")):
            whole.update(form.filter(form.is_in(words.implode())))
        # "AliceSmith92" has the parts alice, smith and 92 as well.
        apart = some.str.replace_all(r"(\p{Ll})(\p{Lu})|(\p{L})(\p{N})", "$1$3 $2$4")
        each = word_runs(some + " " + apart).list.unique()
        each = each.explode(empty_as_null=False, keep_nulls=False)
        parts.append(each.filter(each.is_in(words.implode())))
    counts = pl.concat(parts).rename("word").value_counts()
    return whole | set(counts.filter(pl.col("count") < LEAST_SHARED)["word"])


def _widely_used(
    run: StoredRun, runs: list[tuple[int, ...]], author: np.ndarray | None
) -> set[tuple[int, ...]]:
    """The runs of word ids that enough threads and authors use."""
    threads = dict.fromkeys(runs, 0)
    authors: dict[tuple[int, ...], set[int]] = {words: set() for words in runs}
    undecided = set(runs)
    for index, block in enumerate(run.blocks):
        uses = _uses(block, undecided)
        rows, thread_of = run.blocks.rows(index), block.thread_of
        for words, messages in uses:
            threads[words] += np.unique(thread_of[messages]).size
            if author is not None:
                authors[words].update(np.unique(author[rows[messages]])[-LEAST_SHARED:].tolist())
                authors[words].discard(-1)
        undecided = {
            words
            for words in undecided
            if threads[words] < LEAST_SHARED
            or (author is not None and len(authors[words]) < LEAST_SHARED)
        }
        if not undecided:
            break
    return set(runs) - undecided


def _uses(
    block: Corpus, runs: Iterable[tuple[int, ...]]
) -> Iterable[tuple[tuple[int, ...], np.ndarray]]:
    """Each run of word ids, with the messages of the block that have it."""
    order = np.argsort(block.word_ids, kind="stable")
    ends = np.append(0, np.bincount(block.word_ids, minlength=block.n_words).cumsum())
    message = np.repeat(np.arange(block.n_messages), block.lengths)
    for words in runs:
        starts = order[ends[words[0]] : ends[words[0] + 1]]
        for step, word in enumerate(words[1:], 1):
            starts = starts[starts + step < block.offsets[message[starts] + 1]]
            starts = starts[block.word_ids[starts + step] == word]
        if starts.size:
            yield words, message[starts]
