"""Accuracy from a codebook alone: python -m benchmarks.codebook"""

import argparse

import numpy as np
import polars as pl

from benchmarks.datasets import NO_SUBJECT, WITHIN, WITHIN_ENGLISH, load, load_encoded, path_of
from benchmarks.encoded_peers import ENCODER
from benchmarks.messages import FOLDS, trained_without
from benchmarks.tables import show, with_mean
from threadtopics.corpus.blocks import Blocks, first_threads
from threadtopics.embeddings.encoder import open_encoder
from threadtopics.embeddings.encoder_files import pin_encoder
from threadtopics.models.leadbp import LeadBP
from threadtopics.models.unlike import SAMPLE_TOKENS, learn_unlike_test
from threadtopics.pipeline.given.codebook import read_codebook, sentence_of, word_ids
from threadtopics.pipeline.given.word_lists import split_entries
from threadtopics.store.topics.codebook import definitions_in

METHODS = ("words", "encoder", "seed words")


def accuracy(name: str, method: str, seed: int, shipped: bool) -> float:
    """Over the labelled messages that have a code. One that gets no topic counts as wrong."""
    kind = "encoder" if method == "encoder" else "words"
    dataset = load_encoded(name) if kind == "encoder" else load(name)
    file = path_of(name)
    codebook = read_codebook(file.with_name(file.name.replace("jsonl.gz", "codebook.tsv")))
    given = {"codebook": codebook, "seed_words": {}}
    if method == "seed words":
        lists = {row["code"]: split_entries(row["definition"]) for row in codebook}
        given = {"codebook": [], "seed_words": lists}
    definitions = definitions_in(given)
    settings = {"seed_words": word_ids(definitions, dataset.vocabulary)}
    if dataset.space:
        vectors = open_encoder(*pin_encoder(ENCODER)).encode(list(map(sentence_of, definitions)))
        settings["seed_vectors"] = dataset.space.reduce(vectors).tolist()
    if not shipped:
        settings |= trained_without(kind, WITHIN.index(name) % FOLDS)

    corpus, codes = dataset.corpus, pl.Series([row["code"] for row in codebook])
    model = LeadBP(len(codebook), seed, **settings).fit(Blocks.cut(corpus))
    found = codes.gather(model.infer(corpus).probabilities.argmax(axis=1))
    sample = first_threads([corpus], SAMPLE_TOKENS)
    unlike = learn_unlike_test(model.topic_word_, dataset.vocabulary.counts, sample).marks(corpus)
    has_topic = ((corpus.thread_lengths > 0) & ~unlike)[corpus.thread_of]
    is_right = (found == dataset.labels) & pl.Series(has_topic)
    return is_right.filter(~dataset.labels.is_in(NO_SUBJECT)).mean()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--methods", nargs="+", default=METHODS, choices=METHODS)
    parser.add_argument("--seeds", type=int, default=3)
    parser.add_argument(
        "--shipped",
        action="store_true",
        help="Use the shipped shift detector, which has seen these sets, and skip its training.",
    )
    options = parser.parse_args()
    table = pl.DataFrame(
        {"set": name}
        | {
            method: np.mean(
                [accuracy(name, method, seed, options.shipped) for seed in range(options.seeds)]
            )
            for method in options.methods
        }
        for name in WITHIN_ENGLISH
    )
    show("Accuracy", with_mean(table))


if __name__ == "__main__":
    main()
