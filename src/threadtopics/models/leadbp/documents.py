"""Documents: the messages whose words are pooled, such as a thread or a branch of one."""

from typing import NamedTuple

import numpy as np

from threadtopics.compiled import kernel, unrolled_kernel
from threadtopics.corpus.corpus import Corpus
from threadtopics.models.leadbp.linear_algebra import Sparse
from threadtopics.offsets import offsets_of, sum_runs

_MOST_DISCOUNTED_COPIES = 100


class Documents(NamedTuple):
    """A sparse table of documents by words. Each of its entries is one word in one document.

    Indices are unsigned, which spares the kernels a test for negative ones and halves their time.
    """

    # Document p is messages[message_starts[p]:message_starts[p + 1]].
    message_starts: np.ndarray
    messages: np.ndarray
    # Its entries are entry_starts[p]:entry_starts[p + 1].
    entry_starts: np.ndarray
    words: np.ndarray
    # What each token of an entry weighs: together, the root of their number. This tames quoting.
    token_weights: np.ndarray
    # The corpus's offsets, and the entry of each token, counted from its document's first.
    offsets: np.ndarray
    token_entries: np.ndarray
    # Whether each word of the vocabulary occurs.
    present: np.ndarray

    @property
    def n_documents(self) -> int:
        return self.entry_starts.size - 1

    @property
    def rows(self) -> np.ndarray:
        """The document of each entry."""
        return np.repeat(np.arange(self.n_documents, dtype=np.uint32), np.diff(self.entry_starts))

    def idf(self) -> np.ndarray:
        holding = np.bincount(self.words, minlength=self.present.size)
        return np.log((2 + self.n_documents) / (1 + holding)).astype(np.float32)

    def tf_idf(self, idf: np.ndarray, lengths: np.ndarray) -> Sparse:
        """With each row scaled to its length."""
        values = idf.take(self.words) / self.token_weights
        scales = lengths / np.sqrt(sum_runs(values**2, self.entry_starts) + 1e-20)
        values *= np.repeat(scales.astype(np.float32), np.diff(self.entry_starts))
        return Sparse(self.entry_starts, self.words, values, idf.size)


def copy_weights(corpus: Corpus) -> np.ndarray:
    """What each message counts for in fitting: its copies together count once.

    A real flood counts once for every hundred, or it would be lost in an unrelated topic.
    """
    return 1 / np.minimum(corpus.copies, _MOST_DISCOUNTED_COPIES).astype(np.float32)


def cut_giant_threads(corpus: Corpus, most_tokens: int, trunk_tokens: int) -> np.ndarray:
    """Each message's document: its thread up to `most_tokens`, or else a connected part of it."""
    if corpus.thread_lengths.max(initial=0) <= most_tokens:
        return corpus.thread_of.astype(np.int64)
    below, gathered, document_of = np.zeros((3, corpus.n_messages), np.int64)
    _number_documents(
        corpus.thread_starts, corpus.parent, corpus.offsets, most_tokens,
        min(trunk_tokens, most_tokens), below, gathered, document_of,
    )  # fmt: skip
    return document_of


def cut_branches(corpus: Corpus, odds: np.ndarray, bar: float) -> np.ndarray:
    """Each message's document, where a branch is cut off once its tokens times its odds pass."""
    if odds.shape != corpus.parent.shape:
        raise ValueError("each message needs its odds")
    document_of = np.zeros(corpus.n_messages, np.int64)
    _cut_branches(corpus.parent, odds.astype(float), float(bar), corpus.lengths, document_of)
    return document_of


def pool_words(corpus: Corpus, document_of: np.ndarray) -> Documents:
    messages = np.argsort(document_of, kind="stable").astype(np.uint32)
    message_starts = offsets_of(np.bincount(document_of)).astype(np.uint32)
    offsets = corpus.offsets.astype(np.uint32)
    entry_starts = np.zeros_like(message_starts)
    words, token_entries = np.empty((2, corpus.n_tokens), np.uint32)
    counts = np.zeros(corpus.n_tokens, np.float32)
    last_entry = np.full(corpus.n_words, -1, np.int32)
    _pool_words(
        message_starts, messages, offsets, corpus.word_ids.view(np.uint32),
        last_entry, entry_starts, words, counts, token_entries,
    )  # fmt: skip
    used = slice(entry_starts[-1])
    return Documents(
        message_starts, messages, entry_starts, words[used], 1 / np.sqrt(counts[used]),
        offsets, token_entries, last_entry >= 0,
    )  # fmt: skip


@unrolled_kernel
def _number_documents(
    thread_starts: np.ndarray,
    parent: np.ndarray,
    offsets: np.ndarray,
    most_tokens: int,
    trunk_tokens: int,
    below: np.ndarray,
    gathered: np.ndarray,
    document_of: np.ndarray,
) -> None:
    """Messages with too many tokens below them form a trunk, and each branch off it is a document.

    Along the trunk, only a reply with most of those tokens can stay in its parent's document.
    """
    for message in range(parent.size - 1, -1, -1):
        below[message] += offsets[message + 1] - offsets[message]
        if parent[message] >= 0:
            below[parent[message]] += below[message]
    n_documents = 0
    for thread in range(thread_starts.size - 1):
        first, stop = thread_starts[thread], thread_starts[thread + 1]
        is_giant = offsets[stop] - offsets[first] > most_tokens
        for message in range(first, stop):
            above, document = parent[message], n_documents
            if not is_giant:
                if message > first:
                    document = document_of[first]
            elif above >= 0:
                goes_on = 2 * below[message] > below[above]
                has_room = gathered[document_of[above]] < trunk_tokens
                if below[above] <= most_tokens or (goes_on and has_room):
                    document = document_of[above]
            n_documents += document == n_documents
            document_of[message] = document
            gathered[document] += offsets[message + 1] - offsets[message]


@kernel
def _cut_branches(
    parent: np.ndarray, odds: np.ndarray, bar: float, gathered: np.ndarray, document_of: np.ndarray
) -> None:
    for message in range(parent.size - 1, -1, -1):
        if parent[message] >= 0 and gathered[message] * odds[message] <= bar:
            gathered[parent[message]] += gathered[message]
            document_of[message] = -1
    n_documents = 0
    for message in range(parent.size):
        is_cut = document_of[message] >= 0
        document_of[message] = n_documents if is_cut else document_of[parent[message]]
        n_documents += is_cut


@unrolled_kernel
def _pool_words(
    message_starts: np.ndarray,
    messages: np.ndarray,
    offsets: np.ndarray,
    word_ids: np.ndarray,
    last_entry: np.ndarray,
    entry_starts: np.ndarray,
    words: np.ndarray,
    counts: np.ndarray,
    token_entries: np.ndarray,
) -> None:
    n_entries = 0
    for document in range(message_starts.size - 1):
        first = n_entries
        for place in range(message_starts[document], message_starts[document + 1]):
            for token in range(offsets[messages[place]], offsets[messages[place] + 1]):
                word = word_ids[token]
                is_new = last_entry[word] < first
                entry = n_entries if is_new else last_entry[word]
                n_entries += is_new
                last_entry[word], words[entry], token_entries[token] = entry, word, entry - first
                counts[entry] += np.float32(1)
        entry_starts[document + 1] = n_entries
