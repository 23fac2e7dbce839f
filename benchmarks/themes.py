"""Themes and splits: python -m benchmarks.themes levels|split"""

import argparse
from typing import Any

import polars as pl
from sklearn.metrics import adjusted_mutual_info_score, normalized_mutual_info_score

import threadtopics
from benchmarks.datasets import NO_SUBJECT, PLAIN, path_of
from benchmarks.tables import show


def nmi_by_thread(run: threadtopics.Run, column: str) -> float:
    """Each thread counts once, with its commonest label and its commonest topic or theme."""
    labelled = run.messages.drop_nulls(["label", column])
    threads = labelled.group_by("thread_id").agg(pl.col("label", column).mode().min())
    return normalized_mutual_info_score(threads["label"], threads[column])


def levels(name: str, seed: int) -> dict[str, Any]:
    run = threadtopics.fit(path_of(name), seed=seed)
    n_labels = run.messages["label"].drop_nulls().n_unique()
    by_topic, by_theme = nmi_by_thread(run, "topic"), nmi_by_thread(run, "theme")
    at_true_k = nmi_by_thread(threadtopics.fit(path_of(name), n_labels, seed=seed), "topic")
    return {
        "set": name,
        "labels": n_labels,
        "topics": run.topics.height,
        "themes": run.themes.height,
        "NMI by topic": by_topic,
        "NMI by theme": by_theme,
        "NMI at true K": at_true_k,
        "ratio": max(by_topic, by_theme) / at_true_k,
    }


def split(n_topics: int | None, seed: int) -> dict[str, Any]:
    """The beer topic of a fit on four sites, beside a fit on the beer site alone."""
    alone = threadtopics.fit(path_of("within/beer"), n_topics, seed=seed)
    labels = alone.messages.filter(~pl.col("label").is_in(NO_SUBJECT)).select("id", "label")
    run = threadtopics.fit(path_of("stackexchange4"), 4, seed=seed)
    run.split(run.messages.join(labels, "id")["topic"].mode()[0], n_topics, seed=seed)

    def ami(scored: threadtopics.Run) -> float:
        both = labels.join(scored.messages.select("id", pl.col("topic").fill_null(-1)), "id")
        return adjusted_mutual_info_score(both["label"], both["topic"])

    return {
        "set": f"K = {n_topics or 'automatic'}",
        "parts": run.topics.height - 3,
        "topics alone": alone.topics.height,
        "AMI of the split": ami(run),
        "AMI alone": ami(alone),
        "ratio": ami(run) / ami(alone),
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("measure", choices=["levels", "split"])
    parser.add_argument("--sets", nargs="+", default=PLAIN)
    parser.add_argument("--seeds", type=int, default=3)
    options = parser.parse_args()
    measure: Any = {"levels": levels, "split": split}[options.measure]
    cases = [None, 22] if measure is split else options.sets
    rows = pl.DataFrame([measure(case, seed) for case in cases for seed in range(options.seeds)])
    show(options.measure, rows.group_by("set", maintain_order=True).mean())


if __name__ == "__main__":
    main()
