"""The subjects of single messages, and the changes of subject: python -m benchmarks.messages"""

import argparse
from functools import cache

import numpy as np
import polars as pl
from sklearn.metrics import adjusted_mutual_info_score, roc_auc_score

from benchmarks.datasets import WITHIN, WITHIN_ENGLISH
from benchmarks.encoded_peers import ENCODED_PEERS, peer_topics
from benchmarks.tables import show
from benchmarks.train_shifts import Community, community, train
from threadtopics.corpus.blocks import Blocks
from threadtopics.discourse.shifts.detector import KINDS
from threadtopics.models.leadbp import LeadBP

N_TOPICS = 20
# Labelled by people, and never learned from.
DIALOGUES = ("tiage", "crosswoz")
WANDERING = WITHIN_ENGLISH[:2]
FOLDS = 3
BANDS = (0.3, 0.5, 0.7, 0.9)


@cache
def trained_without(kind: str, fold: int) -> dict:
    return train(kind, WITHIN[fold::FOLDS])


def ami(each: Community, topics: np.ndarray) -> float | None:
    rows = each.with_subject
    return (
        adjusted_mutual_info_score(each.dataset.labels.gather(rows), topics[rows])
        if rows.size
        else None
    )


def ours(name: str, kind: str, seed: int) -> tuple[dict, pl.DataFrame]:
    """The scores, and each labelled message's probability beside whether its topic is right."""
    each = community(name, kind)
    unseen = trained_without(kind, WITHIN.index(name) % FOLDS) if name in WITHIN else {}
    corpus, marked = each.dataset.corpus, each.marked
    found = LeadBP(N_TOPICS, seed, **unseen).fit(Blocks.cut(corpus)).infer(corpus)
    topics, shift = found.probabilities.argmax(axis=1), found.shift[marked.rows]
    scores = {
        "AMI": ami(each, topics),
        "AUC": roc_auc_score(marked.is_shift, shift),
        "labelled rate": marked.is_shift.mean(),
        "our rate": float(shift.mean()),
        "new topic": (topics != topics[corpus.parent])[corpus.parent >= 0].mean(),
    }
    if name not in WITHIN:
        return scores, pl.DataFrame()
    labelled = np.flatnonzero(each.dataset.labels.is_not_null())
    checked = [
        pl.DataFrame(
            {
                "messages": title,
                "probability": found.probabilities.max(axis=1)[rows],
                "agrees": each.has_commonest_label(topics, rows),
            }
        )
        for title, rows in (("all", labelled), ("with a subject", each.with_subject))
    ]
    return scores, pl.concat(checked)


def peers(name: str, peer: str, seed: int) -> dict:
    each = community(name)
    found = each.dataset.messages.join(
        peer_topics(peer, name, N_TOPICS, seed), on="id", maintain_order="left"
    )
    return {"AMI": ami(each, found["topic"].to_numpy())}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--models", nargs="+", default=KINDS, choices=KINDS + ENCODED_PEERS)
    parser.add_argument("--seeds", type=int, default=3)
    options = parser.parse_args()
    for model in options.models:
        rows, checked = [], []
        for name in WITHIN + DIALOGUES if model == "words" else WITHIN_ENGLISH:
            for seed in range(options.seeds):
                scores, table = (
                    ours(name, model, seed) if model in KINDS else (peers(name, model, seed), None)
                )
                rows.append({"set": name} | scores)
                checked.append(table)
        by_set = pl.DataFrame(rows).group_by("set", maintain_order=True).mean()
        if model in KINDS:
            by_set = by_set.with_columns(gap=(pl.col("our rate") - pl.col("labelled rate")).abs())
        means = [
            by_set.filter(pl.col("set").is_in(sets)).mean().with_columns(set=pl.lit(title))
            for title, sets in (("eight English", WITHIN_ENGLISH), ("the first two", WANDERING))
        ]
        show(model, pl.concat([by_set, *means]))
        if model in KINDS:
            table = pl.concat(checked, how="diagonal")
            table = table.with_columns(band=np.searchsorted(BANDS, table["probability"]))
            bands = table.group_by("messages", "band").agg(pl.all().mean(), pl.len())
            show(f"{model}: bands of probability, cut at {BANDS}", bands.sort("messages", "band"))


if __name__ == "__main__":
    main()
