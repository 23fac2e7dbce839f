"""Which similarity metric finds redundant topics, and at what threshold.

Each labelled set with replies is fitted with twice as many topics as labels. Two topics are
duplicates if they have the same majority label.

    python -m benchmarks.redundancy [--seeds 3] [--sets may,reddit2015] [--model leadbp]
"""

import argparse
from collections.abc import Iterator

import numpy as np
import polars as pl
from sklearn.metrics import roc_auc_score

from benchmarks import datasets
from benchmarks.contenders import likeliest_topics
from benchmarks.tables import show, with_mean
from threadtopics.analysis.similarity.similarity import METRICS, ComparedTopics, similarity_within
from threadtopics.corpus.blocks import Blocks
from threadtopics.models.fasttext import train_fasttext
from threadtopics.models.registry import DEFAULT_MODEL, make_model
from threadtopics.row_maths import to_unit_rows


def topic_pairs(name: str, model_name: str, n_seeds: int) -> Iterator[pl.DataFrame]:
    """For each seed, every pair of topics: whether they are duplicates, and each similarity."""
    data = datasets.load(name)
    vectors = to_unit_rows(train_fasttext([data.corpus], data.vocabulary.words)[0])
    for seed in range(n_seeds):
        blocks = Blocks.cut(data.corpus)
        model = make_model(model_name, n_topics=2 * data.n_labels, seed=seed).fit(blocks)
        messages = pl.DataFrame({"topic": likeliest_topics(model, blocks), "label": data.labels})
        majority = messages.drop_nulls().group_by("topic").agg(pl.col("label").mode().min())
        ids, labels = (column.to_numpy() for column in majority.sort("topic"))
        topics = ComparedTopics(model.topic_word_[ids], data.vocabulary.counts, vectors)
        pairs = np.triu_indices(ids.size, 1)
        yield pl.DataFrame(
            {"set": name, "seed": seed, "duplicate": labels[pairs[0]] == labels[pairs[1]]}
            | {metric: similarity_within(topics, metric)[pairs] for metric in METRICS}
        )


def auc_table(pairs: pl.DataFrame) -> pl.DataFrame:
    fits = pl.DataFrame(
        {"set": name} | {metric: roc_auc_score(fit["duplicate"], fit[metric]) for metric in METRICS}
        for (name, _), fit in pairs.group_by("set", "seed", maintain_order=True)
    )
    return with_mean(fits.group_by("set", maintain_order=True).mean())


def threshold_table(pairs: pl.DataFrame) -> pl.DataFrame:
    """What each metric lists around its default threshold, over the pairs of all fits."""
    rows = []
    for name, metric in METRICS.items():
        for step in (-0.1, -0.05, 0, 0.05, 0.1):
            listed = pairs.filter(pl.col(name) >= metric.threshold + step)["duplicate"]
            rows.append(
                {
                    "metric": name if step else f"{name} (default)",
                    "threshold": metric.threshold + step,
                    "listed": len(listed),
                    "precision": listed.mean(),
                    "recall": listed.sum() / pairs["duplicate"].sum(),
                }
            )
    return pl.DataFrame(rows)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", type=int, default=3)
    parser.add_argument("--sets", default=",".join(datasets.WITH_REPLIES))
    parser.add_argument("--model", default=DEFAULT_MODEL)
    asked = parser.parse_args()
    pairs = pl.concat(
        fit for name in asked.sets.split(",") for fit in topic_pairs(name, asked.model, asked.seeds)
    )
    show("AUC, as the mean over seeds", auc_table(pairs))
    share = pairs["duplicate"].mean()
    show(f"{share:.1%} of {pairs.height:,} pairs are duplicates", threshold_table(pairs))


if __name__ == "__main__":
    main()
