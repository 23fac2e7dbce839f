"""The compiled sweep of `TreeSampler`. docs/models.md gives the conditional that it draws from."""

from typing import NamedTuple

import numpy as np

from threadtopics.models.draws import locate, uniform
from threadtopics.models.lanes import LANES, bare_kernel, doubles, filled, replaced, store, total

FOLLOWER, LEADER = 0, 1
TOPICAL, BACKGROUND = 0, 1
# This many counts, or ratios of counts, can be multiplied within the range of a double.
_SAFE_FACTORS = 24


class Forest(NamedTuple):
    parent: np.ndarray
    offsets: np.ndarray
    word_ids: np.ndarray
    # Of message m's replies, children[child_offsets[m]:child_offsets[m + 1]] may follow.
    children: np.ndarray
    child_offsets: np.ndarray
    leader: np.ndarray
    mixture_of: np.ndarray
    # A role's coin is role * coin_step.
    coin_step: int


class Table(NamedTuple):
    """Counts of Dirichlet-multinomials, with the total of each, its prior and the prior's sum."""

    counts: np.ndarray
    totals: np.ndarray
    prior: float
    mass: float


class Scratch(NamedTuple):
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


@bare_kernel
def sweep_trees(
    forest: Forest,
    topic: np.ndarray,
    role: np.ndarray,
    switch: np.ndarray,
    words: Table,
    mixtures: Table,
    transitions: Table,
    arrivals: Table,
    coins: Table,
    background: np.ndarray,
    scratch: Scratch,
    key: int,
) -> None:
    """`words` is words by topics. `arrivals` is `transitions` turned, so that rows are targets."""
    width = scratch.weights.size
    for message in range(topic.size):
        first, stop = forest.offsets[message], forest.offsets[message + 1]
        n_topical = n_followers = 0
        for token in range(first, stop):
            scratch.words[n_topical] = forest.word_ids[token]
            n_topical += switch[token] == TOPICAL
        for place in range(forest.child_offsets[message], forest.child_offsets[message + 1]):
            scratch.targets[n_followers] = topic[forest.children[place]]
            n_followers += role[forest.children[place]] == FOLLOWER
        topical, targets = scratch.words[:n_topical], scratch.targets[:n_followers]
        n_background = stop - first - n_topical
        # A root never follows, so any topic can stand for its parent's.
        source, mixture = (
            np.int64(topic[max(forest.parent[message], 0)]),
            forest.mixture_of[message],
        )

        k, leads = np.int64(topic[message]), np.int64(role[message])
        for change in (-1, 1):
            if change == 1:
                _weigh_topics(words, topical, arrivals, targets, scratch)
                lead = np.float64(forest.leader[message])
                follow = 1 - lead
                if 0 < lead < 1:
                    lead *= _coin_odds(coins, n_topical, n_background)
                draw = uniform(key, message)
                choice = _choose(
                    transitions, source, follow, mixtures, mixture, lead, targets, scratch, draw
                )
                if scratch.choices[choice] > 0:
                    leads = np.int64(choice >= width)
                    k = choice - leads * width
            for word in topical:
                words.counts[word, k] += change
            words.totals[k] += change * n_topical
            coin = leads * forest.coin_step
            coins.counts[coin, TOPICAL] += change * n_topical
            coins.counts[coin, BACKGROUND] += change * n_background
            coins.totals[coin] += change * (stop - first)
            mixtures.counts[mixture, k] += change * leads
            mixtures.totals[mixture] += change * leads
            _add_edge(transitions, arrivals, source, k, change * (1 - leads))
            for target in targets:
                _add_edge(transitions, arrivals, k, np.int64(target), change * 1)
        topic[message], role[message] = k, leads
        _redraw_switches(
            forest.word_ids[first:stop],
            switch[first:stop],
            words,
            k,
            coins,
            coin,
            background,
            key,
            topic.size + first,
        )


@bare_kernel
def _add_edge(transitions: Table, arrivals: Table, source: int, target: int, change: int) -> None:
    transitions.counts[source, target] += change
    transitions.totals[source] += change
    arrivals.counts[target, source] += change
    arrivals.totals[source] += change


