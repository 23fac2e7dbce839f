"""Topics that label no message, as happens when there are more topics than subjects."""

from copy import deepcopy
from functools import partial

import numpy as np

from threadtopics.corpus.blocks import Arrays, Blocks
from threadtopics.corpus.corpus import Corpus
from threadtopics.models.leadbp.documents import cut_giant_threads
from threadtopics.models.leadbp.labels import Labelling
from threadtopics.models.leadbp.linear_algebra import sum_by_group
from threadtopics.models.leadbp.rounds import Parameters
from threadtopics.models.leadbp.start.matrix import DocumentTerms, tabulate
from threadtopics.row_maths import to_unit_rows

_TRIES = 16
_TRIES_ALONE = 3
# Of an average topic's prior: enough to win its document, too little to draw in vague messages.
_NEW_PRIOR = 0.3


def refill_empty_topics(sample: Corpus, parameters: Parameters, n_seeded: int) -> Arrays:
    """Give each empty free topic the document that gains most from having a topic of its own.

    If documents alone cannot hold it, it also takes half of the topic that its document is from.
    """
    reader, n_topics = parameters.reader, parameters.topic_prior.size
    cut = partial(cut_giant_threads, sample, trunk_tokens=reader.tuning.trunk_tokens)
    matrix, parts = (
        tabulate(sample, cut, reader.document_tokens, n_topics),
        Blocks.cut(sample).parts,
    )
    with_words = np.flatnonzero(sample.lengths)
    firsts = with_words[np.unique(matrix.document_of[with_words], return_index=True)[1]]
    learned, smoothing = deepcopy(parameters.learned()), reader.tuning.smoothing
    counts, prior = learned["topic_word_"].T, learned["topic_prior_"]
    # Copies of one message would make copies of one topic.
    untried = matrix.originality > 0.5
    fewest, best, vectors = (np.inf, np.inf), learned, None
    for attempt in range(_TRIES):
        tried = parameters.restored(learned)
        topics = np.concatenate([Labelling(part, tried).beliefs.argmax(1) for part in parts])
        wordless = counts.sum(axis=0) < smoothing
        unused = np.bincount(topics[with_words], minlength=n_topics) == 0
        empty = n_seeded + np.flatnonzero((wordless | unused)[n_seeded:])
        if (wordless.sum(), empty.size) < fewest:
            fewest, best = (wordless.sum(), empty.size), deepcopy(learned)
        if not empty.size:
            break
        if vectors is None:
            reading = reader.read(sample)
            sums = sum_by_group(reading.vectors, matrix.document_of, reading.substance, firsts.size)
            vectors = to_unit_rows(sums)
        homes = topics[firsts]
        ranked = np.argsort(-_gains(matrix, counts, homes, smoothing), kind="stable")
        usable = untried & (np.bincount(homes)[homes] > 1)
        for topic, document in zip(empty, ranked[usable[ranked]], strict=False):
            home, entries = homes[document], slice(*matrix.starts[document : document + 2])
            words, weights = matrix.word_ids[matrix.words[entries]], matrix.weights[entries]
            counts[words, home] -= np.minimum(weights, counts[words, home] / 2)
            if attempt < _TRIES_ALONE:
                counts[:, topic], prior[topic] = 0, _NEW_PRIOR / n_topics
            else:
                counts[:, topic] = counts[:, home] = counts[:, home] / 2
                prior[topic] = prior[home] = prior[home] / 2
            counts[words, topic] += weights
            learned["directions_"][topic] = vectors[document]
            untried[document] = False
        prior /= prior.sum()
    return best


def _gains(
    matrix: DocumentTerms, counts: np.ndarray, homes: np.ndarray, smoothing: float
) -> np.ndarray:
    """How much likelier each document's words are in a topic of their own than in their home."""
    mass, home = smoothing * len(counts), homes[matrix.rows]
    alone = (matrix.weights + smoothing) / (matrix.sizes + mass)[matrix.rows]
    at_home = counts[matrix.word_ids[matrix.words], home] + smoothing
    at_home /= (counts.sum(axis=0) + mass)[home]
    return np.bincount(matrix.rows, matrix.weights * np.log(alone / at_home))
