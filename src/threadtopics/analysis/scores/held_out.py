"""How well a model predicts threads that it was not fitted on, by one measure for every model.

Half the words of each held-out message are hidden. The model labels the threads from the rest,
and each message's topics then have to predict its hidden words.
"""

from collections.abc import Iterable, Iterator
from dataclasses import replace

import numpy as np

from threadtopics.corpus.corpus import VECTORS, Corpus
from threadtopics.corpus.selecting import chosen_messages
from threadtopics.models.contract import CELLS_AT_A_TIME, TopicModel
from threadtopics.offsets import offsets_of

HELD_OUT_ONE_IN = 5
LEAST_HIDDEN_WORDS = 20
# The share of a prediction that comes from the topics; the rest is the words' plain frequency.
_TOPIC_SHARES = np.linspace(0, 0.98, 50)


def split_threads(blocks: Iterable[Corpus]) -> Iterator[tuple[Corpus, Corpus]]:
    """Each block as (threads to fit on, threads to hold out). Thread order is a hash."""
    first = 1
    for block in blocks:
        is_held = (first + block.thread_of) % HELD_OUT_ONE_IN == 0
        first += block.n_threads
        yield chosen_messages(block, ~is_held), chosen_messages(block, is_held)


def held_out_gain(
    model: TopicModel, word_counts: np.ndarray, held_out: Iterable[Corpus]
) -> float | None:
    """Bits saved on each hidden word over its frequency in `word_counts`; None if too few.

    Models differ in how much they leave to a background of common words, so each prediction is
    mixed with plain frequency. The mixture is chosen on the odd threads for the even ones, and
    the other way round.
    """
    frequency = (word_counts + 0.5) / (word_counts + 0.5).sum()
    totals = np.maximum(model.topic_word_.sum(axis=1, dtype=np.float64), 1e-30)
    random = np.random.default_rng(0)
    bits, n_hidden, n_threads = np.zeros((2, _TOPIC_SHARES.size)), 0, 0
    for block in held_out:
        is_hidden = random.random(block.n_tokens) < 0.5
        messages = block.message_of
        # A repost may have its twin among the fitted threads, so it is not scored.
        scored = is_hidden & (block.copies == 1)[messages]
        messages, words = messages[scored], block.word_ids[scored]
        lift = _predict(model, totals, _without(block, is_hidden), messages, words)
        lift /= frequency[words]
        half = (block.thread_of[messages] + n_threads) % 2
        for place, share in enumerate(_TOPIC_SHARES):
            bits[:, place] += np.bincount(half, np.log2(1 - share + share * lift), 2)
        n_hidden, n_threads = n_hidden + words.size, n_threads + block.n_threads
    if n_hidden < LEAST_HIDDEN_WORDS or n_threads < 2:
        return None
    even, odd = bits
    return float(even[odd.argmax()] + odd[even.argmax()]) / n_hidden


def _predict(
    model: TopicModel, totals: np.ndarray, shown: Corpus, messages: np.ndarray, words: np.ndarray
) -> np.ndarray:
    """The probability of `words[i]` under the topics of `messages[i]`. Messages must rise."""
    predicted, step, first = np.zeros(words.size), CELLS_AT_A_TIME // model.n_topics, 0
    for batch in shown.batches(step):
        topics = model.infer(batch).probabilities / totals
        start, stop = np.searchsorted(messages, [first, first + batch.n_messages])
        for begin in range(start, stop, step):
            part = slice(begin, min(begin + step, stop))
            weights = model.topic_word_.T[words[part]]
            predicted[part] = np.einsum("wk,wk->w", topics[messages[part] - first], weights)
        first += batch.n_messages
    return predicted


def _without(block: Corpus, is_hidden: np.ndarray) -> Corpus:
    offsets = offsets_of(~is_hidden)[block.offsets]
    # An encoder's vectors were made from the hidden words too.
    further = {n: np.zeros_like(a) if n == VECTORS else a for n, a in block.further.items()}
    return replace(block, offsets=offsets, word_ids=block.word_ids[~is_hidden], further=further)
