"""Labels under a frozen LeadLDA, TreeLDA or StructLDA, by listing every state of one thread."""

from itertools import product

import numpy as np

from tests.reference.gibbs import messages_of


def label_thread(model, corpus, leader, updates, groups):
    """Group probabilities and shift, after this many EM updates of the thread's mixture."""
    counts = model.topic_word_.astype(float) + model.word_prior
    topic_word = counts / counts.sum(axis=1, keepdims=True)
    evidence = [
        [
            (share * model.background_[words] + (1 - share) * topic_word[:, words]).prod(axis=1)
            for share in model.background_share_
        ]
        for words in messages_of(corpus)
    ]
    mixture, size, parent = model.mixture_, corpus.n_messages, corpus.parent
    for update in range(updates + 1):
        probabilities, shift = np.zeros((size, max(groups) + 1)), np.zeros(size)
        leaders, total = np.zeros(model.n_topics), 0.0
        for state in product(product((0, 1), range(model.n_topics)), repeat=size):
            weight = 1.0
            for message, (leads, topic) in enumerate(state):
                moving = model.transitions_[state[parent[message]][1], topic]
                prior = (
                    leader[message] * mixture[topic] if leads else (1 - leader[message]) * moving
                )
                weight *= prior * evidence[message][leads][topic]
            total += weight
            for message, (leads, topic) in enumerate(state):
                probabilities[message, groups[topic]] += weight
                leaders[topic] += weight * leads
                shift[message] += weight * (groups[topic] != groups[state[parent[message]][1]])
        if update < updates:
            mixture = leaders / total + model.topic_prior
            mixture /= mixture.sum()
    return probabilities / total, np.where(parent < 0, np.nan, shift / total)
