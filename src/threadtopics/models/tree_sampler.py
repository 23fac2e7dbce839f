"""The collapsed Gibbs sampler of LeadLDA, of which TreeLDA and StructLDA are special cases.

A message has a role and one topic. A leader draws its topic from a mixture, and a follower from
the transitions out of its parent's topic. A coin for each role sends tokens to a background.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from threadtopics.compiled import inline_kernel, vector_kernel
from threadtopics.models.blocks import Arrays
from threadtopics.models.chain import Sampler, cross_count
from threadtopics.text.corpus import Corpus, offsets_of

FOLLOWER, LEADER = 0, 1
# This many ratios of counts can be multiplied before a double might underflow.
_SAFE_FACTORS = 24


class Priors(NamedTuple):
    mixture: float
    transition: float
    word: float
    background: float


@dataclass(eq=False)
class TreeSampler(Sampler):
    corpus: Corpus
    n_topics: int
    priors: Priors
    # Each message's probability of leading; 1 for a root.
    leader: np.ndarray
    # The mixture that each message draws from if it leads.
    mixture_of: np.ndarray
    # Whether leaders and followers have a background coin each, or share the first.
    coin_per_role: bool

    def __post_init__(self) -> None:
        parent = self.corpus.parent
        replies = np.flatnonzero((parent >= 0) & (self.leader < 1))
        self.children = replies[np.argsort(parent[replies], kind="stable")].astype(np.int32)
        self.child_offsets = offsets_of(np.bincount(parent[replies], minlength=parent.size))

    def random_assignments(self, random: np.random.Generator) -> Arrays:
        return {
            "topic": random.integers(self.n_topics, size=self.corpus.n_messages, dtype=np.int16),
            "role": (random.random(self.corpus.n_messages) < self.leader).astype(np.uint8),
            "switch": random.integers(2, size=self.corpus.n_tokens, dtype=np.uint8),
        }

    def count(self) -> None:
        corpus, n_topics = self.corpus, self.n_topics
        topic, role, switch = (self.assignments[name] for name in ("topic", "role", "switch"))
        topical, leads = switch == 0, role == LEADER
        self.word_topic = cross_count(
            corpus.word_ids[topical],
            np.repeat(topic, corpus.lengths)[topical],
            (corpus.n_words, n_topics),
        )
        self.topic_tokens = self.word_topic.sum(axis=0, dtype=np.int32)
        self.background = np.bincount(corpus.word_ids[~topical], minlength=corpus.n_words)
        self.coins = cross_count(
            np.repeat(role * self.coin_per_role, corpus.lengths), switch, (2, 2)
        )
        self.mixtures = cross_count(
            self.mixture_of[leads], topic[leads], (self.mixture_of.max() + 1, n_topics)
        )
        self.transitions = cross_count(
            topic[corpus.parent[~leads]], topic[~leads], (n_topics, n_topics)
        )

    def sweep(self, random: np.random.Generator) -> None:
        corpus = self.corpus
        _sweep(
            corpus.parent,
            corpus.offsets,
            corpus.word_ids,
            self.children,
            self.child_offsets,
            self.leader,
            self.mixture_of,
            int(self.coin_per_role),
            self.priors,
            self.assignments["topic"],
            self.assignments["role"],
            self.assignments["switch"],
            self.word_topic,
            self.topic_tokens,
            self.background,
            self.coins,
            self.mixtures,
            self.transitions,
            random.random(corpus.n_messages),
            random.random(corpus.n_tokens, np.float32),
        )


@vector_kernel
def _sweep(
    parent,
    offsets,
    word_ids,
    children,
    child_offsets,
    leader,
    mixture_of,
    coin_step,
    priors,
    topic,
    role,
    switch,
    word_topic,
    topic_tokens,
    background,
    coins,
    mixtures,
    transitions,
    message_draws,
    token_draws,
):
    n_words, n_topics = word_topic.shape
    word_mass = n_words * priors.word
    transition_mass = n_topics * priors.transition
    leaving = np.zeros(n_topics, np.int32)
    for source in range(n_topics):
        for k in range(n_topics):
            leaving[source] += transitions[source, k]
    word_repeats = np.zeros(n_words, np.int32)
    topic_repeats = np.zeros(n_topics, np.int32)
    weights = np.empty(n_topics)
    logs = np.zeros(n_topics)
    choices = np.empty(2 * n_topics)
    for message in range(parent.size):
        first, stop = offsets[message], offsets[message + 1]
        old, old_role, mixture = topic[message], role[message], mixture_of[message]
        source = topic[max(parent[message], 0)]
        n_topical = 0
        for token in range(first, stop):
            word_topic[word_ids[token], old] -= 1 - switch[token]
            n_topical += 1 - switch[token]
        n_background = stop - first - n_topical
        topic_tokens[old] -= n_topical
        coins[old_role * coin_step, 0] -= n_topical
        coins[old_role * coin_step, 1] -= n_background
        if old_role == LEADER:
            mixtures[mixture, old] -= 1
        else:
            transitions[source, old] -= 1
            leaving[source] -= 1
        n_followers = 0
        for place in range(child_offsets[message], child_offsets[message + 1]):
            if role[children[place]] == FOLLOWER:
                transitions[old, topic[children[place]]] -= 1
                n_followers += 1
        leaving[old] -= n_followers

        for k in range(n_topics):
            weights[k] = 1.0
        factors = 0
        for token in range(first, stop):
            if switch[token] == 0:
                word = word_ids[token]
                above, below = priors.word + word_repeats[word], word_mass + factors
                for k in range(n_topics):
                    weights[k] *= (word_topic[word, k] + above) / (topic_tokens[k] + below)
                word_repeats[word] += 1
                factors += 1
                if factors % _SAFE_FACTORS == 0:
                    _fold(weights, logs)
        for place in range(child_offsets[message], child_offsets[message + 1]):
            if role[children[place]] == FOLLOWER:
                target = topic[children[place]]
                above = priors.transition + topic_repeats[target]
                below = transition_mass + factors - n_topical
                for k in range(n_topics):
                    weights[k] *= (transitions[k, target] + above) / (leaving[k] + below)
                topic_repeats[target] += 1
                factors += 1
                if factors % _SAFE_FACTORS == 0:
                    _fold(weights, logs)
        if factors >= _SAFE_FACTORS:
            _fold(weights, logs)
            peak = -np.inf
            for k in range(n_topics):
                peak = max(peak, logs[k])
            for k in range(n_topics):
                weights[k] = np.exp(logs[k] - peak)
                logs[k] = 0.0

        lead, follow = np.float64(leader[message]), 1.0 - leader[message]
        if 0 < lead < 1:
            lead *= _coin_odds(coins, priors.background, n_topical, n_background)
        leaders = n_topics * priors.mixture
        for k in range(n_topics):
            leaders += mixtures[mixture, k]
        lead /= leaders
        follow /= leaving[source] + transition_mass
        for k in range(n_topics):
            choices[k] = follow * weights[k] * (transitions[source, k] + priors.transition)
            choices[n_topics + k] = lead * weights[k] * (mixtures[mixture, k] + priors.mixture)
        staying, departures = (
            transitions[source, source] + priors.transition,
            leaving[source] + transition_mass,
        )
        choices[source] *= (
            (staying + topic_repeats[source]) * departures / (staying * (departures + n_followers))
        )
        total = 0.0
        for k in range(2 * n_topics):
            total += choices[k]
        left = message_draws[message] * total
        choice = old_role * n_topics + old
        for k in range(2 * n_topics):
            left -= choices[k]
            if left < 0:
                choice = k
                break
        new_role, new = choice // n_topics, choice % n_topics

        topic[message], role[message] = new, new_role
        if new_role == LEADER:
            mixtures[mixture, new] += 1
        else:
            transitions[source, new] += 1
            leaving[source] += 1
        for place in range(child_offsets[message], child_offsets[message + 1]):
            if role[children[place]] == FOLLOWER:
                transitions[new, topic[children[place]]] += 1
                topic_repeats[topic[children[place]]] = 0
        leaving[new] += n_followers
        coin = new_role * coin_step
        coins[coin, 0] += n_topical
        coins[coin, 1] += n_background
        topic_tokens[new] += n_topical
        for token in range(first, stop):
            word_topic[word_ids[token], new] += 1 - switch[token]
            word_repeats[word_ids[token]] = 0
        for token in range(first, stop):
            word, was = word_ids[token], switch[token]
            coins[coin, was] -= 1
            background[word] -= was
            word_topic[word, new] -= 1 - was
            topic_tokens[new] -= 1 - was
            topical = (
                (coins[coin, 0] + priors.background)
                * (word_topic[word, new] + priors.word)
                * (coins[0, 1] + coins[1, 1] + word_mass)
            )
            filler = (
                (coins[coin, 1] + priors.background)
                * (background[word] + priors.word)
                * (topic_tokens[new] + word_mass)
            )
            now = 1 if token_draws[token] * (topical + filler) >= topical else 0
            switch[token] = now
            coins[coin, now] += 1
            background[word] += now
            word_topic[word, new] += 1 - now
            topic_tokens[new] += 1 - now


@vector_kernel
def _fold(weights: np.ndarray, logs: np.ndarray) -> None:
    for k in range(weights.size):
        logs[k] += np.log(weights[k])
        weights[k] = 1.0


@vector_kernel
def _coin_odds(coins: np.ndarray, prior: float, n_topical: int, n_background: int) -> float:
    """How much likelier a message's switches are for a leader than for a follower."""
    odds, log_odds = 1.0, 0.0
    leader_all = coins[LEADER, 0] + coins[LEADER, 1] + 2 * prior
    follower_all = coins[FOLLOWER, 0] + coins[FOLLOWER, 1] + 2 * prior
    for place in range(n_topical + n_background):
        side = 0 if place < n_topical else 1
        repeats = prior + place - side * n_topical
        odds *= ((coins[LEADER, side] + repeats) * (follower_all + place)) / (
            (coins[FOLLOWER, side] + repeats) * (leader_all + place)
        )
        if not 1e-30 < odds < 1e30:
            odds, log_odds = 1.0, log_odds + np.log(odds)
    return odds * np.exp(min(max(log_odds, -200.0), 200.0)) if log_odds else odds
