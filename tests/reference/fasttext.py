"""Skip-gram with subwords and negative sampling, one step at a time."""

from itertools import cycle

import numpy as np


def learn(parts_of, inputs, outputs, tokens, threads, reach, negatives, recipe, rate):
    """Changes `inputs` and `outputs`. `parts_of[word]` lists its rows of `inputs`."""
    negatives = cycle(negatives)
    for place, word in enumerate(tokens):
        hidden, change, neighbours = inputs[parts_of[word]].mean(axis=0), 0, []
        for near, neighbour in enumerate(tokens):
            if 0 < abs(near - place) <= reach[place] and threads[near] == threads[place]:
                neighbours.append(neighbour)
        drawn = [next(negatives) for _ in range(recipe.negatives * len(neighbours))]
        predicted = 1 / (1 + np.exp(-outputs @ hidden))
        errors = [1 - predicted[neighbours], -recipe.negative_weight * predicted[drawn]]
        for target, error in zip(neighbours + drawn, np.concatenate(errors), strict=True):
            change = change + rate * error * outputs[target]
            outputs[target] += rate * error * hidden
        inputs[parts_of[word]] += change
