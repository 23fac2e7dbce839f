"""What the detector sees of a message. It needs no word list, and nothing outside the thread."""

import numpy as np
import polars as pl

from threadtopics.compiled import kernel
from threadtopics.discourse.leaders.crf import check_parents
from threadtopics.errors import InputError
from threadtopics.offsets import offsets_of
from threadtopics.text.words import SplitText
from threadtopics.threads.trees import depth_first

# Each pattern holds a rare literal, to which the regex engine can skip. A `?` in a link is none.
_MARKS = {
    "question": r"\?(?:[^0-9A-Za-z]|$)|[？¿؟]",
    "exclamation": r"[!！¡]",
    "link": r"://",
    "mention": r"[@＠]\w|/u/",
    "quotation": r"(?m)^(?:>|&gt;)",
}
# Common words are short in every language. In UTF-8 this keeps "train" and "火车", and leaves
# out "the" and "的".
_TELLING_BYTES = 5
_DEEPEST = 10
_TELLING, _IN_PARENT, _IN_ROOT, _IN_PARENT_ONLY = range(4)

FEATURES = (
    "no_words",
    "few_words",
    "log_words",
    "longer_than_parent",
    *_MARKS,
    "replies_to_root",
    "log_depth",
    "has_replies",
    "log_replies",
    "share_in_parent",
    "share_in_root",
    "cosine_to_parent",
    "cosine_to_root",
    "words_taken_up",
    "replies_share_in_root",
)


def features_of(parent: np.ndarray, words: SplitText, text: pl.Series) -> np.ndarray:
    """`FEATURES` by messages, for whole threads with parents first."""
    parent = check_parents(parent)
    if not parent.size == len(text) == words.offsets.size - 1:
        raise InputError("The detector needs one parent and one text for each message.")
    root, depth = _roots_and_depths(parent)
    lengths = np.diff(words.offsets)
    log_words = np.log1p(lengths)
    replies = _sum_over_replies(parent, np.ones(parent.size))
    telling, in_parent, in_root, in_parent_only = count_shared_words(parent, root, words).T
    share_in_root = in_root / (telling + 1)
    columns = {
        "no_words": lengths == 0,
        "few_words": 5 / (lengths + 5),
        "log_words": log_words,
        "longer_than_parent": np.tanh((log_words - log_words[parent]) / 2) * (parent >= 0),
        **{name: text.str.contains(mark).to_numpy() for name, mark in _MARKS.items()},
        "replies_to_root": depth == 1,
        "log_depth": np.log1p(np.minimum(depth, _DEEPEST)),
        "has_replies": replies > 0,
        "log_replies": np.log1p(replies),
        "share_in_parent": in_parent / (telling + 1),
        "share_in_root": share_in_root,
        "cosine_to_parent": in_parent / np.sqrt((telling + 1.0) * (telling[parent] + 1)),
        "cosine_to_root": in_root / np.sqrt((telling + 1.0) * (telling[root] + 1)),
        # Words that the message brought into the thread and its replies repeat.
        "words_taken_up": np.log1p(_sum_over_replies(parent, in_parent_only)),
        "replies_share_in_root": _sum_over_replies(parent, share_in_root) / np.maximum(replies, 1),
    }
    return np.array([columns[name] for name in FEATURES], np.float64)


def count_shared_words(parent: np.ndarray, root: np.ndarray, words: SplitText) -> np.ndarray:
    """For each message: its distinct telling words, and how many of them are in its parent, in
    its root, and in its parent but not its root.
    """
    is_telling = (words.spellings.str.len_bytes() >= _TELLING_BYTES).to_numpy()
    if words.ids.size and not 0 <= words.ids.min() <= words.ids.max() < is_telling.size:
        raise InputError("Every word id needs a spelling.")
    counts, chosen = np.zeros((parent.size, 4), np.int32), is_telling.take(words.ids)
    _count_shared_words(
        # Siblings and trees stay together, so each parent's and each root's words are marked once.
        np.lexsort((parent, root)),
        parent,
        root,
        offsets_of(words.sum_by_message(chosen)),
        words.ids.compress(chosen).astype(np.uint32),
        np.full((is_telling.size, 3), -2, np.int32),
        counts,
    )
    return counts


def _roots_and_depths(parent: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    roots = np.flatnonzero(parent < 0)
    order, depth_in_order = depth_first(parent, roots)
    root, depth = np.empty_like(parent), np.empty_like(parent)
    root[order] = roots[np.cumsum(depth_in_order == 0) - 1]
    depth[order] = depth_in_order
    return root, depth


def _sum_over_replies(parent: np.ndarray, values: np.ndarray) -> np.ndarray:
    return np.bincount(parent + 1, values, parent.size + 1)[1:]


@kernel
def _count_shared_words(
    order: np.ndarray,
    parent: np.ndarray,
    root: np.ndarray,
    offsets: np.ndarray,
    ids: np.ndarray,
    last_seen_in: np.ndarray,
    counts: np.ndarray,
) -> None:
    as_message, as_parent, as_root = 0, 1, 2
    marked_parent = -1
    for place in range(order.size):
        message = order[place]
        above, top = parent[message], root[message]
        if above < 0 or above != marked_parent:
            marked_parent = above
            source, role = (message, as_root) if above < 0 else (above, as_parent)
            for token in range(offsets[source], offsets[source + 1]):
                last_seen_in[ids[token], role] = source
        telling = in_parent = in_root = in_both = 0
        for token in range(offsets[message], offsets[message + 1]):
            word = ids[token]
            counted = last_seen_in[word, as_message] != message
            last_seen_in[word, as_message] = message
            from_parent = counted & (last_seen_in[word, as_parent] == above)
            from_root = counted & (last_seen_in[word, as_root] == top)
            telling += counted
            in_parent += from_parent
            in_root += from_root
            in_both += from_parent & from_root
        counts[message, _TELLING] = telling
        counts[message, _IN_PARENT] = in_parent
        counts[message, _IN_ROOT] = in_root
        counts[message, _IN_PARENT_ONLY] = in_parent - in_both
