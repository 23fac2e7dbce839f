"""Whether the leader detector earns its place, beside a length rule and a constant."""

import argparse
from dataclasses import replace
from functools import cache

import numpy as np
import polars as pl
from scipy.stats import spearmanr
from threadpoolctl import threadpool_limits

import threadtopics
from benchmarks import datasets
from benchmarks.measure import cpu_seconds
from benchmarks.tables import show
from benchmarks.train_leaders import LEADING_ACTS, TRAINING_SET, act_examples
from threadtopics.analysis.scores.agreement import nmi
from threadtopics.corpus.blocks import Blocks
from threadtopics.discourse.leaders.crf import LEADER
from threadtopics.discourse.leaders.detector import Detector, load_detector
from threadtopics.discourse.leaders.training import (
    FOLDS,
    f1_and_auc,
    held_out_probability,
    train_detector,
)
from threadtopics.models.registry import make_model
from threadtopics.text.words import SplitText, split_words

ACTS = "coarse_discourse"
MAPPINGS = {"answers follow": LEADING_ACTS, "answers lead": (*LEADING_ACTS, "answer")}
SHIPPED, ACTS_ONLY, LENGTH, CONSTANT = "CRF", "CRF, acts only", "length", "constant"
# The length rule is n / (n + this) for n words, stop words included.
HALF_LENGTH = 20


@cache
def words_of(name: str) -> SplitText:
    messages = datasets.load(name).messages
    return split_words(messages["text"], messages.get_column("tokens", default=None))


@cache
def crf_named(rule: str) -> Detector:
    return load_detector() if rule == SHIPPED else train_detector(act_examples(ACTS))


def probability(rule: str, name: str) -> np.ndarray:
    data, lengths = datasets.load(name), np.diff(words_of(name).offsets)
    if rule in (SHIPPED, ACTS_ONLY):
        return crf_named(rule).probability(
            data.corpus.parent, words_of(name), data.messages["text"]
        )
    replies = lengths / (lengths + HALF_LENGTH) if rule == LENGTH else 0.5
    return np.where(data.corpus.parent < 0, 1, replies)


def held_out_with_grafts(acts: tuple[str, ...]) -> np.ndarray:
    """Trained as the shipped weights are, and tested on real threads that it never saw."""
    grafted, plain = act_examples(TRAINING_SET, acts), act_examples(ACTS, acts)
    fold = grafted.thread % FOLDS
    # A thread that found no partner is in no training set.
    plain_fold = (
        datasets.load(ACTS)
        .messages["id"]
        .replace_strict(datasets.load(TRAINING_SET).messages["id"], fold, default=0)
    )
    by_fold = [
        train_detector(grafted.threads_where(fold != held)).probability_from(
            plain.parent, plain.features
        )
        for held in range(FOLDS)
    ]
    return np.choose(plain_fold.to_numpy(), by_fold)


def show_labels() -> None:
    rows = []
    for mapping, acts in MAPPINGS.items():
        examples = act_examples(ACTS, acts)
        known = examples.is_labelled
        is_leader = examples.labels[known] == LEADER
        guesses = {
            SHIPPED: held_out_with_grafts(acts),
            ACTS_ONLY: held_out_probability(examples),
            LENGTH: probability(LENGTH, ACTS),
            "all lead": np.ones(known.size),
        }
        rows += [
            {"labels": mapping, "leaders": is_leader.mean(), "rule": rule}
            | f1_and_auc(is_leader, guess[known])
            for rule, guess in guesses.items()
        ]
    show(f"Held-out replies of {ACTS}, {FOLDS} folds by thread", pl.DataFrame(rows))


def show_authors() -> None:
    corpus = datasets.load("may").corpus
    replies, rows = corpus.parent >= 0, []
    for rule in (SHIPPED, ACTS_ONLY, LENGTH):
        ours = probability(rule, "may")[replies]
        correlation = spearmanr(ours, corpus.leader[replies]).statistic
        rows.append({"rule": rule, "Spearman": correlation, "mean": float(ours.mean())})
    mean = corpus.leader[replies].mean()
    show(f"May's replies against the authors' probabilities (mean {mean:.3f})", pl.DataFrame(rows))


def leadlda_nmi(name: str, rule: str, seed: int) -> float:
    data = datasets.load(name)
    leader = data.corpus.leader if rule == "authors'" else probability(rule, name)
    corpus = replace(data.corpus, leader=leader)
    model = make_model("leadlda", n_topics=data.n_labels, seed=seed, sweeps=200)
    return nmi(
        model.fit(Blocks.cut(corpus)).infer(corpus).probabilities.argmax(axis=1), data.labels
    )


def show_models(seeds: int) -> None:
    rows = [
        {"set": name, "rule": rule, "NMI": leadlda_nmi(name, rule, seed)}
        for name, given in {"may": ["authors'"], ACTS: []}.items()
        for rule in (SHIPPED, LENGTH, CONSTANT, *given)
        for seed in range(seeds)
    ]
    table = pl.DataFrame(rows).pivot("rule", index="set", aggregate_function="mean")
    show("LeadLDA's NMI after 200 sweeps", table)


def show_cost(name: str = "reddit2015") -> None:
    """In CPU time, in one warm process, so start-up does not flatter the detector."""
    data, detector = datasets.load(name), load_detector()
    words, text = words_of(name), data.messages["text"].rechunk()
    detecting, fitting = [], []
    for _ in range(2):
        detecting.append(cpu_seconds(detector.probability, data.corpus.parent, words, text))
        fitting.append(cpu_seconds(threadtopics.fit, datasets.path_of(name), data.n_labels))
    detection, fit = min(detecting), min(fitting)
    figures = {"detection": detection, "fit": fit, "added": detection / (fit - detection)}
    show(f"CPU seconds on {name}", pl.DataFrame([figures]))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", type=int, default=2)
    parts = {
        "labels": show_labels,
        "authors": show_authors,
        "models": lambda: show_models(options.seeds),
        "cost": show_cost,
    }
    parser.add_argument("--parts", nargs="+", choices=parts, default=parts)
    options = parser.parse_args()
    with threadpool_limits(1):
        for part in options.parts:
            parts[part]()


if __name__ == "__main__":
    main()
