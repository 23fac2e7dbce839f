"""The loops of one round: weigh the evidence, pass beliefs along each tree, count the words."""

from typing import NamedTuple

import numpy as np

from threadtopics.compiled import vector_kernel
from threadtopics.models.leadbp.pieces import Pieces

FOLLOWER, LEADER = 0, 1
f32 = np.float32
TINY = f32(1e-30)


class Words(NamedTuple):
    """The model's view of words. Topics are the last axis, so loops over them vectorise."""

    # Words by topics, in tokens, and their sum for each topic.
    counts: np.ndarray
    totals: np.ndarray
    background: np.ndarray
    # The share of a follower's and of a leader's words that come from the background.
    filler: np.ndarray
    smoothing: np.float32


class Held(NamedTuple):
    """What a block added to the counts in the last round."""

    # Each message's two likeliest topics, and each token's weight in them.
    topics: np.ndarray
    shares: np.ndarray


@vector_kernel
def _log(value: np.float32) -> np.float32:
    """Within 1e-5 of the logarithm of a positive number. Unlike libm's, it vectorises."""
    bits = f32(value).view(np.int32)
    exponent = np.int32(bits - 0x3F3504F3) >> 23
    near_one = np.int32(bits - (exponent << 23)).view(f32)
    ratio = (near_one - f32(1)) / (near_one + f32(1))
    square = ratio * ratio
    return f32(exponent) * f32(0.69314718) + ratio * (
        f32(2) + square * (f32(0.66655622) + square * f32(0.41202))
    )


@vector_kernel
def _exp(value: np.float32) -> np.float32:
    """The exponential of a number up to 0, within a factor of 1e-5, and never under 2**-60."""
    power = value * f32(1.44269504)
    power = power if power > f32(-60) else f32(-60)
    whole = np.int32(power - f32(0.5))
    rest = power - f32(whole)
    series = f32(0.2402236) + rest * (f32(0.0559220) + rest * f32(0.0096660))
    return np.int32((whole + 127) << 23).view(f32) * (
        f32(1) + rest * (f32(0.6931210) + rest * series)
    )


@vector_kernel
def _leave_out(
    piece: int,
    pieces: Pieces,
    offsets: np.ndarray,
    words: Words,
    held: Held,
    others: np.ndarray,
    scale: np.ndarray,
) -> None:
    """Fill `others` with the counts of the piece's words in all other pieces.

    `scale` gets what turns them, once smoothed, into probabilities.
    """
    counts, totals = words.counts, words.totals
    first = pieces.entry_starts[piece]
    for row in range(pieces.entry_starts[piece + 1] - first):
        word = pieces.words[first + row]
        for topic in range(totals.size):
            others[row, topic] = counts[word, topic]
    for topic in range(totals.size):
        scale[topic] = totals[topic]
    if held.topics.size:
        for place in range(pieces.message_starts[piece], pieces.message_starts[piece + 1]):
            message = pieces.messages[place]
            for rank in range(2):
                topic = held.topics[rank, message]
                total = f32(0)
                for token in range(offsets[message], offsets[message + 1]):
                    others[pieces.token_entries[token] - first, topic] -= held.shares[rank, token]
                    total += held.shares[rank, token]
                scale[topic] -= total
    mass = words.smoothing * f32(words.background.size)
    for topic in range(totals.size):
        scale[topic] = f32(1) / (abs(scale[topic]) + mass)


@vector_kernel
def weigh_evidence(
    pieces: Pieces,
    offsets: np.ndarray,
    weights: np.ndarray,
    words: Words,
    held: Held,
    others: np.ndarray,
    logs: np.ndarray,
    scale: np.ndarray,
    evidence: np.ndarray,
) -> None:
    """Add to `evidence[message]` the weighted log probability of its words, by role and topic."""
    width = scale.size
    flat = logs.reshape(logs.size)
    follower, leader = words.filler[FOLLOWER], words.filler[LEADER]
    for piece in range(pieces.entry_starts.size - 1):
        _leave_out(piece, pieces, offsets, words, held, others, scale)
        first = pieces.entry_starts[piece]
        n_rows = pieces.entry_starts[piece + 1] - first
        for row in range(n_rows):
            background = words.background[pieces.words[first + row]]
            for topic in range(width):
                excess = (abs(others[row, topic]) + words.smoothing) * scale[topic] - background
                logs[row, topic] = background + (f32(1) - follower) * excess
                logs[row, width + topic] = background + (f32(1) - leader) * excess
        for cell in range(n_rows * 2 * width):
            flat[cell] = _log(flat[cell])
        for place in range(pieces.message_starts[piece], pieces.message_starts[piece + 1]):
            message = pieces.messages[place]
            for token in range(offsets[message], offsets[message + 1]):
                row, weight = pieces.token_entries[token] - first, weights[token]
                for column in range(2 * width):
                    evidence[message, column] += weight * logs[row, column]


