"""Passages that are not a message's own: those of many threads, and those of an ancestor."""

from dataclasses import dataclass
from functools import reduce

import numpy as np
import polars as pl

from threadtopics.compiled import kernel, unrolled_kernel
from threadtopics.offsets import sum_runs
from threadtopics.text.hashes import BASE, frequent, look_up
from threadtopics.text.strings import rewrite_matching
from threadtopics.text.unspaced import join_phrase
from threadtopics.text.words import SplitText
from threadtopics.writing_systems import UNSPACED

# Shorter runs of words recur by chance, as "the right to keep and bear arms" does.
_RUN_WORDS, _RUN_CONTENT_WORDS = 8, 3
_LEAST_THREADS, _LEAST_THREAD_SHARE = 5, 0.002
# The few words that open or close many lines ("Originally posted by", "Version:") are boilerplate
# if a content word among them is seldom used anywhere else.
_EDGE_WORDS, _EDGE_THREAD_SHARE, _EDGE_USE_SHARE = 3, 0.02, 0.7
_LEAST_OWN_WORDS = 2
# A reply that is wholly a recurring passage is a notice, and no opinion, from this length.
_NOTICE_WORDS = 25
_NO_PASSAGES = pl.DataFrame(schema={"passage": pl.String, "count": pl.get_index_type()})
_SHOWN_WORDS = 30
_KINDS = {"line": 1, "run": 3, "opening": 5, "closing": 7}


@dataclass(frozen=True)
class _Spans:
    """Stretches of tokens. Equal words give equal hashes, whatever the numbers among them."""

    start: np.ndarray
    stop: np.ndarray
    hashes: np.ndarray

    def __getitem__(self, chosen: np.ndarray) -> "_Spans":
        return _Spans(self.start[chosen], self.stop[chosen], self.hashes[chosen])

    def among(self, hashes: np.ndarray) -> "_Spans":
        return self[look_up(self.hashes, hashes)[0]]


class Passages:
    """The stretches of some messages that could be boilerplate. `is_content` is for each token."""

    def __init__(self, text: SplitText, is_content: np.ndarray) -> None:
        self._text, self._is_content = text, is_content
        size, message = text.ids.size, text.message_of
        n_runs = max(size - _RUN_WORDS + 1, 0)
        n_content = reduce(
            np.add, (is_content.view(np.uint8)[step:][:n_runs] for step in range(_RUN_WORDS))
        )
        start = np.flatnonzero(
            (message[:n_runs] == message[_RUN_WORDS - 1 :])
            & (n_content >= _RUN_CONTENT_WORDS)
            & ~text.given[:n_runs]
        )
        self._runs = self._spans("run", start, start + _RUN_WORDS)

        cuts = np.append(np.flatnonzero(text.opens_line), size)
        # A hashtag names a subject, wherever it stands.
        is_tag = text.spellings.str.starts_with("#").to_numpy().take(text.ids)
        untagged = (sum_runs(is_tag, cuts) == 0) & ~text.given[cuts[:-1]]
        start, stop = cuts[:-1][untagged], cuts[1:][untagged]
        has_others = stop - start < np.diff(text.offsets)[message[start]]
        lines = has_others & (sum_runs(is_content, cuts) > 0)[untagged]
        self._lines = self._spans("line", start[lines], stop[lines])
        long = stop - start > _EDGE_WORDS
        self._edges = []
        for kind, first, cut in (
            ("opening", start[long], start[long] + _EDGE_WORDS),
            ("closing", stop[long] - _EDGE_WORDS, stop[long] - _EDGE_WORDS),
        ):
            # Content words that run on into the sentence name its subject: "Sydney siege gunman".
            all_content = is_content[first + np.arange(_EDGE_WORDS)[:, None]].all(axis=0)
            formula = first[~all_content | ~text.joined[cut]]
            self._edges.append(self._spans(kind, formula, formula + _EDGE_WORDS))
        for n_words in range(1, _EDGE_WORDS):
            label = start[has_others & (stop - start > n_words)]
            label = label[~text.joined[label + n_words]]
            self._edges.append(self._spans("opening", label, label + n_words))

    def recurring(self, thread: np.ndarray, ignored: np.ndarray) -> np.ndarray:
        """The sorted hashes of the passages that many threads hold, `ignored` messages aside."""
        ids, n_threads = self._text.ids, thread[-1] + 1

        def in_many(spans: _Spans, share: float) -> _Spans:
            least = max(_LEAST_THREADS, int(share * n_threads))
            spans = spans.among(frequent(spans.hashes, least)[0])
            spans = spans[~ignored[self._message(spans)]]
            found = pl.DataFrame({"hash": spans.hashes, "in": thread[self._message(spans)]})
            return spans[found.select(pl.n_unique("in").over("hash") >= least)["in"].to_numpy()]

        found = [in_many(spans, _LEAST_THREAD_SHARE).hashes for spans in (self._lines, self._runs)]
        uses = np.bincount(ids)
        for edges in self._edges:
            edges = in_many(edges, _EDGE_THREAD_SHARE)
            hashes, first, counts = np.unique(edges.hashes, return_index=True, return_counts=True)
            tokens = (slice(edges.start[place], edges.stop[place]) for place in first)
            content = (uses[ids[each][self._is_content[each]]].astype(float) for each in tokens)
            rarest = [each.min(initial=np.inf) for each in content]
            found.append(hashes[counts >= _EDGE_USE_SHARE * np.array(rarest)])
        return np.unique(np.concatenate(found))

    def covered_by(self, recurring: np.ndarray, parent: np.ndarray) -> np.ndarray:
        """The tokens to set aside. A message that has nothing else keeps them, as a repeat."""
        text = self._text
        in_lines = self._cover(self._lines.among(recurring))
        in_any = in_lines | self._cover(*(s.among(recurring) for s in (self._runs, *self._edges)))
        has_own = text.sum_by_message(self._is_content & ~in_any) >= _LEAST_OWN_WORDS
        is_notice = (parent >= 0) & (text.sum_by_message(in_any) >= _NOTICE_WORDS)
        has_own_line = text.sum_by_message(~in_lines) > 0
        loses_all = text.by_token(has_own | is_notice)
        return (loses_all & in_any) | (in_lines & text.by_token(has_own_line))

    def copied(self, depth: np.ndarray) -> np.ndarray:
        """The tokens that repeat a run of an ancestor's. Messages are in depth-first order."""
        runs, n_messages = self._runs, self._text.n_messages
        if depth.size != n_messages or depth.min() < 0 or np.diff(depth, prepend=-1).max() > 1:
            raise ValueError("the depths are not those of trees in depth-first order")
        firsts, depth = np.searchsorted(runs.start, self._text.offsets), depth.astype(np.int32)
        is_copy = np.zeros(runs.start.size, bool)
        tree_firsts = np.append(firsts[:-1][depth == 0], is_copy.size)
        masks = (1 << np.frexp(2 * np.diff(tree_firsts))[1].astype(np.int64)) - 1
        slots = np.full((masks.max() + 1, 2), -1, np.int32)
        _find_copies(runs.hashes, firsts, depth, masks, np.zeros_like(depth), slots, is_copy)
        return self._cover(runs[np.flatnonzero(is_copy)])

    def _spans(self, kind: str, start: np.ndarray, stop: np.ndarray) -> _Spans:
        hashes, words = np.empty(start.size, np.uint64), np.array(self._text.hashes)
        _hash_spans(words, self._text.ids, start, stop, hashes)
        hashes *= np.uint64(_KINDS[kind])
        return _Spans(start, stop, hashes)

    def _message(self, spans: _Spans) -> np.ndarray:
        return self._text.message_of[spans.start]

    def _cover(self, *all_spans: _Spans) -> np.ndarray:
        covered = np.zeros(self._text.ids.size, bool)
        for spans in all_spans:
            # Of spans that overlap, each adds only what lies past the one before.
            sizes = spans.stop - np.maximum(spans.start, np.append(0, spans.stop)[:-1])
            covered[np.arange(sizes.sum()) + np.repeat(spans.stop - sizes.cumsum(), sizes)] = True
        return covered


