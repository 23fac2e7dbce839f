"""How many of each topic's messages use each word."""

from pathlib import Path
from typing import NamedTuple

import numpy as np

from threadtopics.analysis.shares.weighting import topic_places
from threadtopics.parallel import ordered_map
from threadtopics.store.block_files import BlockFiles, load_block_columns
from threadtopics.store.stored_run import StoredRun

_COLUMNS = ("rows", "offsets", "word_ids", "copies")
_BLOCKS_AT_ONCE = 2
# A name should have a word that this share of the topic's messages use.
_DESCRIBED_SHARE = 0.25
# A word sets a topic apart if it is this many times as common in it as outside it.
_LEAST_LIFT = 1.5
_NAMING_WORDS = 5
# An advert that was posted many times should name a topic only if it is most of it.
_REPEAT_WEIGHT = 0.1


class WordUses(NamedTuple):
    """Tables by the place of a topic and by word. The last row is for messages without a topic."""

    # A message counts once for a word that it repeats.
    messages: np.ndarray
    # Of those, the ones that were posted more than once.
    repeats: np.ndarray
    # All the messages of each row.
    sizes: np.ndarray


def uses_in(run: StoredRun) -> WordUses:
    shape = run.topic_ids.size, len(run.vocabulary.words)
    return count_uses(run.blocks, topic_places(run, "topic"), *shape)


def count_uses(blocks: BlockFiles, place: np.ndarray, n_topics: int, n_words: int) -> WordUses:
    """`place` is that of each message's topic, or -1."""
    messages, repeats = np.zeros((2, n_topics + 1, n_words), np.int32)
    sizes, bits = np.zeros(n_topics + 1, np.int64), n_words.bit_length()

    def entries(path: Path) -> tuple[np.ndarray, ...]:
        """Where a block adds 1 to each of the three tables."""
        rows, offsets, words, copies = load_block_columns(path, *_COLUMNS)
        # Sorts each message's words. 32 bits sort twice as fast, but number only so many messages.
        uses = np.repeat(np.arange(rows.size, dtype=np.uint32) << bits, lengths := np.diff(offsets))
        uses |= words.view(np.uint32)
        for first in range(0, rows.size, at_once := 2 ** (32 - bits)):
            uses[offsets[first] : offsets[min(first + at_once, rows.size)]].sort()
        is_first = np.ones(uses.size, bool)
        is_first[1:] = uses[1:] != uses[:-1]
        is_first[offsets[:-1][lengths > 0]] = True
        row = place[rows].astype(np.intp) % sizes.size
        cell = np.repeat(row * n_words, lengths)
        cell += uses & (1 << bits) - 1
        return cell[is_first], cell[is_first & np.repeat(copies > 1, lengths)], row

    for used, repeated, row in ordered_map(entries, blocks.paths, _BLOCKS_AT_ONCE):
        np.add.at(messages.ravel(), used, np.int32(1))
        np.add.at(repeats.ravel(), repeated, np.int32(1))
        sizes += np.bincount(row, minlength=sizes.size)
    return WordUses(messages, repeats, sizes)


def naming_word_ids(uses: WordUses) -> list[np.ndarray]:
    """For each topic, the words that many of its messages use and few others do, best first.

    Counting messages keeps one long, pasted text from naming a topic.
    """
    in_all_topics, total = uses.messages[:-1].sum(axis=0), uses.sizes[:-1].sum()
    chosen = []
    for place, size in enumerate(uses.sizes[:-1].tolist()):
        words = np.flatnonzero(uses.messages[place])
        messages, repeats = uses.messages[place, words], uses.repeats[place, words]
        share = messages / size
        lift = share / ((in_all_topics[words] - messages + 1) / (total - size + 1))
        score = (messages - (1 - _REPEAT_WEIGHT) * repeats) / size * np.log(lift)
        is_distinct, describes = lift >= _LEAST_LIFT, (share >= _DESCRIBED_SHARE) & (lift >= 1)
        best = _best(score, is_distinct, _NAMING_WORDS)
        # The best word that describes enough of the topic comes first or, if other topics use it
        # nearly as much, second.
        first = _best(score, describes & is_distinct, 1) or best[:1] + _best(score, describes, 1)
        chosen.append(words[list(dict.fromkeys(first + best))[:_NAMING_WORDS]])
    return chosen


def _best(score: np.ndarray, allowed: np.ndarray, n: int) -> list[int]:
    """Ties go to the first."""
    places = np.flatnonzero(allowed)
    return places[np.argsort(-score[places], kind="stable")[:n]].tolist()