@vector_kernel
def pass_beliefs(
    parent: np.ndarray, prior: np.ndarray, mixtures: np.ndarray, mixture_of: np.ndarray,
    beliefs: np.ndarray, sent: np.ndarray,
) -> None:  # fmt: skip
    """Turn log evidence into the probability of each role and topic, in place."""
    width = sent.size
    for message in range(parent.size - 1, -1, -1):
        above, mixture = parent[message], mixture_of[message]
        leads = prior[message] if above >= 0 else f32(1)
        offset = 0 if above >= 0 else width
        peak = beliefs[message, width]
        for column in range(offset, 2 * width):
            peak = max(peak, beliefs[message, column])
        for column in range(2 * width):
            beliefs[message, column] = _exp(min(beliefs[message, column] - peak, f32(0)))
        leading = TINY
        for topic in range(width):
            beliefs[message, width + topic] *= mixtures[mixture, topic]
            leading += beliefs[message, width + topic]
        for topic in range(width):
            beliefs[message, width + topic] /= leading
            following = (f32(1) - leads) * beliefs[message, topic]
            sent[topic] = following + leads * leading + TINY
            beliefs[message, topic] = following / sent[topic]
        if above >= 0:
            for topic in range(width):
                news = _log(sent[topic])
                beliefs[above, topic] += news
                beliefs[above, width + topic] += news
    for message in range(parent.size):
        above = parent[message]
        if above >= 0:
            leading = f32(0)
            for topic in range(width):
                parents = beliefs[above, topic] + beliefs[above, width + topic]
                leading += parents * (f32(1) - beliefs[message, topic])
                beliefs[message, topic] *= parents
            for topic in range(width):
                beliefs[message, width + topic] *= abs(leading)


@vector_kernel
def keep_two(beliefs: np.ndarray, topics: np.ndarray, roles: np.ndarray) -> None:
    """Each message's two likeliest topics, with `roles[role, rank, message]` summing to 1."""
    width = beliefs.shape[1] // 2
    for message in range(beliefs.shape[0]):
        best = second = 0
        most = next_most = f32(-1)
        for topic in range(width):
            belief = beliefs[message, topic] + beliefs[message, width + topic]
            if belief > most:
                best, second, most, next_most = topic, best, belief, most
            elif belief > next_most:
                second, next_most = topic, belief
        topics[0, message], topics[1, message] = best, second
        scale = f32(1) / (most + next_most if width > 1 else most + most)
        for role in range(2):
            roles[role, 0, message] = scale * beliefs[message, role * width + best]
            roles[role, 1, message] = scale * beliefs[message, role * width + second]


@vector_kernel
def count_words(
    pieces: Pieces,
    offsets: np.ndarray,
    weights: np.ndarray,
    words: Words,
    held: Held,
    others: np.ndarray,
    scale: np.ndarray,
    roles: np.ndarray,
    new: Held,
    row_of: np.ndarray,
    counts: np.ndarray,
) -> None:
    """Share each token between the background and its message's two topics."""
    follower, leader = words.filler[FOLLOWER], words.filler[LEADER]
    follower_odds, leader_odds = follower / (f32(1) - follower), leader / (f32(1) - leader)
    for piece in range(pieces.entry_starts.size - 1):
        _leave_out(piece, pieces, offsets, words, held, others, scale)
        first = pieces.entry_starts[piece]
        for place in range(pieces.message_starts[piece], pieces.message_starts[piece + 1]):
            message = pieces.messages[place]
            for rank in range(2):
                topic = new.topics[rank, message]
                follows, leads = roles[FOLLOWER, rank, message], roles[LEADER, rank, message]
                if follows + leads < 1e-3:
                    continue
                for token in range(offsets[message], offsets[message + 1]):
                    entry = pieces.token_entries[token]
                    word = pieces.words[entry]
                    topical = (abs(others[entry - first, topic]) + words.smoothing) * scale[topic]
                    background = words.background[word]
                    share = (
                        weights[token]
                        * topical
                        * (
                            follows / (topical + follower_odds * background)
                            + leads / (topical + leader_odds * background)
                        )
                    )
                    new.shares[rank, token] = share
                    counts[row_of[word], topic] += share
