"""Train fastText vectors on a run's messages, in a time that does not grow with the run."""

from collections.abc import Iterable, Sequence
from itertools import pairwise
from typing import Any

import numpy as np

from threadtopics.progress import logger, progress
from threadtopics.text.corpus import Corpus

DIMENSIONS = 100
WINDOW = 5
# A large run is sampled down to this many tokens, and a small one is read until it reaches them.
TOKENS_TO_TRAIN = 2_000_000
_MOST_PASSES = 20
# gensim silently drops what a sentence holds beyond this.
_LONGEST_SENTENCE = 10_000


def train_fasttext(
    blocks: Iterable[Corpus], words: Sequence[str]
) -> tuple[np.ndarray, dict[str, Any]]:
    """A row for each word, of zeros if the sample lacks it, and a record of the training."""
    from gensim.models import FastText
    from threadpoolctl import threadpool_limits

    sentences, is_sample = _sentences(blocks)
    counts = np.bincount(np.concatenate([np.zeros(0, int), *sentences]), minlength=len(words))
    n_tokens, seen = int(counts.sum()), np.flatnonzero(counts)
    passes = int(np.clip(round(TOKENS_TO_TRAIN / max(n_tokens, 1)), 1, _MOST_PASSES))
    source = {"file": None, "tokens": n_tokens, "is_sample": is_sample, "passes": passes}
    values = np.zeros((len(words), DIMENSIONS), np.float32)
    if seen.size < 2:
        return values, source

    logger.info("Training word vectors on %s words of the run. This is done once.", f"{n_tokens:,}")
    spellings = np.array(words, object)
    texts = [spellings[sentence].tolist() for sentence in sentences]
    # One worker makes the result repeatable.
    model = FastText(
        vector_size=DIMENSIONS,
        window=WINDOW,
        sg=1,
        negative=3,
        alpha=0.05,
        min_n=5,
        max_n=5,
        bucket=min(10 * seen.size, 200_000),
        min_count=1,
        workers=1,
        seed=0,
    )
    model.build_vocab(texts)
    rates = np.linspace(model.alpha, model.min_alpha, passes + 1)
    with threadpool_limits(1), progress("Training word vectors", passes) as advance:
        for start, end in pairwise(rates):
            model.train(texts, total_words=n_tokens, epochs=1, start_alpha=start, end_alpha=end)
            advance(1)
    trained = model.wv[spellings[seen].tolist()]
    trained /= np.linalg.norm(trained, axis=1, keepdims=True)
    # Vectors from little text all point one way, which would make every two words look alike.
    values[seen] = trained - np.average(trained, axis=0, weights=counts[seen])
    return values, source


def _sentences(blocks: Iterable[Corpus]) -> tuple[list[np.ndarray], bool]:
    """The first threads, whose order is a hash, and whether more were left."""
    sentences: list[np.ndarray] = []
    n_tokens = 0
    for block in blocks:
        for first, stop in pairwise(block.offsets[block.thread_starts].tolist()):
            for start in range(first, stop, _LONGEST_SENTENCE):
                if n_tokens >= TOKENS_TO_TRAIN:
                    return sentences, True
                sentences.append(block.word_ids[start : min(start + _LONGEST_SENTENCE, stop)])
                n_tokens += sentences[-1].size
    return sentences, False
