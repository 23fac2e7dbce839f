"""Exact belief propagation on reply trees."""

import math
from typing import NamedTuple

import numpy as np

from threadtopics.compiled import inline_kernel, kernel, unrolled_kernel
from threadtopics.corpus.corpus import Corpus
from threadtopics.models.leadbp.evidence.source import FOLLOWER, LEADER
from threadtopics.models.simd.lane_maths import exp, larger, largest, log
from threadtopics.models.simd.lanes import (
    LANES,
    bits_above,
    filled,
    load32,
    lowest_bit,
    padded_copy,
    store,
    total,
)

_TINY = np.float32(1e-18)
_UNLIKELY = np.float32(1e-4)


class Leaders(NamedTuple):
    """The last pass's two likeliest topics of each message, and its chance of leading in each."""

    topics: np.ndarray
    leads: np.ndarray


NO_LEADERS = Leaders(np.zeros((2, 0), np.uint16), np.zeros((2, 0), np.float32))


def pass_beliefs(
    corpus: Corpus, beliefs: np.ndarray, leads: np.ndarray, prior: np.ndarray, last: Leaders
) -> None:
    """Turn log evidence into the probability of each role and topic, in place.

    A reply leads with the probability `leads`. Leaders pick topics by what the thread's leaders
    picked `last`, to which `prior` adds a number of leaders for each topic.
    """
    prior = padded_copy(prior, np.float32)
    if beliefs.shape != (corpus.n_messages, 2, prior.size) or leads.shape != corpus.parent.shape:
        raise ValueError("each message needs its evidence and its chance of leading")
    leads = np.where(corpus.parent < 0, 1, leads).astype(np.float32)
    _pass_beliefs(corpus.thread_starts, corpus.parent, leads, prior, *last, prior.copy(), beliefs)


def keep_two(beliefs: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each message's two likeliest topics, and `roles[role, rank, message]`, which sums to 1."""
    topics = np.empty((2, len(beliefs)), np.uint16)
    roles = np.empty((2, 2, len(beliefs)), np.float32)
    _keep_two(beliefs, topics, roles)
    return topics, roles


@kernel
def _pass_beliefs(
    thread_starts: np.ndarray,
    parent: np.ndarray,
    leads: np.ndarray,
    prior: np.ndarray,
    last_topics: np.ndarray,
    last_leads: np.ndarray,
    mixture: np.ndarray,
    beliefs: np.ndarray,
) -> None:
    for thread in range(thread_starts.size - 1):
        first, stop = thread_starts[thread], thread_starts[thread + 1]
        for lane in range(0, prior.size, LANES):
            store(mixture, lane, load32(prior, lane))
        if last_topics.size and stop - first > 1:
            for message in range(first, stop):
                for rank in range(2):
                    mixture[last_topics[rank, message]] += last_leads[rank, message]
        _normalise(mixture)
        for message in range(stop - 1, first - 1, -1):
            _send_up(beliefs, message, parent[message], leads[message], mixture)
        for message in range(first, stop):
            if parent[message] >= 0:
                _send_down(beliefs[parent[message]], beliefs[message])


@inline_kernel
def _send_up(
    beliefs: np.ndarray, message: int, above: int, leads: np.float32, mixture: np.ndarray
) -> None:
    """Add to the parent's evidence the log probability of this subtree under each of its topics.

    The message is left with the chance that it follows, given its parent's topic, and the chance
    of each topic, given that it leads.
    """
    following, leading = beliefs[message, FOLLOWER], beliefs[message, LEADER]
    gap = _leave_logs(leading) - _leave_logs(following)
    for lane in range(0, mixture.size, LANES):
        store(leading, lane, load32(leading, lane) * load32(mixture, lane))
    led = leads * _normalise(leading)
    follows = np.float32(1) - leads
    # Both roles are scaled by the higher of their peaks.
    if gap < 0:
        led *= math.exp(gap)
    else:
        follows *= math.exp(-gap)
    led += _TINY
    for lane in range(0, mixture.size, LANES):
        followed = load32(following, lane) * follows
        store(following, lane, followed / (followed + led))
        if above >= 0:
            news = log(followed + led)
            for role in range(2):
                store(beliefs[above, role], lane, load32(beliefs[above, role], lane) + news)


@inline_kernel
def _send_down(above: np.ndarray, own: np.ndarray) -> None:
    leads = filled(np.float32(0))
    for lane in range(0, own.shape[1], LANES):
        parents = load32(above[FOLLOWER], lane) + load32(above[LEADER], lane)
        follows = load32(own[FOLLOWER], lane)
        leads += parents * (follows * -1 + 1)
        store(own[FOLLOWER], lane, parents * follows)
    for lane in range(0, own.shape[1], LANES):
        store(own[LEADER], lane, load32(own[LEADER], lane) * total(leads))


@inline_kernel
def _leave_logs(row: np.ndarray) -> np.float32:
    """Exponentiate a row less its peak, and return the peak."""
    peak = _peak(row)
    for lane in range(0, row.size, LANES):
        store(row, lane, exp(load32(row, lane) + -peak))
    return peak


@inline_kernel
def _peak(row: np.ndarray) -> np.float32:
    peaks = load32(row, 0)
    for lane in range(LANES, row.size, LANES):
        peaks = larger(peaks, load32(row, lane))
    return largest(peaks)


@inline_kernel
def _normalise(row: np.ndarray) -> np.float32:
    """Scale a row to sum to 1, and return what it summed to."""
    sums = filled(np.float32(0))
    for lane in range(0, row.size, LANES):
        sums += load32(row, lane)
    whole = total(sums)
    for lane in range(0, row.size, LANES):
        store(row, lane, load32(row, lane) / whole)
    return whole


@unrolled_kernel
def _keep_two(beliefs: np.ndarray, topics: np.ndarray, roles: np.ndarray) -> None:
    for message in range(beliefs.shape[0]):
        own = beliefs[message]
        best = second = 0
        most = next_most = np.float32(0)
        for lane in range(0, own.shape[1], LANES):
            both_roles = load32(own[FOLLOWER], lane) + load32(own[LEADER], lane)
            likely = bits_above(both_roles, _UNLIKELY)
            while likely:
                topic = lane + lowest_bit(likely)
                likely &= likely - 1
                belief = own[FOLLOWER, topic] + own[LEADER, topic]
                if belief > most:
                    best, second, most, next_most = topic, best, belief, most
                elif belief > next_most:
                    second, next_most = topic, belief
        topics[0, message], topics[1, message] = best, second
        for role in range(2):
            roles[role, 0, message] = own[role, best] / (most + next_most)
            roles[role, 1, message] = own[role, second] / (most + next_most) if next_most else 0
