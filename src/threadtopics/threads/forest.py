"""From the rows' keys to a repaired forest, in an order that the order of rows cannot change."""

from collections.abc import Callable
from dataclasses import dataclass
from enum import IntEnum

import numpy as np

from threadtopics.threads.keys import EXCLUDED_RANK, NO_KEY, Keys
from threadtopics.threads.trees import cut_loops, depth_first, skip_nodes

CHAT_GAP_MINUTES = 10
# A thread must fit in memory, and a busy channel may never pause.
LONGEST_CHAT_RUN = 50_000
_SOUGHT_AT_ONCE = 1 << 20


class Fate(IntEnum):
    """What became of a row. Those up to `REHUNG` are messages."""

    ROOT = 0
    REPLY = 1
    CONTINUES_CHAT = 2
    MISSING_PARENT = 3
    SELF_REPLY = 4
    LOOP_CUT = 5
    REHUNG = 6  # A filter excluded its parent.
    EXCLUDED = 7
    REPEAT = 8
    CONFLICT = 9


@dataclass(frozen=True)
class Forest:
    """The messages in corpus order: threads contiguous, parents before children."""

    # For each row read.
    fate: np.ndarray
    # For each message: its row, the position of its parent or -1, its depth, its text's size.
    row: np.ndarray
    parent: np.ndarray
    depth: np.ndarray
    text_bytes: np.ndarray
    thread_starts: np.ndarray
    # For each thread, the row of a top message. Its thread id, absent parent or id names it.
    naming_row: np.ndarray

    def thread_by_row(self) -> np.ndarray:
        """The thread of each message, in the order of their rows."""
        sizes = np.diff(self.thread_starts)
        return np.repeat(np.arange(sizes.size, dtype=np.int32), sizes)[np.argsort(self.row)]


@dataclass(frozen=True)
class Flow:
    """The chat messages, by chat and then by time."""

    row: np.ndarray
    chat: np.ndarray
    time: np.ndarray
    # The place here of the parent that the input names, or -1.
    parent: np.ndarray


# Gives, for each message, the place of an earlier one that it continues, or -1.
ChatRule = Callable[[Flow], np.ndarray]


def previous_messages(flow: Flow) -> np.ndarray:
    """The rule of format 1 runs: a message continues the one before it, if that is recent."""
    pause = np.diff(flow.time, prepend=0) > CHAT_GAP_MINUTES * 60_000_000
    place = np.arange(flow.row.size)
    run_start = np.maximum.accumulate(place * (_starts_run(flow.chat) | pause))
    return np.where((place - run_start) % LONGEST_CHAT_RUN > 0, place - 1, -1)


def build_forest(keys: Keys, chat_rule: ChatRule | None = None) -> Forest:
    """Link the rows. A node is a distinct id, and nodes are numbered by the id's hash."""
    fate = np.full(keys["id"].size, Fate.ROOT, np.uint8)
    row = _choose_among_equal_ids(keys, fate)
    excluded = keys["rank"][row] == EXCLUDED_RANK if "rank" in keys else np.zeros(row.size, bool)
    named, link = _find_parents(keys["id"][row], keys["parent"][row])
    if chat_rule and "chat" in keys:
        _continue_chats(keys, row, excluded, named, link, chat_rule)
        _open_inferred_loops(named, link)

    unlooped, top = cut_loops(named)
    link[(unlooped != named) & (link == Fate.REPLY)] = Fate.LOOP_CUT
    link[named == np.arange(row.size)] = Fate.SELF_REPLY
    parent = skip_nodes(unlooped, excluded)
    parent[excluded] = -1
    link[parent != unlooped] = Fate.REHUNG
    del named, unlooped

    roots = np.flatnonzero((parent < 0) & ~excluded)
    tops = top[roots]
    roots, opens_thread = _order_roots(keys, row, roots, tops, link[tops] == Fate.MISSING_PARENT)
    fate[row] = link
    if "rank" in keys:
        fate[keys["rank"] == EXCLUDED_RANK] = Fate.EXCLUDED

    order, depth = depth_first(parent, roots)
    position = np.full(row.size + 1, -1, np.int32)  # The extra place answers for parent -1.
    position[order] = np.arange(order.size, dtype=np.int32)
    openers = roots[opens_thread]
    return Forest(
        fate=fate,
        row=row[order],
        parent=position[parent[order]],
        depth=depth,
        text_bytes=keys["bytes"][row[order]],
        thread_starts=np.append(position[openers], order.size).astype(np.int64),
        naming_row=row[top[openers]],
    )


