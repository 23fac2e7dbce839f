"""The compiled sweep of `TreeSampler`. docs/models.md gives the conditional that it draws from."""

from typing import NamedTuple

import numpy as np

from threadtopics.compiled import inline_kernel, kernel
from threadtopics.models.simd.draws import locate, uniform, word_ahead
from threadtopics.models.simd.lanes import (
    LANES,
    filled,
    keep_loops_rolled,
    load64,
    prefetch,
    replaced,
    store,
    total,
)

FOLLOWER, LEADER = 0, 1
TOPICAL, BACKGROUND = 0, 1
# This many counts, or ratios of counts, can be multiplied within the range of a double.
_SAFE_FACTORS = 24


class ReplyTrees(NamedTuple):
    parent: np.ndarray
    offsets: np.ndarray
    word_ids: np.ndarray
    # Of message m's replies, children[child_offsets[m]:child_offsets[m + 1]] may follow.
    children: np.ndarray
    child_offsets: np.ndarray
    leader: np.ndarray
    mixture_of: np.ndarray


class DirichletCounts(NamedTuple):
    """Counts of Dirichlet-multinomials, with the total of each, its prior and the prior's sum."""

    counts: np.ndarray
    totals: np.ndarray
    prior: float
    mass: float


class TreeCounts(NamedTuple):
    # Words by topics, and each word's tokens in the background.
    words: DirichletCounts
    background: np.ndarray
    # Mixtures by the topics of their leaders.
    mixtures: DirichletCounts
    # Followers' topics by their parents', and the same turned, so that both read along rows.
    arrivals: DirichletCounts
    departures: np.ndarray
    # Coins by switches. A role's coin is role * coin_step.
    coins: DirichletCounts
    coin_step: int


class SweepBuffers(NamedTuple):
    # The topical words of the message in hand, and the topics of its followers.
    words: np.ndarray
    targets: np.ndarray
    # For each of those, the prior plus the number of equal ones before it.
    bonus: np.ndarray
    repeats: np.ndarray
    # 1 for a topic and 0 for padding.
    real: np.ndarray
    weights: np.ndarray
    logs: np.ndarray
    # The weight of each topic as a follower, then as a leader.
    choices: np.ndarray


class _Message(NamedTuple):
    """All that a message's role and topic are counted with."""

    topical: np.ndarray
    n_background: int
    mixture: int
    # The topic of its parent, and those of its followers.
    source: np.int64
    targets: np.ndarray


@kernel
def sweep_trees(
    trees: ReplyTrees,
    topic: np.ndarray,
    role: np.ndarray,
    switch: np.ndarray,
    counts: TreeCounts,
    buffers: SweepBuffers,
    key: int,
) -> None:
    keep_loops_rolled()
    width = buffers.weights.size
    for index in range(topic.size):
        message = _gather(trees, index, topic, role, switch, counts, buffers)
        k, leads = np.int64(topic[index]), np.int64(role[index])
        _count(counts, message, k, leads, np.int64(-1))
        _weigh_topics(counts, message, buffers)
        choice = _choose(counts, message, trees.leader[index], buffers, uniform(key, index))
        if buffers.choices[choice] > 0:
            leads = np.int64(choice >= width)
            k = choice - leads * width
        _count(counts, message, k, leads, np.int64(1))
        topic[index], role[index] = k, leads
        first, stop = trees.offsets[index], trees.offsets[index + 1]
        words, switches = trees.word_ids[first:stop], switch[first:stop]
        _redraw_switches(counts, words, switches, k, leads, key, topic.size + first)


