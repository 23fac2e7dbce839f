"""LeadBP, LeadLDA and three pooled peers, each fitted in a process of its own.

A peer sees each thread as one document, and gives every message its thread's topic.
"""

import hashlib
import sys
import tempfile
import time
from dataclasses import dataclass
from importlib import import_module
from itertools import pairwise
from pathlib import Path

import numpy as np

from benchmarks.measure import measure
from threadtopics.corpus.blocks import Blocks
from threadtopics.corpus.corpus import Corpus
from threadtopics.models.contract import TopicModel
from threadtopics.models.registry import make_model

OURS = ("leadbp", "leadlda")
PEERS = ("tomotopy", "svd-kmeans", "nmf")
CACHE = Path(__file__).with_name(".cache")
TOMOTOPY_SWEEPS = 1000

_ONE_CORE = {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"}


@dataclass(frozen=True)
class Outcome:
    topics: np.ndarray
    topic_word: np.ndarray
    # CPU time of fitting and labelling on one core, without imports.
    seconds: float
    peak_mb: float


def contend(name: str, corpus: Corpus, n_topics: int, seed: int) -> Outcome:
    """Fit one contender. All but LeadBP are cached, under a hash of what they read."""
    read = ("thread_starts", "offsets", "word_ids") if name in PEERS else corpus.arrays()
    digest = hashlib.sha256(b"".join(corpus.arrays()[array].tobytes() for array in read))
    cached = CACHE / f"{name}-{n_topics}-{seed}-{digest.hexdigest()[:16]}.npz"
    if name != "leadbp" and cached.exists():
        return Outcome(**np.load(cached))
    with tempfile.TemporaryDirectory() as folder:
        source, result = Path(folder, "corpus.npz"), Path(folder, "result.npz")
        np.savez(source, **corpus.arrays())
        command = [sys.executable, "-m", __name__, name, n_topics, seed, source, result]
        peak_mb = measure(command, _ONE_CORE).peak_mb
        outcome = Outcome(peak_mb=peak_mb, **np.load(result))
    if name != "leadbp":
        CACHE.mkdir(exist_ok=True)
        np.savez_compressed(cached, **vars(outcome))
    return outcome


def likeliest_topics(model: TopicModel, blocks: Blocks) -> np.ndarray:
    return np.concatenate([model.infer(part).probabilities.argmax(axis=1) for part in blocks.parts])


def pooled_lda(corpus: Corpus, n_topics: int, seed: int):
    """tomotopy's LDA with its default settings, filled with the threads but not yet trained."""
    import tomotopy

    model = tomotopy.LDAModel(k=n_topics, seed=seed)
    for first, stop in pairwise(corpus.offsets[corpus.thread_starts]):
        if stop > first:
            model.add_doc(corpus.word_ids[first:stop].astype(str).tolist())
    return model


def _tomotopy(corpus: Corpus, n_topics: int, seed: int) -> tuple[np.ndarray, np.ndarray]:
    model = pooled_lda(corpus, n_topics, seed)
    model.train(TOMOTOPY_SWEEPS, workers=1)
    shares = np.full((corpus.n_threads, n_topics), 1 / n_topics)
    has_words = corpus.thread_lengths > 0
    shares[has_words] = [document.get_topic_dist() for document in model.docs]
    topic_word = np.zeros((n_topics, corpus.n_words))
    topic_word[:, np.array(list(model.used_vocabs), int)] = [
        model.get_topic_word_dist(topic) * tokens
        for topic, tokens in enumerate(model.get_count_by_topics())
    ]
    return shares, topic_word


def _svd_kmeans(corpus: Corpus, n_topics: int, seed: int) -> tuple[np.ndarray, np.ndarray]:
    from sklearn.cluster import KMeans
    from sklearn.decomposition import TruncatedSVD
    from sklearn.preprocessing import normalize

    counts, tf_idf = _thread_tables(corpus)
    points = normalize(TruncatedSVD(100, random_state=seed).fit_transform(tf_idf))
    shares = np.eye(n_topics)[KMeans(n_topics, n_init=5, random_state=seed).fit_predict(points)]
    return shares, (counts.T @ shares).T


def _nmf(corpus: Corpus, n_topics: int, seed: int) -> tuple[np.ndarray, np.ndarray]:
    from sklearn.decomposition import NMF
    from sklearn.preprocessing import normalize

    counts, tf_idf = _thread_tables(corpus)
    model = NMF(n_topics, random_state=seed)
    weights = model.fit_transform(tf_idf)
    # Each word's count is shared among the topics as the factors share its tf-idf.
    word_shares = normalize(weights.sum(axis=0)[:, None] * model.components_, "l1", axis=0)
    return normalize(weights, "l1"), word_shares * counts.sum(axis=0)


def _thread_tables(corpus: Corpus):
    from scipy.sparse import coo_array
    from sklearn.feature_extraction.text import TfidfTransformer

    cells = np.repeat(corpus.thread_of, corpus.lengths), corpus.word_ids
    shape = corpus.n_threads, corpus.n_words
    counts = coo_array((np.ones(corpus.n_tokens), cells), shape).tocsr()
    return counts, TfidfTransformer(sublinear_tf=True).fit_transform(counts)


# Each peer's function, and the libraries to import before the clock starts.
_PEERS = {
    "tomotopy": (_tomotopy, ["tomotopy"]),
    "svd-kmeans": (_svd_kmeans, ["sklearn.cluster", "sklearn.feature_extraction.text"]),
    "nmf": (_nmf, ["sklearn.decomposition", "sklearn.feature_extraction.text"]),
}


def _fit(name: str, n_topics: int, seed: int, corpus: Corpus) -> dict[str, np.ndarray | float]:
    if name in PEERS:
        fit_peer, libraries = _PEERS[name]
        for library in libraries:
            import_module(library)
        started = time.process_time()
        shares, topic_word = fit_peer(corpus, n_topics, seed)
        topics = shares.argmax(axis=1)[corpus.thread_of]
    else:
        model, blocks = make_model(name, n_topics=n_topics, seed=seed), Blocks.cut(corpus)
        started = time.process_time()
        topic_word = model.fit(blocks).topic_word_
        topics = likeliest_topics(model, blocks)
    return {
        "seconds": time.process_time() - started,
        "topics": topics,
        "topic_word": topic_word.astype(np.float32),
    }


def _main(name: str, n_topics: str, seed: str, source: str, result: str) -> None:
    corpus = Corpus.from_arrays(np.load(source))
    np.savez(result, **_fit(name, int(n_topics), int(seed), corpus))


if __name__ == "__main__":
    _main(*sys.argv[1:])
