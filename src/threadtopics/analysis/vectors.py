"""A run's word vectors: trained on its own messages when first needed, and kept in its folder."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from threadtopics.store.arrays import json_from_array, json_to_array, load_arrays, save_arrays
from threadtopics.store.damage import damage_reported
from threadtopics.store.layout import VECTORS
from threadtopics.store.stored_run import StoredRun

DIMENSIONS = 100
WINDOW = 5


@dataclass(frozen=True)
class WordVectors:
    # A row for each word of the vocabulary: of length 1, or zeros if the word has no vector.
    values: np.ndarray
    # Where they came from, as plain JSON.
    source: dict[str, Any]


def has_vectors(run: StoredRun) -> bool:
    return (run.path / VECTORS).is_file()


def vectors_of(run: StoredRun) -> WordVectors:
    """The run's vectors, which are trained now if it has none."""
    if has_vectors(run):
        with damage_reported(run.path / VECTORS):
            arrays = load_arrays(run.path / VECTORS)
            return WordVectors(arrays["values"], json_from_array(arrays["source"]))
    from gensim.models import FastText

    words = np.array(run.vocabulary.words, object)
    block = run.blocks[0]
    texts = [part.tolist() for part in np.split(words[block.word_ids], block.offsets[1:-1])]
    model = FastText(
        texts, vector_size=DIMENSIONS, window=WINDOW, min_count=1, bucket=50_000, workers=1, seed=0
    )
    values = model.wv[run.vocabulary.words]
    vectors = WordVectors(values / np.linalg.norm(values, axis=1, keepdims=True), {})
    save_arrays(run.path / VECTORS, {"values": vectors.values, "source": json_to_array({})})
    return vectors
