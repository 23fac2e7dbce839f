"""The peers that use MiniLM, and our speed beside BERTopic's: python -m benchmarks.encoded_peers

Install BERTopic in an environment of its own (see run_bertopic.py), and name that environment's
Python in BERTOPIC_PYTHON.
"""

import argparse
import hashlib
import json
import os
import tempfile
from pathlib import Path

import numpy as np
import polars as pl

from benchmarks import datasets
from benchmarks.contenders import CACHE
from benchmarks.measure import COMMAND, Measured, measure
from benchmarks.tables import show
from threadtopics.embeddings.encoder import open_encoder, readable_texts
from threadtopics.embeddings.encoder_files import pin_encoder
from threadtopics.pipeline.prepare import prepare_in_memory

ENCODER = "Xenova/all-MiniLM-L6-v2"
# BERTopic leaves many messages as outliers. `bertopic` gives each its nearest topic, with
# BERTopic's own `reduce_outliers`; `bertopic-outliers` keeps them together as the topic -1.
ENCODED_PEERS = ("minilm-kmeans", "bertopic", "bertopic-outliers")


def peer_topics(peer: str, name: str, n_topics: int, seed: int) -> pl.DataFrame:
    """The `id` and `topic` of each message of a data set, such as `within/news`."""
    messages = _messages(name)
    if peer == "minilm-kmeans":
        topics = _pooled_kmeans(name, messages, n_topics, seed)
    else:
        which = {"bertopic": "placed", "bertopic-outliers": "with_outliers"}[peer]
        topics = _bertopic(name, messages, n_topics, seed)[which]
    return messages.select("id", topic=topics)


def minilm_vectors(name: str, messages: pl.DataFrame) -> np.ndarray:
    """For all messages of a data set, in the order given."""
    return np.load(_vectors_file(name, messages.sort("id")))[messages["id"].rank("ordinal") - 1]


def time_commands(path: Path, n_topics: int) -> tuple[Measured, Measured]:
    """Our command from file to report, and BERTopic from texts to topics. Both encode anew."""
    texts = prepare_in_memory(path).messages["text"]
    with tempfile.TemporaryDirectory() as folder:
        command = [*COMMAND, "fit", path, "-k", n_topics]
        # These compile our kernels and download the model, and leave no vectors behind.
        measure([*command, "-o", Path(folder, "run")])
        pin_encoder(ENCODER)
        ours = measure([*command, "--encoder", ENCODER, "-o", Path(folder, "run")])
        return ours, _run_bertopic(texts, n_topics, 0, Path(folder, "topics.npz"))


def _messages(name: str) -> pl.DataFrame:
    prepared = prepare_in_memory(datasets.path_of(name))
    return prepared.messages.select("id", "text", thread=prepared.corpus.thread_of).sort("id")


def _cached(name: str, what: str) -> Path:
    digest = hashlib.sha256(datasets.path_of(name).read_bytes()).hexdigest()[:16]
    CACHE.mkdir(exist_ok=True)
    return CACHE / f"{digest}-{what}"


def _vectors_file(name: str, messages: pl.DataFrame) -> Path:
    """Every message is encoded, however many there are."""
    if not (path := _cached(name, "minilm.npy")).exists():
        texts = readable_texts(messages["text"]).replace("", ".").to_list()
        np.save(path, open_encoder(*pin_encoder(ENCODER)).encode(texts))
    return path


def _pooled_kmeans(name: str, messages: pl.DataFrame, n_topics: int, seed: int) -> np.ndarray:
    from sklearn.cluster import KMeans
    from sklearn.preprocessing import normalize

    vectors, thread = np.load(_vectors_file(name, messages)), messages["thread"].to_numpy()
    pooled = np.zeros((thread.max() + 1, vectors.shape[1]))
    np.add.at(pooled, thread, vectors)
    return KMeans(n_topics, n_init=5, random_state=seed).fit_predict(normalize(pooled))[thread]


def _bertopic(name: str, messages: pl.DataFrame, n_topics: int, seed: int) -> dict[str, np.ndarray]:
    if not (result := _cached(name, f"bertopic-{n_topics}-{seed}.npz")).exists():
        texts = readable_texts(messages["text"])
        _run_bertopic(texts, n_topics, seed, result, _vectors_file(name, messages))
    return dict(np.load(result))


def _run_bertopic(texts: pl.Series, *arguments: object) -> Measured:
    python = os.environ["BERTOPIC_PYTHON"]
    with tempfile.TemporaryDirectory() as folder:
        source = Path(folder, "texts.json")
        source.write_text(json.dumps(texts.to_list()))
        # Without -P, the coverage.py beside the script would hide the package of that name.
        script = Path(__file__).with_name("run_bertopic.py")
        return measure([python, "-P", script, source, *arguments])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("input", nargs="?", type=Path, default=datasets.path_of("reddit2015"))
    parser.add_argument("-k", type=int, default=20)
    options = parser.parse_args()
    ours, peer = time_commands(options.input, options.k)
    figures = {
        "seconds": "wall time, s",
        "cpu_seconds": "CPU time, s",
        "peak_mb": "memory, MB",
    }
    table = pl.DataFrame(
        [(label, getattr(ours, name), getattr(peer, name)) for name, label in figures.items()],
        ["figure", "threadtopics", "BERTopic"],
        orient="row",
    )
    show("With MiniLM", table.with_columns(ratio=pl.col("BERTopic") / pl.col("threadtopics")), 1)


if __name__ == "__main__":
    main()
