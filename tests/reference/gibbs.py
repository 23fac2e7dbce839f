"""The joint distributions of the sampled models, and slow sweeps that know only those.

No conditional is derived here, so a slip in a kernel's algebra cannot be repeated. A state is a
dict of lists, named as the samplers name their assignments.
"""

from collections import Counter, defaultdict
from itertools import combinations, product
from math import exp, lgamma, log

import numpy as np

LANES = 16


def messages_of(corpus):
    return [part.tolist() for part in np.split(corpus.word_ids, corpus.offsets[1:-1])]


def dirichlet_multinomials(draws, n_outcomes, prior):
    """The log probability of (distribution, outcome) pairs, each distribution summed out."""
    mass = n_outcomes * prior
    cells, totals = Counter(draws), Counter(source for source, _ in draws)
    return sum(lgamma(count + prior) - lgamma(prior) for count in cells.values()) - sum(
        lgamma(count + mass) - lgamma(mass) for count in totals.values()
    )


def tree_joint(model, corpus, state):
    """LeadLDA, TreeLDA or StructLDA, each as its paper tells the story."""
    topic, switch = state["topic"], iter(state["switch"])
    mixed, moved, coins, words, log_roles = [], [], [], [], 0.0
    thread_of = corpus.thread_of.tolist()
    for message, tokens in enumerate(messages_of(corpus)):
        parent, role = corpus.parent[message], state["role"][message]
        leads = {
            "leadlda": float(corpus.leader[message]),
            "treelda": 1,
            "structlda": int(parent < 0),
        }[model.name]
        chance = leads if role else 1 - leads
        if not chance:
            return -np.inf
        log_roles += log(chance)
        if model.name == "structlda":
            moved.append(("start" if parent < 0 else topic[parent], topic[message]))
        elif role:
            mixed.append((thread_of[message], topic[message]))
        else:
            moved.append((topic[parent], topic[message]))
        for word, background in zip(tokens, switch, strict=False):
            coins.append((role if model.name == "leadlda" else "all", background))
            words.append(("background" if background else topic[message], word))
    return (
        log_roles
        + dirichlet_multinomials(mixed, model.n_topics, getattr(model, "topic_prior", 1))
        + dirichlet_multinomials(moved, model.n_topics, getattr(model, "transition_prior", 1))
        + dirichlet_multinomials(coins, 2, model.background_prior)
        + dirichlet_multinomials(words, corpus.n_words, model.word_prior)
    )


def lda_joint(model, corpus, state):
    owner = corpus.thread_of if model.pooled else np.arange(corpus.n_messages)
    mixed = list(zip(np.repeat(owner, corpus.lengths).tolist(), state["topic"], strict=True))
    words = list(zip(state["topic"], corpus.word_ids.tolist(), strict=True))
    return dirichlet_multinomials(
        mixed, model.n_topics, model.topic_prior
    ) + dirichlet_multinomials(words, corpus.n_words, model.word_prior)


def biterms_of(tokens, window):
    return [
        (tokens[i], tokens[j]) for i, j in combinations(range(len(tokens)), 2) if j - i < window
    ]


def btm_joint(model, corpus, state):
    pairs = [pair for tokens in messages_of(corpus) for pair in biterms_of(tokens, model.window)]
    mixed = [("all", topic) for topic in state["topic"]]
    words = [(k, word) for k, pair in zip(state["topic"], pairs, strict=True) for word in pair]
    return dirichlet_multinomials(
        mixed, model.n_topics, model.topic_prior
    ) + dirichlet_multinomials(words, corpus.n_words, model.word_prior)


def log_joint(model, corpus, state):
    return {"lda": lda_joint, "btm": btm_joint}.get(model.name, tree_joint)(model, corpus, state)


def posterior(model, corpus, sizes):
    """Every state, as a row of its assignments in the order of `sizes`, and its probability."""
    values = {"topic": range(model.n_topics), "role": (0, 1), "switch": (0, 1)}
    states = list(product(*(product(values[name], repeat=size) for name, size in sizes.items())))
    logs = [log_joint(model, corpus, dict(zip(sizes, state, strict=True))) for state in states]
    weights = np.exp(logs)
    return np.array([sum(state, ()) for state in states]), weights / weights.sum()