@inline_kernel
def _gather(
    trees: ReplyTrees,
    index: int,
    topic: np.ndarray,
    role: np.ndarray,
    switch: np.ndarray,
    counts: TreeCounts,
    buffers: SweepBuffers,
) -> _Message:
    keep_loops_rolled()
    first, stop = trees.offsets[index], trees.offsets[index + 1]
    n_topical = n_followers = 0
    for token in range(first, stop):
        prefetch(counts.words.counts[word_ahead(trees.word_ids, token)])
        buffers.words[n_topical] = trees.word_ids[token]
        n_topical += switch[token] == TOPICAL
    for place in range(trees.child_offsets[index], trees.child_offsets[index + 1]):
        buffers.targets[n_followers] = topic[trees.children[place]]
        n_followers += role[trees.children[place]] == FOLLOWER
    return _Message(
        buffers.words[:n_topical],
        stop - first - n_topical,
        trees.mixture_of[index],
        # A root never follows, so any topic can stand for its parent's.
        np.int64(topic[max(trees.parent[index], 0)]),
        buffers.targets[:n_followers],
    )


@inline_kernel
def _count(
    counts: TreeCounts, message: _Message, topic: np.int64, role: np.int64, change: np.int64
) -> None:
    """Add a message and the edges to its followers to the counts, or take them out."""
    keep_loops_rolled()
    for word in message.topical:
        counts.words.counts[word, topic] += change
    counts.words.totals[topic] += change * message.topical.size
    coins, coin = counts.coins, role * counts.coin_step
    coins.counts[coin, TOPICAL] += change * message.topical.size
    coins.counts[coin, BACKGROUND] += change * message.n_background
    coins.totals[coin] += change * (message.topical.size + message.n_background)
    counts.mixtures.counts[message.mixture, topic] += change * role
    counts.mixtures.totals[message.mixture] += change * role
    _count_edge(counts, message.source, topic, change * (1 - role))
    for target in message.targets:
        _count_edge(counts, topic, np.int64(target), change)


@inline_kernel
def _count_edge(counts: TreeCounts, source: np.int64, target: np.int64, change: np.int64) -> None:
    counts.departures[source, target] += change
    counts.arrivals.counts[target, source] += change
    counts.arrivals.totals[source] += change


@inline_kernel
def _weigh_topics(counts: TreeCounts, message: _Message, buffers: SweepBuffers) -> None:
    """Set `buffers.weights` to how well each topic explains these words and these followers."""
    keep_loops_rolled()
    weights, logs = buffers.weights, buffers.logs
    for start in range(0, weights.size, LANES):
        store(weights, start, load64(buffers.real, start))
    in_logs = message.topical.size + message.targets.size > _SAFE_FACTORS
    _multiply_rising(counts.words, message.topical, buffers, in_logs)
    _multiply_rising(counts.arrivals, message.targets, buffers, in_logs)
    if in_logs:
        peak = -np.inf
        for k in range(logs.size):
            peak = max(peak, logs[k])
        for k in range(logs.size):
            weights[k], logs[k] = np.exp(logs[k] - peak), 0.0


@inline_kernel
def _multiply_rising(
    table: DirichletCounts, rows: np.ndarray, buffers: SweepBuffers, in_logs: bool
) -> None:
    """Multiply each column's weight by its probability of yielding these rows in turn."""
    keep_loops_rolled()
    for place in range(rows.size):
        buffers.bonus[place] = table.prior + buffers.repeats[rows[place]]
        buffers.repeats[rows[place]] += 1
    for row in rows:
        buffers.repeats[row] = 0
    for first in range(0, rows.size, _SAFE_FACTORS):
        for start in range(0, buffers.weights.size, LANES):
            above, below = filled(1.0), filled(1.0)
            totals = load64(table.totals, start) + (table.mass + first)
            for place in range(first, min(first + _SAFE_FACTORS, rows.size)):
                above *= load64(table.counts[rows[place]], start) + buffers.bonus[place]
                below *= totals
                totals += 1.0
            store(buffers.weights, start, load64(buffers.weights, start) * (above / below))
        if in_logs:
            for k in range(buffers.logs.size):
                buffers.logs[k] += np.log(buffers.weights[k])
                buffers.weights[k] = 1.0


