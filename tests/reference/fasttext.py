"""Skip-gram with subwords and negative sampling, one step at a time."""

from itertools import cycle

import numpy as np


def learn(parts_of, inputs, outputs, tokens, threads, reach, negatives, n_negatives, rate):
    """Changes `inputs` and `outputs`. `parts_of[word]` lists its rows of `inputs`."""
    negatives = cycle(negatives)
    for place, word in enumerate(tokens):
        hidden, change = inputs[parts_of[word]].mean(axis=0), 0
        for near, neighbour in enumerate(tokens):
            if not 0 < abs(near - place) <= reach[place] or threads[near] != threads[place]:
                continue
            examples = [(neighbour, 1)] + [(next(negatives), 0) for _ in range(n_negatives)]
            for target, truth in examples:
                error = truth - 1 / (1 + np.exp(-hidden @ outputs[target]))
                change = change + rate * error * outputs[target]
                outputs[target] += rate * error * hidden
        inputs[parts_of[word]] += change
