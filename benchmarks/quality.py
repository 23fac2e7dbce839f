"""LeadBP beside LeadLDA and three pooled peers: python -m benchmarks.quality"""

import argparse

import numpy as np
import polars as pl

from benchmarks import datasets
from benchmarks.contenders import OURS, PEERS, Outcome, contend
from benchmarks.datasets import DRIFT, GIANT, PLAIN, Dataset
from benchmarks.tables import show
from threadtopics.analysis.scores.agreement import nmi
from threadtopics.analysis.scores.coherence import DIVERSITY_WORDS, diversity, npmi
from threadtopics.analysis.top_words import top_word_ids

SCORES = {"NMI": 3, "NPMI": 3, "diversity": 2, "CPU seconds": 1, "peak MB": 0}


def scored_topics(dataset: Dataset, topics: np.ndarray) -> np.ndarray:
    """Where a label belongs to a whole thread, a message counts under its thread's commonest."""
    if dataset.name not in PLAIN:
        return topics
    table = pl.DataFrame({"topic": topics, "thread": dataset.corpus.thread_of})
    return table.select(pl.col("topic").mode().min().over("thread"))["topic"].to_numpy()


def score(dataset: Dataset, outcome: Outcome) -> dict[str, float]:
    top_ids = top_word_ids(outcome.topic_word, dataset.vocabulary.counts, DIVERSITY_WORDS)
    return {
        "NMI": nmi(scored_topics(dataset, outcome.topics), dataset.labels),
        "NPMI": float(np.nanmean(npmi(top_ids, [dataset.corpus]))),
        "diversity": diversity(top_ids),
        "CPU seconds": float(outcome.seconds),
        "peak MB": float(outcome.peak_mb),
    }


def show_scores(scores: pl.DataFrame) -> None:
    tables = {
        name: scores.pivot("model", index="set", values=name, aggregate_function="mean")
        for name in SCORES
    }
    peers = [peer for peer in PEERS if peer in tables["NMI"]]
    compared = bool(peers) and "leadbp" in tables["NMI"]
    if compared:
        ratio = pl.col("leadbp") / pl.max_horizontal(peers)
        tables["NMI"] = tables["NMI"].with_columns(ratio.alias("leadbp / best peer"))
    for name, digits in SCORES.items():
        show(name, tables[name], digits)
    for name in ("NMI", "NPMI", "diversity"):
        plain = tables[name].filter(pl.col("set").is_in(PLAIN))
        show(f"Mean {name} over {plain.height} plain sets", plain.drop("set").mean())


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--sets", nargs="+", default=PLAIN + DRIFT + GIANT)
    parser.add_argument("--models", nargs="+", default=OURS + PEERS, choices=OURS + PEERS)
    parser.add_argument("--seeds", type=int, default=3)
    options = parser.parse_args()
    scores = []
    for dataset in map(datasets.load, options.sets):
        # One thread is one document to a peer, which leaves it nothing to cluster.
        models = [name for name in options.models if name in OURS or dataset.name not in GIANT]
        for name in models:
            for seed in range(options.seeds):
                outcome = contend(name, dataset.corpus, dataset.n_labels, seed)
                scores.append({"set": dataset.name, "model": name} | score(dataset, outcome))
    show_scores(pl.DataFrame(scores))


if __name__ == "__main__":
    main()
