"""Each topic's typical and random messages."""

import re
from collections.abc import Iterable, Iterator
from itertools import chain, islice, repeat, zip_longest
from typing import Any

import numpy as np
import polars as pl

from threadtopics.report.page import budget
from threadtopics.report.page.quotes import Quote, shown
from threadtopics.report.page.sample import LabelledBlock, Sample
from threadtopics.store.stored_run import StoredRun

_OF_EACH_KIND = 5
# Candidates for each one shown: some will prove to be repeats, or hard to read.
_SHORTLIST = 4 * _OF_EACH_KIND
# A message's score is spread over its words plus this many, so that two top words alone lose
# to a full sentence.
_SCORE_PADDING = 8
# Longer messages are scored on their start, and lose for the rest.
_WORDS_SCORED = 24
# Lower favours rare words that no other topic has; higher, the topic's one commonest word.
_FREQUENCY_POWER = 0.55
_PARENT_LENGTH = 180
_CLUTTER = re.compile(r"https?://|www\.|//@|^\s*(?:>|&gt;)|[{}|\\`$<]|\]\(|&\w+;", re.MULTILINE)
_NOT_LETTERS = re.compile(r"[\W\d_]+")


class Examples:
    """Shortlists rows from the blocks, then makes the choice once their text is known."""

    def __init__(self, run: StoredRun, sample: Sample) -> None:
        self._run = run
        self._in_all_topics = np.maximum(run.topic_word.sum(axis=0), 1e-9)
        self._word_hash = np.random.default_rng(0).integers(2**40, size=len(run.vocabulary.words))
        first = pl.concat(self._candidates(block, run.topic_ids) for block in sample.first)
        self._shortlist(first, first)
        later = sample.rest()
        while (lacking := self._lacking()).size and (block := next(later, None)):
            more = self._candidates(block, lacking)
            self._shortlist(pl.concat([self._typical, more]), pl.concat([self._random, more]))

    @property
    def rows(self) -> list[int]:
        both = pl.concat([self._typical, self._random])
        return pl.concat([both["row"], both["parent"].drop_nulls()]).to_list()

    def choose(self, quotes: dict[int, Quote]) -> dict[int, dict[str, Any]]:
        """For each topic, the lists `typical` and `random`."""
        room = budget.EXAMPLES / self._run.topic_ids.size
        # With many topics, shorter quotes leave room for a few of each kind.
        length = int(room / 10)
        typical, random = _by_topic(self._typical), _by_topic(self._random)
        chosen = {}
        for topic in self._run.topic_ids.tolist():
            readable_first = sorted(
                typical.get(topic, []), key=lambda found: _is_cluttered(quotes[found["row"]])
            )
            seen: set[str] = set()
            kinds = {
                "typical": _unrepeated(_threads_in_turn(readable_first), quotes, seen, length),
                "random": _unrepeated(random.get(topic, []), quotes, seen, length),
            }
            chosen[topic] = _share_room(kinds, room)
        return chosen

    def _candidates(self, block: LabelledBlock, wanted: np.ndarray) -> pl.DataFrame:
        corpus = block.corpus
        chosen = np.flatnonzero((corpus.lengths > 0) & np.isin(block.topic, wanted))
        score, wording = self._score(block, chosen)
        parent = corpus.parent[chosen]
        table = {
            "row": block.rows[chosen],
            "parent": pl.Series(np.where(parent < 0, -1, block.rows[parent])).replace(-1, None),
            "thread": block.rows[corpus.thread_starts[corpus.thread_of[chosen]]],
            "topic": block.topic[chosen],
            # The same for messages of one topic that use the same words.
            "wording": wording.astype(np.int64) << 16 | block.topic[chosen],
            # A message that needs its thread to get the topic is not typical of it.
            "score": score * np.where(block.own_topic[chosen] == block.topic[chosen], 1, 0.01),
            "lot": block.lot[chosen],
        }
        return pl.DataFrame(table)

    def _score(self, block: LabelledBlock, chosen: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """How densely each message uses its topic's words, and a hash of the words it uses."""
        corpus, n_words = block.corpus, block.corpus.n_words
        lengths = corpus.lengths[chosen]
        scored = np.minimum(lengths, _WORDS_SCORED)
        message = np.repeat(np.arange(chosen.size), scored)
        to_token = corpus.offsets[chosen] - (np.cumsum(scored) - scored)
        pairs = message * n_words + corpus.word_ids[np.arange(message.size) + to_token[message]]
        pairs.sort()
        # A word counts once in a message, however often it is repeated.
        message, word = np.divmod(pairs[np.diff(pairs, prepend=-1) > 0], n_words)

        group = np.searchsorted(self._run.topic_ids, block.topic[chosen])[message]
        weight = self._run.topic_word[group, word]
        share_of_uses = weight / self._in_all_topics[word]
        telling = share_of_uses * weight**_FREQUENCY_POWER
        score = np.bincount(message, telling, chosen.size) / (lengths + _SCORE_PADDING)
        return score, np.bincount(message, self._word_hash[word], chosen.size)

    def _shortlist(self, typical: pl.DataFrame, random: pl.DataFrame) -> None:
        self._typical = _first_of_each_topic(typical.sort(-pl.col("score"), "lot"))
        self._random = _first_of_each_topic(random.sort("lot"))

    def _lacking(self) -> np.ndarray:
        """The topics so rare that the blocks so far did not fill their shortlists."""
        found = dict(self._random["topic"].value_counts().iter_rows())
        sizes = self._run.topics.select("topic", "messages").iter_rows()
        return np.array(
            [topic for topic, size in sizes if found.get(topic, 0) < min(size, _SHORTLIST)]
        )


def _first_of_each_topic(candidates: pl.DataFrame) -> pl.DataFrame:
    distinct = candidates.filter(candidates["wording"].is_first_distinct())
    return distinct.filter(pl.int_range(pl.len()).over("topic") < _SHORTLIST)


def _by_topic(candidates: pl.DataFrame) -> dict[int, list[dict[str, Any]]]:
    grouped: dict[int, list[dict[str, Any]]] = {}
    for candidate in candidates.iter_rows(named=True):
        grouped.setdefault(candidate["topic"], []).append(candidate)
    return grouped


def _is_cluttered(quote: Quote) -> bool:
    return len(quote["text"]) > 400 or bool(_CLUTTER.search(quote["text"]))


def _threads_in_turn(candidates: list[dict[str, Any]]) -> list[dict[str, Any]]:
    """The best of every thread before the second best of any."""
    threads: dict[int, list[dict[str, Any]]] = {}
    for candidate in candidates:
        threads.setdefault(candidate["thread"], []).append(candidate)
    return _in_turn(threads.values())


def _in_turn(lists: Iterable[Iterable[Any]]) -> list[Any]:
    return [item for item in chain.from_iterable(zip_longest(*lists)) if item is not None]


def _unrepeated(
    candidates: list[dict[str, Any]], quotes: dict[int, Quote], seen: set[str], length: int
) -> Iterator[Quote]:
    """The first few whose text is new. A parent that was quoted before is given without text."""

    def is_new(quote: Quote) -> bool:
        letters = _NOT_LETTERS.sub("", quote["text"].casefold())[: min(length, _PARENT_LENGTH) // 2]
        was_seen = (letters or quote["text"]) in seen
        seen.add(letters or quote["text"])
        return not was_seen

    def examples() -> Iterator[Quote]:
        for candidate in candidates:
            if not is_new(quote := quotes[candidate["row"]]):
                continue
            example = shown(quote, length)
            if parent := quotes.get(candidate["parent"]):
                example["parent"] = {"id": parent["id"], "topic": parent["topic"]}
                if is_new(parent) or not parent["text"]:
                    example["parent"]["text"] = shown(parent, min(length, _PARENT_LENGTH))["text"]
            yield example

    return islice(examples(), _OF_EACH_KIND)


def _share_room(kinds: dict[str, Iterator[Quote]], room: float) -> dict[str, list[Quote]]:
    """Draws from each kind in turn, so no text that is kept gives way to one that is not."""
    in_turn = _in_turn(zip(repeat(kind), quotes) for kind, quotes in kinds.items())
    kept = budget.take_within(in_turn, room)
    return {kind: [quote for its_kind, quote in kept if its_kind == kind] for kind in kinds}
