"""The jackknife done the slow way: leave each thread out and count again."""

import numpy as np


def weighted_shares(group, category, weight, shape):
    totals = np.zeros(shape)
    for place in zip(group, category, weight, strict=True):
        totals[place[:2]] += place[2]
    return totals / totals.sum(axis=1, keepdims=True)


def changes(group, thread, category, weight, shape):
    """Threads by groups by categories: how each share moves when the thread is left out."""
    whole = weighted_shares(group, category, weight, shape)
    without = [thread != each for each in np.unique(thread)]
    return np.array(
        [weighted_shares(group[k], category[k], weight[k], shape) - whole for k in without]
    )