@inline_kernel
def _coin_odds(coins: DirichletCounts, n_topical: int, n_background: int) -> float:
    """How much likelier a message's switches are for a leader than for a follower."""
    keep_loops_rolled()
    odds, log_odds = 1.0, 0.0
    for place in range(n_topical + n_background):
        side = np.int64(place >= n_topical)
        bonus, mass = coins.prior + (place - side * n_topical), coins.mass + place
        odds *= ((coins.counts[LEADER, side] + bonus) * (coins.totals[FOLLOWER] + mass)) / (
            (coins.counts[FOLLOWER, side] + bonus) * (coins.totals[LEADER] + mass)
        )
        if not 1e-30 < odds < 1e30:
            odds, log_odds = 1.0, log_odds + np.log(odds)
    return odds * np.exp(min(max(log_odds, -200.0), 200.0)) if log_odds else odds


@inline_kernel
def _choose(
    counts: TreeCounts, message: _Message, leader: float, buffers: SweepBuffers, draw: float
) -> int:
    """Draw a role and a topic, as a place in `buffers.choices`."""
    keep_loops_rolled()
    mixtures, source, targets = counts.mixtures, message.source, message.targets
    leaving = counts.arrivals.totals[source] + counts.arrivals.mass
    follow = (1.0 - leader) / leaving
    lead = leader / (mixtures.totals[message.mixture] + mixtures.mass)
    if 0 < leader < 1:
        lead *= _coin_odds(counts.coins, message.topical.size, message.n_background)
    # A follower that keeps its parent's topic adds to the row that its own followers draw from.
    staying = counts.departures[source, source] + counts.arrivals.prior
    for target in targets:
        staying += target == source
    staying *= leaving / (leaving + targets.size)
    width, sums = buffers.weights.size, filled(0.0)
    for start in range(0, width, LANES):
        weights = load64(buffers.weights, start)
        moves = load64(counts.departures[source], start) + counts.arrivals.prior
        following = weights * replaced(moves, source - start, staying) * follow
        leading = (
            weights * (load64(mixtures.counts[message.mixture], start) + mixtures.prior) * lead
        )
        store(buffers.choices, start, following)
        store(buffers.choices, width + start, leading)
        sums += following + leading
    return locate(buffers.choices, sums, draw * total(sums))


@inline_kernel
def _redraw_switches(
    counts: TreeCounts,
    word_ids: np.ndarray,
    switch: np.ndarray,
    topic: np.int64,
    role: np.int64,
    key: int,
    first_draw: int,
) -> None:
    """Decide anew, for each token of a message, between its topic and the background."""
    keep_loops_rolled()
    words, background = counts.words, counts.background
    coins, coin = counts.coins, role * counts.coin_step
    coin_topical = coins.counts[coin, TOPICAL] + coins.prior
    coin_background = coins.counts[coin, BACKGROUND] + coins.prior
    in_topic = words.totals[topic] + words.mass
    in_background = coins.counts[0, BACKGROUND] + coins.counts[1, BACKGROUND] + words.mass
    # How many more tokens are in the background than before.
    moved = np.int64(0)
    for token in range(word_ids.size):
        word, was = word_ids[token], np.int64(switch[token])
        word_topical, word_background = words.counts[word, topic] - 1 + was, background[word] - was
        gained, lost = np.float64(moved - was), np.float64(moved + 1 - was)
        draw = uniform(key, first_draw + token)
        for_topic = (word_topical + words.prior) * (1 - draw)
        for_background = (word_background + words.prior) * draw
        now = np.int64(
            for_background * ((coin_background + gained) * (in_topic - lost))
            >= for_topic * ((coin_topical - lost) * (in_background + gained))
        )
        switch[token] = now
        words.counts[word, topic], background[word] = word_topical + 1 - now, word_background + now
        moved += now - was
    coins.counts[coin, TOPICAL] -= moved
    coins.counts[coin, BACKGROUND] += moved
    words.totals[topic] -= moved