def uniform(key, index):
    """SplitMix64."""
    bits = (key + index * 0x9E3779B97F4A7C15) % 2**64
    bits = (bits ^ bits >> 30) * 0xBF58476D1CE4E5B9 % 2**64
    bits = (bits ^ bits >> 27) * 0x94D049BB133111EB % 2**64
    return ((bits ^ bits >> 31) >> 11) / 2**53


def pick(options, weights, draw):
    return options[np.searchsorted(np.cumsum(weights), draw * sum(weights), side="right")]


def topics_in_kernel_order(n_topics, old):
    return sorted(range(n_topics), key=lambda topic: (topic != old, topic % LANES, topic))


def resample(model, corpus, state, names, place, options, draw):
    """One Gibbs step: set the named assignments at `place` to an option, by the joint."""

    def assign(option):
        for name, value in zip(names, option, strict=True):
            state[name][place] = value
        return log_joint(model, corpus, state)

    logs = [assign(option) for option in options]
    assign(pick(options, [exp(value - max(logs)) for value in logs], draw))


def sweep_trees(model, corpus, state, key):
    options = sorted(product((0, 1), range(model.n_topics)), key=lambda pair: pair[1] % LANES)
    for message in range(corpus.n_messages):
        resample(model, corpus, state, ("role", "topic"), message, options, uniform(key, message))
        for token in range(corpus.offsets[message], corpus.offsets[message + 1]):
            draw = uniform(key, corpus.n_messages + token)
            resample(model, corpus, state, ("switch",), token, [(0,), (1,)], draw)


def sweep_topics(model, corpus, state, key):
    """LDA's tokens, or BTM's biterms."""
    for place, old in enumerate(state["topic"]):
        options = [(topic,) for topic in topics_in_kernel_order(model.n_topics, old)]
        resample(model, corpus, state, ("topic",), place, options, uniform(key, place))


def satm_fits(corpus, document):
    """For each message, the probability of each pseudo-document that is not empty."""
    sizes, counts = Counter(document), Counter(zip(document, corpus.word_ids.tolist(), strict=True))
    fits = []
    for tokens in messages_of(corpus):
        logs = {
            d: log(size) + sum(log(counts[d, word] / size or 1e-10) for word in tokens)
            for d, size in sorted(sizes.items())
        }
        log_total = np.logaddexp.reduce(list(logs.values()))
        fits.append({d: exp(value - log_total) for d, value in logs.items()})
    return fits


def sweep_satm(model, corpus, state, key):
    """SATM has no joint, so this follows its recipe."""
    topic, document, words = state["topic"], state["document"], corpus.word_ids.tolist()
    prior, n_topics = model.topic_prior, model.n_topics
    for message, fit in enumerate(satm_fits(corpus, document)):
        likely = [d for d in fit if fit[d] > model.threshold]
        for token in range(corpus.offsets[message], corpus.offsets[message + 1]):
            in_document, in_topic = defaultdict(Counter), defaultdict(Counter)
            for other in set(range(len(words))) - {token}:
                in_document[document[other]][topic[other]] += 1
                in_topic[topic[other]][words[other]] += 1
            weights = [
                fit[d]
                * (in_document[d][topic[token]] + prior)
                / (in_document[d].total() + n_topics * prior)
                for d in likely
            ]
            document[token] = pick(likely, weights, uniform(key, 2 * token))
            options = topics_in_kernel_order(n_topics, topic[token])
            weights = [
                (in_document[document[token]][k] + prior)
                * (in_topic[k][words[token]] + model.word_prior)
                / (in_topic[k].total() + corpus.n_words * model.word_prior)
                for k in options
            ]
            topic[token] = pick(options, weights, uniform(key, 2 * token + 1))


def sweep(model, corpus, state, key):
    sweeps = {"lda": sweep_topics, "btm": sweep_topics, "satm": sweep_satm}
    sweeps.get(model.name, sweep_trees)(model, corpus, state, key)
