"""For the search: how many messages of each topic use each word of the vocabulary."""

import numpy as np
import polars as pl

from threadtopics.analysis.shares.cells import packed
from threadtopics.analysis.word_spread import WordUses
from threadtopics.report.page import budget
from threadtopics.store.stored_run import StoredRun

# How many of a word's topics are listed, in the order tried until all words fit.
_MOST_TOPICS = (2**16, 12, 5, 2, 1)


def word_uses(run: StoredRun, counted: WordUses) -> dict[str, str]:
    """For each word, "messages topic:messages ...", with the topic that uses it most first.

    Where there is no room for all, a word's smaller topics go first, and then the rarest words.
    """
    word, place = np.nonzero(counted.messages.T)
    messages = counted.messages[place, word]
    order = packed(word, (messages.max(initial=0) - messages, messages.max(initial=0) + 1))
    order = order.argsort(kind="stable")
    topic = pl.Series([*map(str, run.topic_ids), None]).gather(place[order])
    words = (
        pl.DataFrame({"word": word, "topic": topic, "messages": messages[order]})
        .set_sorted("word")
        .with_columns(uses=pl.format("{}:{}", "topic", "messages"))
        .group_by("word", maintain_order=True)
        .agg(pl.sum("messages"), pl.col("uses").drop_nulls())
        .with_columns(word=pl.lit(pl.Series(run.vocabulary.words)).gather(pl.col("word")))
    )
    # JSON adds six bytes to an entry, and at most five to a character that it escapes.
    escaped = pl.col("word").str.count_matches(r'["\\<\x00-\x1f]')
    size = pl.col("word").str.len_bytes() + 5 * escaped + pl.col("uses").str.len_bytes() + 6
    for most in _MOST_TOPICS:
        uses = pl.format("{} {}", "messages", pl.col("uses").list.head(most).list.join(" "))
        listed = words.select("word", uses=uses).filter(size.cum_sum() <= budget.WORD_USES)
        if listed.height == words.height:
            break
    return dict(zip(listed["word"].to_list(), listed["uses"].to_list(), strict=True))
