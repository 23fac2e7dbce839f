"""The leader CRF and its word counts, straight from their definitions."""

import math
from collections import defaultdict
from itertools import pairwise, product


def paths_of(parent):
    paths = []
    for leaf in set(range(len(parent))) - set(parent):
        path = [leaf]
        while parent[path[0]] >= 0:
            path.insert(0, parent[path[0]])
        paths.append(path)
    return paths


def labellings(path, potentials):
    """Every labelling of a path whose root leads, with its weight."""
    for rest in product((0, 1), repeat=len(path) - 1):
        labels = (1, *rest)
        steps = zip(path[1:], pairwise(labels), strict=True)
        yield labels, math.prod(potentials[node][above][own] for node, (above, own) in steps)


def leader_probability(parent, potentials):
    marginals = defaultdict(list)
    for path in paths_of(parent):
        weighted = list(labellings(path, potentials))
        total = sum(weight for _, weight in weighted)
        for step, node in enumerate(path):
            marginals[node].append(sum(w for labels, w in weighted if labels[step]) / total)
    return [sum(marginals[node]) / len(marginals[node]) for node in range(len(parent))]


def log_likelihood(parent, potentials, known):
    """Of the replies' known labels (-1 is unknown), summed over the paths."""
    total = 0.0
    for path in paths_of(parent):
        weighted = list(labellings(path, potentials))
        agreeing = sum(
            weight
            for labels, weight in weighted
            if all(known[node] in (-1, labels[step]) for step, node in enumerate(path) if step)
        )
        total += math.log(agreeing / sum(weight for _, weight in weighted))
    return total


def shared_words(parent, messages):
    telling = [{word for word in words if len(word.encode()) >= 5} for words in messages]
    counts = []
    for node, own in enumerate(telling):
        root = node
        while parent[root] >= 0:
            root = parent[root]
        in_parent = own & telling[parent[node]] if parent[node] >= 0 else set()
        in_root = own & telling[root]
        counts.append([len(own), len(in_parent), len(in_root), len(in_parent - in_root)])
    return counts
