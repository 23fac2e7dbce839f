"""Exact topic probabilities on reply trees under a frozen LeadLDA, by sum-product."""

import numpy as np

from threadtopics.compiled import kernel, vector_kernel
from threadtopics.text.corpus import Corpus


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

    `evidence` is the log probability of each message's words by topic, as a follower and as a
    leader. A thread's mixture starts as `mixture` and gets this many EM updates.
    """
    posterior = np.empty_like(evidence[0])
    shift = np.full(corpus.n_messages, np.nan, np.float32)
    largest = np.diff(corpus.thread_starts).max(initial=0)
    _propagate(
        corpus.thread_starts,
        corpus.parent,
        leader,
        *evidence,
        transitions,
        groups,
        mixture,
        mixture_prior,
        updates,
        np.empty((3, largest, groups.size)),
        posterior,
        shift,
    )
    return posterior, np.clip(shift, 0, 1)


@kernel
def _propagate(
    thread_starts: np.ndarray,
    parent: np.ndarray,
    leader: np.ndarray,
    as_follower: np.ndarray,
    as_leader: np.ndarray,
    transitions: np.ndarray,
    groups: np.ndarray,
    first_mixture: np.ndarray,
    mixture_prior: float,
    updates: int,
    scratch: np.ndarray,
    posterior: np.ndarray,
    shift: np.ndarray,
) -> None:
    n_topics = groups.size
    follow, lead, upward = scratch[0], scratch[1], scratch[2]
    mixture, leaders, reaching = np.empty(n_topics), np.empty(n_topics), np.empty(n_topics)
    for thread in range(thread_starts.size - 1):
        first, stop = thread_starts[thread], thread_starts[thread + 1]
        for k in range(n_topics):
            mixture[k] = first_mixture[k]
        for update in range(updates + 1):
            # On the way up, `posterior` holds the log product of what the children sent.
            for message in range(first, stop):
                for k in range(n_topics):
                    posterior[message, k] = 0.0
            for message in range(stop - 1, first - 1, -1):
                at = message - first
                _weigh_roles(
                    leader[message],
                    as_follower[message],
                    as_leader[message],
                    posterior[message],
                    mixture,
                    follow[at],
                    lead[at],
                )
                if parent[message] >= 0 and leader[message] < 1:
                    _send_up(
                        transitions, follow[at], lead[at], upward[at], posterior[parent[message]]
                    )
            for k in range(n_topics):
                leaders[k] = mixture_prior
            for message in range(first, stop):
                at, above = message - first, parent[message]
                follows = above >= 0 and leader[message] < 1
                leading = 0.0
                for k in range(n_topics):
                    posterior[message, k] = 0.0
                    if above >= 0:
                        reaching[k] = posterior[above, k] / (upward[at, k] if follows else 1.0)
                        leading += reaching[k]
                if above < 0:
                    leading = 1.0
                if follows:
                    _send_down(transitions, reaching, follow[at], posterior[message])
                for k in range(n_topics):
                    leaders[k] += leading * lead[at, k]
                    posterior[message, k] += leading * lead[at, k]
                if above >= 0 and update == updates:
                    shift[message] = _leaving(transitions, groups, reaching, follow[at], lead[at])
            total = 0.0
            for k in range(n_topics):
                total += leaders[k]
            for k in range(n_topics):
                mixture[k] = leaders[k] / total


@kernel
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


@vector_kernel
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


@vector_kernel
def _send_down(
    transitions: np.ndarray, reaching: np.ndarray, follow: np.ndarray, posterior: np.ndarray
) -> None:
    for source in range(follow.size):
        for k in range(follow.size):
            posterior[k] += reaching[source] * transitions[source, k] * follow[k]


@vector_kernel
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