def count_passages(text: SplitText, covered: np.ndarray) -> pl.DataFrame:
    """Each covered `passage` of a line, by its first words, and its `count`."""
    if not covered.any():
        return _NO_PASSAGES
    opens = covered & (text.opens_line | ~np.append(False, covered)[:-1])
    words = pl.DataFrame(
        {"passage": opens[covered].cumsum(), "word": text.spellings.gather(text.ids[covered])}
    )
    passages = words.group_by("passage").agg(pl.col("word").head(_SHOWN_WORDS).str.join(" "))
    counts = passages["word"].rename("passage").value_counts()
    return counts.with_columns(rewrite_matching(counts["passage"], UNSPACED, join_phrase))


@unrolled_kernel
def _hash_spans(
    words: np.ndarray, ids: np.ndarray, start: np.ndarray, stop: np.ndarray, hashes: np.ndarray
) -> None:
    for span in range(hashes.size):
        state = np.uint64(0)
        for token in range(stop[span] - 1, start[span] - 1, -1):
            state = state * BASE + words[np.uint32(ids[np.uint64(token)])]
        hashes[span] = state


@kernel
def _find_copies(
    hashes: np.ndarray,
    firsts: np.ndarray,
    depth: np.ndarray,
    masks: np.ndarray,
    path: np.ndarray,
    slots: np.ndarray,
    is_copy: np.ndarray,
) -> None:
    """`slots` is a hash table of the last run with each hash that was no copy, and its message.

    Each tree uses only as much of it as its mask allows, which then stays in the cache.
    """
    tree, root = -1, 0
    for message in range(depth.size):
        if depth[message] == 0:
            tree, root = tree + 1, message
        path[depth[message]] = message
        for run in range(firsts[message], firsts[message + 1]):
            slot = np.int64(hashes[run] >> np.uint64(32)) & masks[tree]
            while slots[slot, 1] >= root and hashes[slots[slot, 0]] != hashes[run]:
                slot = (slot + 1) & masks[tree]
            source = slots[slot, 1]
            if source >= root and depth[source] < depth[message] and path[depth[source]] == source:
                is_copy[run] = True
            else:
                slots[slot, 0], slots[slot, 1] = run, message
