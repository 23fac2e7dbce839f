"""A corpus with only some of its messages, or some of its words."""

from dataclasses import replace

import numpy as np

from threadtopics.corpus.corpus import UNKNOWN_WORDS, Corpus
from threadtopics.offsets import offsets_of
from threadtopics.threads.trees import kept_parents, skip_nodes


def chosen_messages(corpus: Corpus, chosen: np.ndarray) -> Corpus:
    """Some messages in their threads, each a reply to its nearest chosen ancestor, if any."""
    parent = kept_parents(skip_nodes(corpus.parent, ~chosen), chosen)
    thread_sizes = np.bincount(corpus.thread_of[chosen])
    return Corpus(
        offsets_of(thread_sizes[thread_sizes > 0]),
        parent,
        offsets_of(corpus.lengths[chosen]),
        corpus.word_ids[np.repeat(chosen, corpus.lengths)],
        np.where(parent < 0, 1, corpus.leader[chosen]),
        corpus.copies[chosen],
        corpus.n_words,
        {name: array[chosen] for name, array in corpus.further.items()},
    )


def first_words(corpus: Corpus, n_words: int) -> Corpus:
    """The corpus as a model sees it that knows only the first words of the vocabulary."""
    if n_words == corpus.n_words:
        return corpus
    return with_words(corpus, np.arange(corpus.n_words) < n_words)


def with_words(corpus: Corpus, is_kept: np.ndarray) -> Corpus:
    """The kept words are numbered anew, and the others become unknown."""
    tokens = is_kept[corpus.word_ids]
    offsets, further = offsets_of(tokens)[corpus.offsets], dict(corpus.further)
    if UNKNOWN_WORDS in further:
        lost = np.diff(corpus.offsets - offsets).astype(np.int32)
        further[UNKNOWN_WORDS] = further[UNKNOWN_WORDS] + lost
    word_ids = (np.cumsum(is_kept, dtype=np.int32) - 1)[corpus.word_ids[tokens]]
    n_words = int(is_kept.sum())
    return replace(corpus, offsets=offsets, word_ids=word_ids, n_words=n_words, further=further)
