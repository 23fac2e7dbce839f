"""The labelled sets of the benchmarks, from the folder named by THREADTOPICS_SHARED.

`frame(name)` is a set's rows, shuffled; `load(name)` is the corpus that `fit` makes of them.
"""

import os
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path

import numpy as np
import polars as pl

from threadtopics.corpus.corpus import VECTORS, Corpus
from threadtopics.discourse.roles.classifier import RoleClassifier
from threadtopics.embeddings.space import VectorOrigin, VectorSpace, learn_space
from threadtopics.pipeline.prepare import prepare_in_memory
from threadtopics.text.vocabulary import Vocabulary

WEIBO = ("may", "june", "july")
WITH_REPLIES = (*WEIBO, "reddit2015", "coarse_discourse", "stackexchange4")
PLAIN = (*WITH_REPLIES, "sttm_tweet", "sttm_googlenews")
DRIFT = ("drift:may", "drift:reddit2015")
GIANT = ("one-root:coarse_discourse", "chain:coarse_discourse")

# Labelled message by message.
WITHIN_ENGLISH = tuple(
    f"within/{name}"
    for name in "sydney_siege gun_control worldnews news movies gadgets programming beer".split()  # noqa: SIM905
)
WITHIN = (*WITHIN_ENGLISH, "within/weibo")
NO_SUBJECT = ("other", "none")
MODEL_LABELLED = Path(__file__).with_name("labels") / "model-labelled.csv"

_DRIFT_THREAD_SIZES = (3, 200)


@dataclass(frozen=True)
class Dataset:
    name: str
    corpus: Corpus
    vocabulary: Vocabulary
    # The rows, in corpus order.
    messages: pl.DataFrame
    space: VectorSpace | None = None

    @property
    def labels(self) -> pl.Series:
        """Null where a message has none."""
        return self.messages["label"]

    @property
    def n_labels(self) -> int:
        return self.labels.drop_nulls().n_unique()


def path_of(name: str) -> Path:
    """The file or folder of a plain set."""
    data = Path(os.environ.get("THREADTOPICS_SHARED", "../shared")) / "data"
    return data / "weibo2014" / name if name in WEIBO else data / f"{name}.jsonl.gz"


@cache
def load(name: str) -> Dataset:
    """A plain set by its name, or a variant as `drift:NAME`, `one-root:NAME` or `chain:NAME`."""
    return prepared(name, frame(name))


def prepared(name: str, rows: pl.DataFrame, roles: RoleClassifier | None = None) -> Dataset:
    found = prepare_in_memory(rows, roles=roles)
    return Dataset(name, found.corpus, found.vocabulary, found.messages)


def load_encoded(name: str) -> Dataset:
    return with_minilm(load(name))


def with_minilm(dataset: Dataset) -> Dataset:
    """With the vectors of every message, which are encoded once and kept in the cache."""
    from benchmarks.encoded_peers import minilm_vectors

    vectors = minilm_vectors(dataset.name, dataset.messages).astype(np.float32)
    space = learn_space(VectorOrigin(), 0, 1, vectors[dataset.corpus.lengths > 0])
    further = {**dataset.corpus.further, VECTORS: space.reduce(vectors)}
    return replace(dataset, corpus=replace(dataset.corpus, further=further), space=space)


def frame(name: str) -> pl.DataFrame:
    variant, _, plain = name.rpartition(":")
    read = prepare_in_memory(path_of(plain))
    kept = ("id", "parent_id", "text", "tokens", "leader_probability", "label", "shift")
    rows = read.messages.select(column for column in kept if column in read.messages)
    if variant:
        # Given probabilities were made for the true trees, and would show where they are joined.
        rows = _VARIANTS[variant](rows.drop("leader_probability", strict=False), read.corpus)
    return rows[np.random.default_rng(0).permutation(rows.height)]


def _drift(rows: pl.DataFrame, corpus: Corpus) -> pl.DataFrame:
    """Pairs of threads with different labels, one hung under a random message of the other."""
    random = np.random.default_rng(0)
    starts, sizes = corpus.thread_starts, np.diff(corpus.thread_starts)
    labels = rows["label"].gather(starts[:-1])
    least, most = _DRIFT_THREAD_SIZES
    usable = (sizes >= least) & (sizes <= most) & labels.is_not_null().to_numpy()
    parent, kept = corpus.parent.copy(), np.zeros(corpus.n_threads, bool)
    waiting: list[int] = []
    for thread in random.permutation(np.flatnonzero(usable)).tolist():
        if not waiting or labels[waiting[-1]] == labels[thread]:
            waiting.append(thread)
            continue
        host = waiting.pop()
        parent[starts[thread]] = random.integers(starts[host], starts[host + 1])
        kept[[host, thread]] = True
    return _with_parents(rows, parent).filter(kept[corpus.thread_of])


def _one_root(rows: pl.DataFrame, corpus: Corpus) -> pl.DataFrame:
    """A megathread: every first post answers the very first."""
    parent = np.maximum(corpus.parent, 0)
    parent[0] = -1
    return _with_parents(rows, parent)


def _chain(rows: pl.DataFrame, corpus: Corpus) -> pl.DataFrame:
    """A chat log: one thread after another, each message answering the one before."""
    return _with_parents(rows, np.arange(corpus.n_messages) - 1)


def _with_parents(rows: pl.DataFrame, parent: np.ndarray) -> pl.DataFrame:
    return rows.with_columns(parent_id=rows["id"].gather(pl.Series(parent).replace(-1, None)))


_VARIANTS = {"drift": _drift, "one-root": _one_root, "chain": _chain}
