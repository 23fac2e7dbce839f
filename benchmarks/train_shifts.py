"""Rebuild the shipped shift detector and calibration: python -m benchmarks.train_shifts"""

from collections.abc import Collection
from dataclasses import dataclass
from functools import cache, cached_property

import numpy as np
import polars as pl

from benchmarks import datasets
from benchmarks.datasets import NO_SUBJECT, WITHIN, WITHIN_ENGLISH, Dataset
from benchmarks.train_roles import classifier_without
from threadtopics.discourse.logistic import at_rows, train_logistic
from threadtopics.discourse.shifts.detector import KINDS, SHIPPED_WEIGHTS
from threadtopics.models.leadbp.model import CALIBRATION
from threadtopics.models.leadbp.teaching import Marked, teach
from threadtopics.store.files.arrays import save_json

# Both trained parts see probabilities over topics, so they learn from few, some and many.
NUMBERS_OF_TOPICS = (7, 20, 50)
# These hold several communities, each of which is fitted alone.
_OF_COMMUNITIES = ("reddit2015", "stackexchange4")
# Subjects that lie far apart show the calibration what certainty looks like.
_DISTINCT_SUBJECTS = ("stackexchange4", "sttm_tweet")
_ROWS_A_FIT = 1_200

ABOUT = {
    "trained_on": "model-labelled replies from Reddit, Stack Exchange, Twitter, a debate forum and "
    "Weibo; with an encoder, from eight English communities among those",
    "rebuild": "python -m benchmarks.train_shifts",
}


@dataclass(frozen=True, eq=False)
class Community:
    dataset: Dataset

    @cached_property
    def marked(self) -> Marked:
        corpus = self.dataset.corpus
        shift = self.dataset.messages.get_column("shift", default=pl.Series([None]))
        rows = np.flatnonzero(shift.is_not_null().to_numpy() & (corpus.parent >= 0))
        return Marked(corpus, rows, shift.gather(rows).to_numpy().astype(bool))

    @cached_property
    def with_subject(self) -> np.ndarray:
        labels = self.dataset.messages.get_column("label", default=pl.Series([None], dtype=str))
        return np.flatnonzero((~labels.is_in(NO_SUBJECT)).fill_null(False))

    def has_commonest_label(self, topics: np.ndarray, rows: np.ndarray) -> np.ndarray:
        """For each of these labelled rows, whether most of its topic's rows share its label."""
        table = pl.DataFrame({"topic": topics[rows], "label": self.dataset.labels.gather(rows)})
        agrees = pl.col("label") == pl.col("label").mode().min().over("topic")
        return table.select(agrees).to_series().to_numpy()


@cache
def community(name: str, kind: str = "words") -> Community:
    """Its roles, which the detector sees, come from a classifier that has not seen it."""
    if kind == "encoder":
        return Community(datasets.with_minilm(community(name).dataset))
    return Community(datasets.prepared(name, datasets.frame(name), classifier_without(name)))


@cache
def further_communities() -> list[Community]:
    labels = pl.read_csv(datasets.MODEL_LABELLED, schema_overrides={"id": pl.String})
    # Coarse Discourse shares a subreddit with a set that is scored.
    labels = labels.filter(pl.col("set") != "coarse_discourse").sort("set", "community")
    frames = {name: datasets.frame(name.removeprefix("weibo2014/")) for name in set(labels["set"])}
    found = []
    for (name, place), marks in labels.group_by("set", "community", maintain_order=True):
        rows = frames[name].filter(label=place) if name in _OF_COMMUNITIES else frames[name]
        rows = rows.drop("shift", "label", "leader_probability", strict=False)
        rows = rows.join(marks.select("id", "shift"), on="id", how="left")
        found.append(Community(datasets.prepared(name, rows, classifier_without(place))))
    return found


def train(kind: str, without: Collection[str] = ()) -> dict:
    """LeadBP's settings `shifts` and `calibration`, from all but the sets named."""
    everyone = [community(name, kind) for name in (WITHIN if kind == "words" else WITHIN_ENGLISH)]
    if kind == "words":
        everyone += further_communities()
    kept = [each for each in everyone if each.dataset.name not in without]
    shifts = teach([each.marked for each in kept], NUMBERS_OF_TOPICS)

    fits = [(each, n_topics) for n_topics in NUMBERS_OF_TOPICS for each in kept]
    if kind == "words":
        fits += [(community(name), community(name).dataset.n_labels) for name in _DISTINCT_SUBJECTS]
    certainties = []
    for each, n_topics in fits:
        # With fewer topics than subjects, none can be mostly on one.
        if each.with_subject.size and 1.5 * n_topics > each.dataset.n_labels:
            labelled = each.marked.labelled(shifts["prior"], n_topics)
            # Users' messages include those without a subject, which no topic gets right.
            rows = np.flatnonzero(each.dataset.labels.is_not_null())[:_ROWS_A_FIT]
            agrees = each.has_commonest_label(labelled.beliefs.argmax(axis=1), rows)
            certainties.append((at_rows(labelled.certainty_features(), rows), agrees))
    calibration = train_logistic(*zip(*certainties, strict=True))
    return {"shifts": {kind: shifts}, "calibration": {kind: calibration}}


if __name__ == "__main__":
    words, encoder = map(train, KINDS)
    save_json(SHIPPED_WEIGHTS, ABOUT | words["shifts"] | encoder["shifts"])
    save_json(CALIBRATION, words["calibration"] | encoder["calibration"])
    print(f"Wrote {SHIPPED_WEIGHTS} and {CALIBRATION}.")
