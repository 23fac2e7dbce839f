"""Rebuild the shipped role classifier, and measure it: python -m benchmarks.train_roles"""

import json
import zlib
from dataclasses import replace
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl
from sklearn.metrics import cohen_kappa_score, precision_recall_fscore_support
from threadpoolctl import threadpool_limits

from benchmarks import datasets
from benchmarks.role_training import ROLE_PLACES, LabelledThreads, train_classifier
from threadtopics.discourse.roles.classifier import (
    ROLE_OF_ACT,
    ROLES,
    SHIPPED_WEIGHTS,
    RoleClassifier,
    likeliest_roles,
)
from threadtopics.discourse.roles.context import Trees
from threadtopics.discourse.roles.cues import N_BUCKETS, read_cues

# Each fold holds two of the communities of `within`, and a quarter of the other communities.
FOLDS = (
    ("sydney_siege", "programming"),
    ("gun_control", "movies"),
    ("worldnews", "beer"),
    ("news", "gadgets"),
)
WITHIN = tuple(name for fold in FOLDS for name in fold)
OTHER_SETS = ("reddit2015", "stackexchange4", "coarse_discourse", "irc_ubuntu")
LABELS = [Path(__file__).with_name("labels") / f"{n}.csv" for n in ("model-labelled", "more-acts")]
# The acts that people gave in Coarse Discourse. Their "other" has no counterpart.
PEOPLES_ACTS = {
    "question": "question",
    "announcement": "statement",
    "elaboration": "statement",
    "answer": "answer",
    "agreement": "agreement",
    "disagreement": "disagreement",
    "negativereaction": "hostility",
    "humor": "joke",
    "appreciation": "reaction",
}


def fold_of(community: str) -> int:
    listed = (number for number, fold in enumerate(FOLDS) if community in fold)
    return next(listed, zlib.crc32(community.encode()) % len(FOLDS))


def labelled_rows(name: str) -> pl.DataFrame:
    """A set's threads that have a label. `act` is model-labelled, and `peoples_act` is not.

    `is_test` marks the labels that come with the sets of `within`.
    """
    fields = ("id", "parent_id", "true_parent_id", "text", "label", "act")
    rows = pl.read_ndjson(datasets.path_of(name), schema=dict.fromkeys(fields, pl.String))
    linked = pl.when(pl.col("true_parent_id") != pl.col("id")).then("true_parent_id")
    rows = rows.with_columns(parent_id=pl.coalesce("parent_id", linked))
    ours = pl.concat((pl.read_csv(path, infer_schema=False) for path in LABELS), how="diagonal")
    rows = rows.join(
        ours.filter(set=name).select("id", ours="act"), on="id", how="left", maintain_order="left"
    )
    parent, root = _parents(rows), np.arange(rows.height)
    while (parent[root] >= 0).any():
        root = np.where(parent[root] < 0, root, parent[root])

    is_within = pl.lit(name.startswith("within/"))
    places = {act: place for place, act in enumerate(ROLE_OF_ACT)}
    peoples_places = {theirs: places[act] for theirs, act in PEOPLES_ACTS.items()}
    community = pl.coalesce(pl.when(~is_within).then("label"), pl.lit(name.removeprefix("within/")))
    return rows.select(
        pl.col("id", "parent_id") + f" in {name}",
        "text",
        set=pl.lit(name),
        community=community.str.to_lowercase(),
        thread=pl.Series(root).cast(pl.String) + f" in {name}",
        is_test=is_within & pl.col("act").is_not_null(),
        act=pl.coalesce(pl.when(is_within).then("act"), "ours").replace_strict(places, default=-1),
        peoples_act=pl.when(~is_within).then("act").replace_strict(peoples_places, default=-1),
    ).filter((pl.max_horizontal("act", "peoples_act") >= 0).any().over("thread"))


def _parents(rows: pl.DataFrame) -> np.ndarray:
    return rows["parent_id"].replace_strict(rows["id"], range(rows.height), default=-1).to_numpy()