@bare_kernel
def _weigh_topics(
    words: Table, topical: np.ndarray, arrivals: Table, targets: np.ndarray, scratch: Scratch
) -> None:
    """Set `scratch.weights` to how well each topic explains these words and these followers."""
    weights, logs = scratch.weights, scratch.logs
    for start in range(0, weights.size, LANES):
        store(weights, start, doubles(scratch.real, start))
    in_logs = topical.size + targets.size > _SAFE_FACTORS
    _multiply_rising(words, topical, scratch, in_logs)
    _multiply_rising(arrivals, targets, scratch, in_logs)
    if in_logs:
        peak = -np.inf
        for k in range(logs.size):
            peak = max(peak, logs[k])
        for k in range(logs.size):
            weights[k], logs[k] = np.exp(logs[k] - peak), 0.0


@bare_kernel
def _multiply_rising(table: Table, rows: np.ndarray, scratch: Scratch, in_logs: bool) -> None:
    """Multiply each column's weight by its probability of yielding these rows, one after another."""
    for place in range(rows.size):
        scratch.bonus[place] = table.prior + scratch.repeats[rows[place]]
        scratch.repeats[rows[place]] += 1
    for row in rows:
        scratch.repeats[row] = 0
    for first in range(0, rows.size, _SAFE_FACTORS):
        for start in range(0, scratch.weights.size, LANES):
            above, below = filled(1.0), filled(1.0)
            totals = doubles(table.totals, start) + (table.mass + first)
            for place in range(first, min(first + _SAFE_FACTORS, rows.size)):
                above *= doubles(table.counts[rows[place]], start) + scratch.bonus[place]
                below *= totals
                totals += 1.0
            store(scratch.weights, start, doubles(scratch.weights, start) * (above / below))
        if in_logs:
            for k in range(scratch.logs.size):
                scratch.logs[k] += np.log(scratch.weights[k])
                scratch.weights[k] = 1.0


@bare_kernel
def _coin_odds(coins: Table, n_topical: int, n_background: int) -> float:
    """How much likelier a message's switches are for a leader than for a follower."""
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


@bare_kernel
def _choose(
    transitions: Table,
    source: int,
    follow: float,
    mixtures: Table,
    mixture: int,
    lead: float,
    targets: np.ndarray,
    scratch: Scratch,
    draw: float,
) -> int:
    """Draw a place in `scratch.choices`, given the weights of the two roles."""
    leaving = transitions.totals[source] + transitions.mass
    follow /= leaving
    lead /= mixtures.totals[mixture] + mixtures.mass
    # A follower that keeps its parent's topic adds to the row that its own followers draw from.
    staying = transitions.counts[source, source] + transitions.prior
    for target in targets:
        staying += target == source
    staying *= leaving / (leaving + targets.size)
    width, sums = scratch.weights.size, filled(0.0)
    for start in range(0, width, LANES):
        weights = doubles(scratch.weights, start)
        moves = doubles(transitions.counts[source], start) + transitions.prior
        following = weights * replaced(moves, source - start, staying) * follow
        leading = weights * (doubles(mixtures.counts[mixture], start) + mixtures.prior) * lead
        store(scratch.choices, start, following)
        store(scratch.choices, width + start, leading)
        sums += following + leading
    return locate(scratch.choices, sums, draw * total(sums))


@bare_kernel
def _redraw_switches(
    word_ids: np.ndarray,
    switch: np.ndarray,
    words: Table,
    topic: int,
    coins: Table,
    coin: int,
    background: np.ndarray,
    key: int,
    first_draw: int,
) -> None:
    """Decide anew, for each token of a message, between its topic and the background."""
    coin_topical = coins.counts[coin, TOPICAL] + coins.prior
    coin_background = coins.counts[coin, BACKGROUND] + coins.prior
    in_topic = words.totals[topic] + words.mass
    in_background = coins.counts[0, BACKGROUND] + coins.counts[1, BACKGROUND] + words.mass
    # How many more tokens are in the background than before.
    moved = 0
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
