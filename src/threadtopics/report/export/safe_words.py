"""The words and names of topics for a deposit: widely used, and cleared of people's names."""

from collections.abc import Iterable

import numpy as np
import polars as pl

from threadtopics.analysis.top_words import names_from, shown_words, top_word_ids
from threadtopics.analysis.word_spread import naming_word_ids, uses_in
from threadtopics.corpus.corpus import Corpus
from threadtopics.report.export.clearance import LEAST_SHARED, RARE, Clearance, Withheld
from threadtopics.report.export.word_use import word_runs
from threadtopics.store.stored_run import StoredRun
from threadtopics.text.language import stop_words_of
from threadtopics.text.unspaced import join_phrase


def safe_topics(
    run: StoredRun, author: np.ndarray | None, clearance: Clearance
) -> tuple[pl.DataFrame, list[Withheld]]:
    """`run.topics` with safe words, names and codes, and those of its own that had to go."""
    vocabulary, chosen = run.vocabulary, run.topic_map.names
    n_words = max(1, *run.topics["words"].list.len())
    codes = run.topics["code"].drop_nulls()
    typed = dict.fromkeys(codes, "code") | dict.fromkeys(chosen.values(), "topic name")
    in_names = word_runs(pl.Series(list(typed), dtype=pl.String)).to_list()
    named = sorted({word for words in in_names for word in words})
    named_ids = vocabulary.ids_of(pl.Series(named, dtype=pl.String)).tolist()
    tops = top_word_ids(run.topic_word, vocabulary.counts, 3 * n_words)
    leading = [ids[:0] for ids in tops]
    if run.manifest.settings["text"]["names_from_messages"]:
        leading = naming_word_ids(uses_in(run))
    tops = [np.union1d(*pair) for pair in zip(leading, tops, strict=True)]
    candidates = {*np.concatenate(tops).tolist(), *named_ids} - {-1}
    # The corpus keeps no stop words, so a phrase with one in it cannot be counted.
    phrases = [
        phrase
        for phrase in run.fitted.phrases
        if candidates.issuperset(phrase.word_ids)
        and len(phrase.text.split()) == len(phrase.word_ids)
    ]
    texts: dict[tuple[int, ...], str] = {(word,): vocabulary.words[word] for word in candidates}
    texts |= {tuple(phrase.word_ids): join_phrase(phrase.text) for phrase in phrases}
    shown = run.topics["words"].explode(empty_as_null=False).unique(maintain_order=True).to_list()
    forms = {form: texts[word,] for form, word in vocabulary.forms.items() if word in candidates}
    reasons = clearance.reasons({*texts.values(), *typed, *shown, *forms})
    allowed = clearance.allowed([*texts.values(), *typed, *named])
    # "william" would give away a Williams whose name was counted under it.
    tainted = {word: reasons[form] for form, word in forms.items() if form in reasons}
    reasons = {word: why for word, why in tainted.items() if word not in allowed} | reasons
    common = _widely_used(run, list(texts), author)
    rare = {text for ids, text in texts.items() if ids not in common} - allowed
    reasons = dict.fromkeys(rare, RARE) | reasons

    is_safe = np.zeros(len(vocabulary.words), bool)
    is_safe[[word for word in candidates if texts[word,] not in reasons]] = True
    phrases = [
        p for p in phrases if texts[tuple(p.word_ids)] not in reasons and is_safe[p.word_ids].all()
    ]
    # A topic with few safe words gets a short list, and is not filled up with other topics' words.
    weights = np.zeros_like(run.topic_word)
    for place, ids in enumerate(tops):
        weights[place, ids] = run.topic_word[place, ids] * is_safe[ids]
    lists = shown_words(
        weights, vocabulary, phrases, n_words, [ids[is_safe[ids]] for ids in leading]
    )

    usable = {word for word, each in zip(named, named_ids, strict=True) if (each,) in common}
    usable |= allowed | stop_words_of(run.manifest.vocabulary["stop_languages"])
    unusable = {
        name: reasons.get(name, f"has a word that is {RARE}")
        for name, words in zip(typed, in_names, strict=True)
        if name in reasons or not usable.issuperset(words)
    }
    kept = {topic: name for topic, name in chosen.items() if name not in unusable}
    names = [
        kept.get(topic) or name
        for topic, name in zip(run.topics["topic"], names_from(lists), strict=True)
    ]
    topics = run.topics.with_columns(
        name=pl.Series(names),
        words=pl.Series(lists, dtype=pl.List(pl.String)),
        code=pl.when(~pl.col("code").is_in(list(unusable))).then("code"),
    )
    withheld = [Withheld(word, "word", reasons[word]) for word in shown if word in reasons]
    return topics, withheld + [Withheld(name, typed[name], why) for name, why in unusable.items()]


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
    message = block.message_of
    for words in runs:
        starts = order[ends[words[0]] : ends[words[0] + 1]]
        for step, word in enumerate(words[1:], 1):
            starts = starts[starts + step < block.offsets[message[starts] + 1]]
            starts = starts[block.word_ids[starts + step] == word]
        if starts.size:
            yield words, message[starts]
