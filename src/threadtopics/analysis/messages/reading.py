"""A message's thread in reading order, and the words that tie a message to its topic."""

import numpy as np
import polars as pl

from threadtopics.analysis.messages.finder import Finder
from threadtopics.store.stored_run import StoredRun
from threadtopics.text.words import split_words

# A telling word is at least this many times as common in the topic as in the other topics.
_LEAST_LIFT = 3
_MOST_TELLING = 8


def thread_around(finder: Finder, row: int) -> pl.DataFrame:
    """`row`, `parent_row`, `depth` and `turn` for each message of the thread of `row`.

    Each reply follows its parent, and the replies to one message come earliest first.
    """
    structure = finder.run.scan_structure()
    thread = structure.slice(row, 1).select("thread").collect().item()
    is_turn = (pl.col("topic") != pl.col("parent_topic")).fill_null(False)
    table = structure.filter(thread=thread).select("row", "parent_row", "depth", turn=is_turn)
    members = table.collect(engine="streaming")
    times = finder.take(members["row"].to_numpy(), [finder.time])
    members = members.hstack(times).sort("time", "row", descending=True, nulls_last=True)

    replies: dict[int | None, list[int]] = {}
    for place, parent in enumerate(members["parent_row"]):
        replies.setdefault(parent, []).append(place)
    rows, order, waiting = members["row"].to_list(), [], replies[None]
    while waiting:
        order.append(waiting.pop())
        waiting += replies.get(rows[order[-1]], [])
    return members.drop("time")[order]


def telling_words(run: StoredRun, messages: pl.DataFrame) -> list[list[str]]:
    """For each row of `text` and `topic`, the words that speak most for that topic."""
    vocabulary, weights = run.vocabulary, run.topic_word
    text = split_words(messages["text"].extend_constant("", 1), terms=vocabulary.rules.terms)
    ids, sizes = vocabulary.ids_of(text.spellings), weights.sum(axis=1, dtype=np.float64)
    words: list[list[str]] = []
    for message, topic in enumerate(messages["topic"]):
        spelled = np.unique(text.ids[text.offsets[message] : text.offsets[message + 1]])
        spelled = text.by_spelling(spelled[ids[spelled] >= 0])
        if topic is None:
            words.append([])
            continue
        place, uses = np.searchsorted(run.topic_ids, topic), weights[:, ids[spelled]]
        inside, outside = uses[place], uses.sum(axis=0) - uses[place]
        rate, other_rate = (
            inside / max(sizes[place], 1),
            outside / max(sizes.sum() - sizes[place], 1),
        )
        is_telling = (inside > 0) & (rate >= _LEAST_LIFT * other_rate)
        # Of those, the ones on which the topic rests most.
        first = np.argsort(-(inside * inside / np.maximum(inside + outside, 1e-9))[is_telling])
        words.append(text.spellings.gather(spelled[is_telling][first[:_MOST_TELLING]]).to_list())
    return words
