"""The automatic number of topics: python -m benchmarks.choose_k"""

import argparse
import time

import polars as pl

from benchmarks import datasets
from benchmarks.contenders import likeliest_topics
from benchmarks.datasets import PLAIN, Dataset
from benchmarks.measure import cpu_seconds
from benchmarks.quality import scored_topics
from benchmarks.tables import show
from tests.models.planted import planted_corpus
from threadtopics.analysis.scores.agreement import nmi
from threadtopics.corpus.blocks import Blocks
from threadtopics.models.choose_k import choose_k
from threadtopics.models.leadbp import LeadBP

PLANTED = (5, 20, 60)


def fit_and_score(dataset: Dataset, model: LeadBP) -> tuple[float, float]:
    """NMI, and the CPU seconds of the fit."""
    blocks = Blocks.cut(dataset.corpus)
    seconds = cpu_seconds(model.fit, blocks)
    return nmi(scored_topics(dataset, likeliest_topics(model, blocks)), dataset.labels), seconds


def automatic(dataset: Dataset, seed: int) -> dict[str, float]:
    started = time.process_time()
    chosen = choose_k(Blocks.cut(dataset.corpus)).n_topics
    choosing = time.process_time() - started
    score, fitting = fit_and_score(dataset, LeadBP(chosen, seed))
    true_score, true_fitting = fit_and_score(dataset, LeadBP(dataset.n_labels, seed))
    return {
        "set": dataset.name,
        "labels": dataset.n_labels,
        "K": chosen,
        "NMI": score,
        "NMI at true K": true_score,
        "NMI ratio": score / true_score,
        "time ratio": (choosing + fitting) / true_fitting,
    }


def planted(n_topics: int, seeds: range) -> dict[str, object]:
    corpora = [planted_corpus(n_topics, n_threads=1200, seed=seed)[0] for seed in seeds]
    chosen = [choose_k(Blocks.cut(corpus)).n_topics for corpus in corpora]
    return {"planted": n_topics, "K": ", ".join(map(str, chosen))}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", type=int, default=3)
    seeds = range(parser.parse_args().seeds)
    # This also loads the kernels, before anything is timed.
    automatic(datasets.load("sttm_tweet"), 0)
    runs = pl.DataFrame([automatic(datasets.load(name), seed) for name in PLAIN for seed in seeds])
    by_set = runs.group_by("set", "labels", maintain_order=True).agg(
        pl.first("K"), pl.exclude("K").mean()
    )
    show("Automatic K; time is that of choosing and fitting, over a fit at the true K", by_set, 2)
    show("Mean", by_set.select("NMI ratio", "time ratio").mean())
    show("Planted topics", pl.DataFrame([planted(n_topics, seeds) for n_topics in PLANTED]))


if __name__ == "__main__":
    main()
