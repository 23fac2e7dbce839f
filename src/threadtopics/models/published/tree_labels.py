"""Exact topic probabilities on reply trees under a frozen LeadLDA, by sum-product."""

from typing import NamedTuple

import numpy as np

from threadtopics.compiled import inline_kernel, unrolled_kernel
from threadtopics.corpus.corpus import Corpus


class _Tree(NamedTuple):
    parent: np.ndarray
    leader: np.ndarray
    as_follower: np.ndarray
    as_leader: np.ndarray
    transitions: np.ndarray
    groups: np.ndarray


class _Beliefs(NamedTuple):
    posterior: np.ndarray
    shift: np.ndarray
    # For each message of the thread in hand, its subtree's weight: by its topic as a follower,
    # by its topic as a leader, and by its parent's topic.
    follow: np.ndarray
    lead: np.ndarray
    upward: np.ndarray
    # The thread's mixture, and the counts from which the next is made.
    mixture: np.ndarray
    leaders: np.ndarray
    # The parent's probabilities without what the message in hand sent up.
    reaching: np.ndarray


def propagate(
    corpus: Corpus,
    leader: np.ndarray,
    evidence: tuple[np.ndarray, np.ndarray],
    transitions: np.ndarray,
    mixture: np.ndarray,
    mixture_prior: float,
    updates: int,
    groups: np.ndarray,
) -> tuple[np.ndarray, np.ndarray]:
    """Each message's topic probabilities, and the probability that it leaves its parent's group.

    `leader` must be 1 for a root. `evidence` is the log probability of each message's words by
    topic, as a follower and as a leader. A thread's mixture starts as `mixture` and gets this
    many EM updates.
    """
    size = np.diff(corpus.thread_starts).max(initial=0), groups.size
    tree = _Tree(corpus.parent, leader, *evidence, transitions, groups)
    beliefs = _Beliefs(
        np.empty_like(evidence[0]),
        np.full(corpus.n_messages, np.nan, np.float32),
        *np.empty((3, *size)),
        *np.empty((3, groups.size)),
    )
    _propagate(corpus.thread_starts, tree, mixture, mixture_prior, updates, beliefs)
    return beliefs.posterior, np.clip(beliefs.shift, 0, 1)


@unrolled_kernel
def _propagate(
    thread_starts: np.ndarray,
    tree: _Tree,
    first_mixture: np.ndarray,
    mixture_prior: float,
    updates: int,
    beliefs: _Beliefs,
) -> None:
    mixture, leaders = beliefs.mixture, beliefs.leaders
    for thread in range(thread_starts.size - 1):
        first, stop = thread_starts[thread], thread_starts[thread + 1]
        for k in range(leaders.size):
            leaders[k] = first_mixture[k]
        for update in range(updates + 1):
            total = 0.0
            for k in range(leaders.size):
                total += leaders[k]
            for k in range(leaders.size):
                mixture[k], leaders[k] = leaders[k] / total, mixture_prior
            _pass_up(tree, first, stop, beliefs)
            _pass_down(tree, first, stop, beliefs, update == updates)


@inline_kernel
def _pass_up(tree: _Tree, first: int, stop: int, beliefs: _Beliefs) -> None:
    # Until the way down, `posterior` holds the log product of what the children sent.
    below = beliefs.posterior
    for message in range(first, stop):
        for k in range(below.shape[1]):
            below[message, k] = 0.0
    for message in range(stop - 1, first - 1, -1):
        at, parent, leader = message - first, tree.parent[message], tree.leader[message]
        follow, lead = beliefs.follow[at], beliefs.lead[at]
        as_follower, as_leader = tree.as_follower[message], tree.as_leader[message]
        _weigh_roles(leader, as_follower, as_leader, below[message], beliefs.mixture, follow, lead)
        if leader < 1:
            _send_up(tree.transitions, follow, lead, beliefs.upward[at], below[parent])


@inline_kernel
def _pass_down(tree: _Tree, first: int, stop: int, beliefs: _Beliefs, with_shift: bool) -> None:
    posterior, reaching = beliefs.posterior, beliefs.reaching
    for message in range(first, stop):
        at, parent, may_follow = message - first, tree.parent[message], tree.leader[message] < 1
        follow, lead = beliefs.follow[at], beliefs.lead[at]
        for k in range(reaching.size):
            posterior[message, k] = 0.0
            reaching[k] = posterior[parent, k] if parent >= 0 else 0.0
        leading = 1.0
        if may_follow:
            leading = 0.0
            for k in range(reaching.size):
                reaching[k] /= beliefs.upward[at, k]
                leading += reaching[k]
            _send_down(tree.transitions, reaching, follow, posterior[message])
        for k in range(reaching.size):
            beliefs.leaders[k] += leading * lead[k]
            posterior[message, k] += leading * lead[k]
        if with_shift and parent >= 0:
            beliefs.shift[message] = _leaving(tree.transitions, tree.groups, reaching, follow, lead)


@inline_kernel
def _weigh_roles(
    leader: float,
    as_follower: np.ndarray,
    as_leader: np.ndarray,
    below: np.ndarray,
    mixture: np.ndarray,
    follow: np.ndarray,
    lead: np.ndarray,
) -> None:
    """The weight of a subtree by its top's role and topic, scaled to sum to 1."""
    log_follow, log_lead = np.log(1.0 - leader), np.log(np.float64(leader))
    peak = -np.inf
    for k in range(below.size):
        follow[k] = log_follow + as_follower[k] + below[k]
        lead[k] = log_lead + as_leader[k] + below[k]
        peak = max(peak, max(follow[k], lead[k]))
    total = 0.0
    for k in range(below.size):
        follow[k] = np.exp(follow[k] - peak)
        lead[k] = np.exp(lead[k] - peak) * mixture[k]
        total += follow[k] + lead[k]
    for k in range(below.size):
        follow[k] /= total
        lead[k] /= total


@inline_kernel
def _send_up(
    transitions: np.ndarray,
    follow: np.ndarray,
    lead: np.ndarray,
    upward: np.ndarray,
    parent_logs: np.ndarray,
) -> None:
    for source in range(follow.size):
        weight = 0.0
        for k in range(follow.size):
            weight += transitions[source, k] * follow[k] + lead[k]
        upward[source] = weight
        parent_logs[source] += np.log(weight)


@inline_kernel
def _send_down(
    transitions: np.ndarray, reaching: np.ndarray, follow: np.ndarray, posterior: np.ndarray
) -> None:
    for source in range(follow.size):
        for k in range(follow.size):
            posterior[k] += reaching[source] * transitions[source, k] * follow[k]


@inline_kernel
def _leaving(
    transitions: np.ndarray,
    groups: np.ndarray,
    reaching: np.ndarray,
    follow: np.ndarray,
    lead: np.ndarray,
) -> float:
    total = 0.0
    for source in range(follow.size):
        weight = 0.0
        for k in range(follow.size):
            weight += (groups[k] != groups[source]) * (transitions[source, k] * follow[k] + lead[k])
        total += reaching[source] * weight
    return total