def threads_of(rows: pl.DataFrame) -> LabelledThreads:
    thread, community = (
        rows[name].rank("dense").to_numpy() - 1 for name in ("thread", "community")
    )
    ours, theirs = rows["act"].to_numpy(), rows["peoples_act"].to_numpy()
    cues = read_cues(rows["text"], np.arange(N_BUCKETS))
    trees = Trees(_parents(rows), thread)
    return LabelledThreads(cues, trees, np.where(ours < 0, theirs, ours), community, ours < 0)


@cache
def english() -> tuple[pl.DataFrame, LabelledThreads]:
    sets = (*(f"within/{name}" for name in WITHIN), *OTHER_SETS)
    rows = pl.concat(labelled_rows(name) for name in sets)
    folds = {community: fold_of(community) for community in rows["community"].unique()}
    return rows.with_columns(fold=pl.col("community").replace_strict(folds)), threads_of(rows)


@cache
def trained(without_fold: int = -1) -> RoleClassifier:
    rows, threads = english()
    with threadpool_limits(1):
        classifier = train_classifier(threads.without(rows["fold"].to_numpy() == without_fold))
    return replace(classifier, reliability={"en": {}})


def classifier_without(community: str) -> RoleClassifier:
    """One that has not seen the community, for `prepare_in_memory(..., roles=)`."""
    return trained(fold_of(community.removeprefix("within/")))


def held_out_roles() -> pl.DataFrame:
    """The labelled rows, each with its `role` from a classifier that has not seen its community."""
    rows, threads = english()
    role = np.zeros(rows.height, np.int8)
    for fold in range(len(FOLDS)):
        classifier, unseen = trained(fold), rows["fold"].to_numpy() == fold
        chances = classifier.chances_from(threads.cues_for(classifier), threads.trees)
        role[unseen] = likeliest_roles(chances)[unseen]
    return rows.with_columns(role=role).filter(pl.col("role") >= 0)


def kappa(rows: pl.DataFrame, labels: str = "act") -> float:
    rows = rows.filter(pl.col(labels) >= 0)
    return round(cohen_kappa_score(ROLE_PLACES[rows[labels]], rows["role"]), 2)


def share_error(rows: pl.DataFrame, labels: str = "act") -> float:
    """The largest gap between a role's share and its labelled share."""
    rows = rows.filter(pl.col(labels) >= 0)
    given, true = (
        np.bincount(roles, minlength=len(ROLES))
        for roles in (rows["role"], ROLE_PLACES[rows[labels]])
    )
    return round(float(np.abs(given - true).max() / rows.height), 2)


def reliability(rows: pl.DataFrame) -> dict[str, Any]:
    """What a report says of the roles. The model-labelled figures are those of `within`."""
    within = rows.filter("is_test")
    kappas = [kappa(part) for part in within.partition_by("set")]
    errors = [share_error(part) for part in within.partition_by("set")]
    true, given = ROLE_PLACES[within["act"]], within["role"].to_numpy()
    precision, recall, _, _ = precision_recall_fscore_support(true, given)
    return {
        "communities": len(kappas),
        "messages": within.height,
        "kappa": round(float(np.mean(kappas)), 2),
        "lowest_kappa": min(kappas),
        "highest_kappa": max(kappas),
        "accuracy": round(float(np.mean(true == given)), 2),
        "median_share_error": round(float(np.median(errors)), 2),
        "largest_share_error": max(errors),
        "precision": dict(zip(ROLES, precision.round(2).tolist(), strict=True)),
        "recall": dict(zip(ROLES, recall.round(2).tolist(), strict=True)),
        "peoples_messages": rows.filter(pl.col("peoples_act") >= 0).height,
        "peoples_kappa": kappa(rows, "peoples_act"),
    }


if __name__ == "__main__":
    measured = json.dumps({"en": reliability(held_out_roles())})
    np.savez_compressed(SHIPPED_WEIGHTS, reliability=measured, **trained().arrays())
    print(f"Wrote {SHIPPED_WEIGHTS}.\n{measured}")
