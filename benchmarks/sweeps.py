"""A sweep of our samplers beside a peer's, and their memory: python -m benchmarks.sweeps

Both sides get the same tokens, K and priors, on one core. They take turns, and the ratio is the
median over the turns, so a busy machine slows both alike. Exits with 1 if a limit is missed.
"""

import sys
import tempfile
from collections.abc import Callable
from pathlib import Path

import bitermplus
import numpy as np
import tomotopy
from scipy.sparse import csr_matrix
from threadpoolctl import threadpool_limits

from benchmarks import datasets
from benchmarks.measure import COMMAND, cpu_seconds, measure
from threadtopics.corpus.corpus import Corpus
from threadtopics.models.published.samplers.chain import random_stream
from threadtopics.models.registry import make_model

# The first sweeps move far more than the rest of a chain does.
WARM_UP_SWEEPS, TURNS, SWEEPS_A_TURN = 20, 5, 4
MEMORY_LIMIT_MB = 1024
# Runs this many sweeps, and returns the CPU seconds of one.
Timer = Callable[[int], float]


def time_ours(name: str, corpus: Corpus, n_topics: int) -> Timer:
    sampler, random = make_model(name, n_topics=n_topics).sampler(corpus), random_stream(0, 0)
    sampler.start_from(sampler.random_assignments(random))

    def timer(sweeps: int) -> float:
        return cpu_seconds(lambda: [sampler.sweep(random) for _ in range(sweeps)]) / sweeps

    timer(WARM_UP_SWEEPS)
    return timer


def time_tomotopy(corpus: Corpus, n_topics: int) -> Timer:
    model = tomotopy.LDAModel(k=n_topics, alpha=50 / n_topics, eta=0.1, seed=0)
    model.optim_interval = 0
    for thread in np.split(corpus.word_ids, corpus.offsets[corpus.thread_starts[1:-1]]):
        if thread.size:
            model.add_doc(list(map(str, thread.tolist())))
    model.train(WARM_UP_SWEEPS, workers=1)
    return lambda sweeps: cpu_seconds(lambda: model.train(sweeps, workers=1)) / sweeps


def time_bitermplus(corpus: Corpus, n_topics: int) -> Timer:
    biterms = bitermplus.get_biterms(np.split(corpus.word_ids, corpus.offsets[1:-1]), as_array=True)
    shape = (corpus.n_messages, corpus.n_words)
    counts = csr_matrix(
        (np.ones_like(corpus.word_ids), corpus.word_ids, corpus.offsets), shape, copy=True
    )
    words = np.arange(corpus.n_words).astype(str)

    def fit_seconds(sweeps: int) -> float:
        model = bitermplus.BTM(counts, words, T=n_topics, alpha=50 / n_topics, seed=0)
        return cpu_seconds(lambda: model.fit(biterms, iterations=sweeps, verbose=False))

    # It cannot continue a chain, so the cost of starting one is taken off.
    return lambda sweeps: (fit_seconds(sweeps + 1) - fit_seconds(1)) / sweeps


PEERS = {"tomotopy": time_tomotopy, "bitermplus": time_bitermplus}
# Model, data set, K, peer, and the largest ratio allowed.
RACES = [
    ("leadlda", "may", 50, "tomotopy", 1.0),
    ("leadlda", "reddit2015", 13, "tomotopy", 1.0),
    ("leadlda", "reddit2015", 50, "tomotopy", 1.0),
    ("treelda", "may", 50, "tomotopy", None),
    ("structlda", "may", 50, "tomotopy", None),
    ("lda", "may", 50, "tomotopy", 1.2),
    ("lda", "reddit2015", 13, "tomotopy", 1.2),
    ("satm", "may", 50, "tomotopy", None),
    ("btm", "may", 50, "bitermplus", 1.0),
]
FITS = [("leadlda", "reddit2015", 13)] + [
    (name, "june", 50) for name in ("leadlda", "treelda", "structlda", "lda", "btm", "satm", "gmtm")
]


def race() -> bool:
    print("| model | data | K | ms a sweep | peer | its ms | ratio | limit |")
    print("|---|---|--:|--:|---|--:|--:|--:|")
    within = True
    for name, data, n_topics, peer, limit in RACES:
        corpus = datasets.load(data).corpus
        timers = time_ours(name, corpus, n_topics), PEERS[peer](corpus, n_topics)
        turns = np.array([[timer(SWEEPS_A_TURN) for timer in timers] for _ in range(TURNS)])
        ours, theirs = 1000 * np.median(turns, axis=0)
        ratio = np.median(turns[:, 0] / turns[:, 1])
        within &= limit is None or ratio <= limit
        cells = (
            name,
            data,
            n_topics,
            f"{ours:.1f}",
            peer,
            f"{theirs:.1f}",
            f"{ratio:.2f}",
            limit or "",
        )
        print("|", " | ".join(map(str, cells)), "|", flush=True)
    return within


def weigh() -> bool:
    """The whole `fit` command. Memory does not grow with sweeps, so a few are enough."""
    print("\n| model | data | K | peak MB |\n|---|---|--:|--:|")
    within = True
    for name, data, n_topics in FITS:
        with tempfile.TemporaryDirectory() as folder:
            options = ["-k", n_topics, "--model", name, "--sweeps", 3, "-o", Path(folder, "run")]
            peak = measure([*COMMAND, "fit", datasets.path_of(data), *options]).peak_mb
        within &= peak < MEMORY_LIMIT_MB
        print(f"| {name} | {data} | {n_topics} | {peak:.0f} |", flush=True)
    return within


if __name__ == "__main__":
    with threadpool_limits(1):
        fast_enough = race()
    sys.exit(0 if weigh() and fast_enough else 1)
