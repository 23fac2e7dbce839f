"""Roles in communities that the classifier has not seen: python -m benchmarks.roles"""

import numpy as np
import polars as pl

from benchmarks import train_roles
from benchmarks.role_training import ROLE_PLACES
from benchmarks.tables import show
from benchmarks.train_roles import kappa, share_error
from threadtopics.discourse.roles.classifier import likeliest_roles


def scores(rows: pl.DataFrame, labels: str) -> dict[str, float]:
    rows = rows.filter(pl.col(labels) >= 0)
    return {
        "messages": rows.height,
        "kappa": kappa(rows, labels),
        "accuracy": np.mean(ROLE_PLACES[rows[labels]] == rows["role"].to_numpy()),
        "share_error": share_error(rows, labels),
    }


def chinese() -> pl.DataFrame:
    """Only one Chinese community has usable labels, so all that can be tried on it is English."""
    rows = train_roles.labelled_rows("within/weibo")
    threads, classifier = train_roles.threads_of(rows), train_roles.trained()
    chances = classifier.chances_from(threads.cues_for(classifier), threads.trees)
    return rows.with_columns(role=likeliest_roles(chances)).filter(pl.col("role") >= 0)


def main() -> None:
    rows = pl.concat([train_roles.held_out_roles().drop("fold"), chinese()])
    table = []
    for (name,), part in rows.partition_by("set", as_dict=True).items():
        tested = part.filter("is_test") if part["is_test"].any() else part
        table.append({"set": name, "labels": "model"} | scores(tested, "act"))
    table.append({"set": "coarse_discourse", "labels": "people"} | scores(rows, "peoples_act"))
    show("Roles", pl.DataFrame(table), 2)


if __name__ == "__main__":
    main()
