"""How well `unlike` tells a new subject from known ones: python -m benchmarks.unlike

Each site of stackexchange4 is left out in turn, with a quarter of the other sites' threads.
"""

import argparse

import numpy as np
import polars as pl

import threadtopics
from benchmarks import datasets
from benchmarks.encoded_peers import ENCODER
from benchmarks.tables import show, with_mean
from threadtopics.embeddings.encoder import open_encoder, readable_texts
from threadtopics.embeddings.encoder_files import pin_encoder
from threadtopics.pipeline.prepare import prepare_in_memory

_HELD_OUT = 0.25
_ENCODED_THREADS_A_SITE = 150


def sites() -> pl.DataFrame:
    """The messages, with their site as `label` and their `thread` numbered in hash order."""
    prepared = prepare_in_memory(datasets.path_of("stackexchange4"))
    columns = ("id", "parent_id", "text", "label")
    return prepared.messages.select(*columns, thread=prepared.corpus.thread_of)


def encoded_part(rows: pl.DataFrame) -> pl.DataFrame:
    """Some threads of each site, encoded once for all the fits."""
    rows = rows.filter(pl.col("thread").rank("dense").over("label") <= _ENCODED_THREADS_A_SITE)
    texts = readable_texts(rows["text"]).to_list()
    vectors = open_encoder(*pin_encoder(ENCODER)).encode(texts)
    return rows.with_columns(vector=vectors.astype(np.float32))


def marked(rows: pl.DataFrame, site: str, n_topics: int, seed: int) -> dict[str, object]:
    draws = np.random.default_rng(seed).random(rows["thread"].to_numpy().max() + 1)
    is_new = (rows["label"] == site) | pl.Series(draws[rows["thread"]] < _HELD_OUT)
    column = "vector" if "vector" in rows else None
    run = threadtopics.fit(rows.filter(~is_new), n_topics, seed=seed, vector_column=column)
    messages = run.apply(rows.filter(is_new)).messages
    threads = messages.unique("thread")
    unlike, of_site = pl.col("basis") == "unlike", pl.col("label") == site
    return {
        "left out": site,
        "its threads": threads.filter(of_site).select(unlike.mean()).item(),
        "its messages": messages.filter(of_site).select(unlike.mean()).item(),
        "other new threads": threads.filter(~of_site).select(unlike.mean()).item(),
        "fitted messages": run.messages.select(unlike.mean()).item(),
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("-k", type=int, default=20)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--encoder", action="store_true", help="with MiniLM, on a subsample")
    options = parser.parse_args()
    rows = encoded_part(sites()) if options.encoder else sites()
    found = [marked(rows, site, options.k, options.seed) for site in sorted(rows["label"].unique())]
    show("Shares that are marked unlike", with_mean(pl.DataFrame(found)))


if __name__ == "__main__":
    main()