def _choose_among_equal_ids(keys: Keys, fate: np.ndarray) -> np.ndarray:
    """One row for each id, by hash. The highest rank wins, then the longest text."""
    by_id = np.argsort(keys["id"]).astype(np.int32)
    is_first = _starts_run(keys["id"][by_id])
    contested = np.flatnonzero(~is_first | ~np.append(is_first[1:], True))
    rows = by_id[contested]
    rank = keys["rank"][rows] if "rank" in keys else np.zeros(rows.size, np.int64)
    best_first = np.lexsort(
        (rows, keys["content"][rows], ~keys["bytes"][rows], ~rank, keys["id"][rows])
    )
    rows, rank = rows[best_first], rank[best_first]
    by_id[contested] = rows
    wins = is_first[contested]
    winner = np.flatnonzero(wins)[np.cumsum(wins) - 1]
    differs = (keys["content"][rows] != keys["content"][rows[winner]]) & (rank == rank[winner])
    fate[rows] = np.where(differs & (rank >= 0), Fate.CONFLICT, Fate.REPEAT)
    return by_id[is_first]


def _find_parents(ids: np.ndarray, parent_ids: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    parent = np.empty(ids.size, np.int32)
    for start in range(0, ids.size, _SOUGHT_AT_ONCE):
        # In order, each search runs through memory that the last has just fetched.
        nodes = start + np.argsort(parent_ids[start : start + _SOUGHT_AT_ONCE])
        sought = parent_ids[nodes]
        found = np.searchsorted(ids, sought).clip(max=ids.size - 1)
        parent[nodes] = np.where(ids[found] == sought, found, -1)
    link = np.full(ids.size, Fate.MISSING_PARENT, np.uint8)
    link[parent >= 0] = Fate.REPLY
    link[parent_ids == NO_KEY] = Fate.ROOT
    return parent, link


def _continue_chats(
    keys: Keys,
    row: np.ndarray,
    excluded: np.ndarray,
    parent: np.ndarray,
    link: np.ndarray,
    rule: ChatRule,
) -> None:
    """Hang a chat message that names no parent under the one that the rule chooses."""
    nodes = np.flatnonzero((keys["chat"][row] != NO_KEY) & ~excluded)
    nodes = nodes[np.lexsort([keys[name][row[nodes]] for name in ("sequence", "time", "chat")])]
    place = np.full(row.size + 1, -1, np.int32)  # The extra place answers for parent -1.
    place[nodes] = np.arange(nodes.size)
    rows = row[nodes]
    chosen = rule(Flow(rows, keys["chat"][rows], keys["time"][rows], place[parent[nodes]]))
    follows = (chosen >= 0) & (link[nodes] == Fate.ROOT)
    parent[nodes[follows]] = nodes[chosen[follows]]
    link[nodes[follows]] = Fate.CONTINUES_CHAT


def _open_inferred_loops(parent: np.ndarray, link: np.ndarray) -> None:
    """Where a real link to a later message closes a loop, an inferred link in it gives way."""
    unlooped, _ = cut_loops(parent)
    in_loops, is_inferred = parent[unlooped != parent], link == Fate.CONTINUES_CHAT
    if in_loops.size:
        above = skip_nodes(unlooped, ~is_inferred)[in_loops]
        weakest = np.where(is_inferred[in_loops], in_loops, above)
        parent[weakest[weakest >= 0]] = -1
        link[weakest[weakest >= 0]] = Fate.ROOT


def _order_roots(
    keys: Keys, row: np.ndarray, roots: np.ndarray, tops: np.ndarray, is_orphan: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Sort the roots by thread, and say which of them open one.

    A root's top is itself, or an excluded ancestor. Tops share a thread if they give the same
    thread id or, lacking one, name the same absent parent.
    """
    top_rows = row[tops]
    own = keys["id"][top_rows]
    thread = np.where(is_orphan, keys["parent"][top_rows], own)
    if "thread" in keys:
        thread = np.where(keys["thread"][top_rows] != NO_KEY, keys["thread"][top_rows], thread)
    sort_by = [thread]
    if "order" in keys:
        by_text = keys["order"][top_rows]
        alone = (by_text != NO_KEY) & (thread == own)
        sort_by = [by_text, thread, np.where(alone, by_text, thread)]
    order = np.lexsort(sort_by)
    return roots[order], _starts_run(thread[order])


def _starts_run(values: np.ndarray) -> np.ndarray:
    starts = np.ones(values.size, bool)
    starts[1:] = values[1:] != values[:-1]
    return starts
