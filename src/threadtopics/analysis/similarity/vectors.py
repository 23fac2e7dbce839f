"""A run's word vectors, trained on its own messages. vectors.npz only saves training again."""

from collections.abc import Sequence
from contextlib import suppress
from copy import copy
from dataclasses import dataclass
from pathlib import Path
from typing import Any
from weakref import WeakKeyDictionary

import numpy as np

from threadtopics.errors import RunError
from threadtopics.progress import logger
from threadtopics.row_maths import to_unit_rows
from threadtopics.store.files.arrays import json_from_array, json_to_array, load_arrays, save_arrays
from threadtopics.store.files.damage import damage_reported
from threadtopics.store.files.layout import VECTORS
from threadtopics.store.stored_run import StoredRun


@dataclass(frozen=True)
class WordVectors:
    # A row for each word of the vocabulary: of length 1, or zeros if the word has no vector.
    values: np.ndarray
    # Plain JSON: the `file` that they were read from, or how they were trained.
    source: dict[str, Any]

    def describe(self, top_ids: Sequence[np.ndarray]) -> dict[str, Any]:
        """The source, and the share of the top words and of all words that have a vector."""
        has_vector = np.count_nonzero(self.values, axis=1) > 0
        return self.source | {
            "dimensions": self.values.shape[1],
            "coverage": float(has_vector[np.concatenate(top_ids)].mean()),
            "vocabulary_coverage": float(has_vector.mean()),
        }


_in_use: WeakKeyDictionary[StoredRun, WordVectors] = WeakKeyDictionary()


def vectors_of(run: StoredRun) -> WordVectors:
    """The run's vectors, which are trained now if it has none."""
    if run not in _in_use:
        _in_use[run] = _load(run) or _train(run)
    return _in_use[run]


def with_vectors(run: StoredRun, file: Path) -> StoredRun:
    """A view of the run that has the user's vectors. Nothing else sees them."""
    from threadtopics.embeddings.vector_files import read_vectors

    values, view = read_vectors(file.expanduser(), run.vocabulary.words), copy(run)
    _in_use[view] = WordVectors(to_unit_rows(values), {"file": file.name})
    return view


def _train(run: StoredRun) -> WordVectors:
    from threadtopics.models.fasttext import train_fasttext

    values, source = train_fasttext(run.blocks, run.vocabulary.words)
    vectors = WordVectors(to_unit_rows(values), source)
    about = json_to_array({"model_id": run.model_id, "source": source})
    try:
        save_arrays(run.path / VECTORS, {"values": vectors.values, "about": about})
    except OSError as error:
        logger.warning("The word vectors are not kept in %s: %s.", run.path, error.strerror)
    return vectors


def _load(run: StoredRun) -> WordVectors | None:
    """None if the file is absent, damaged or another run's."""
    path, n_words = run.path / VECTORS, len(run.vocabulary.words)
    with suppress(RunError), damage_reported(path):
        arrays = load_arrays(path)
        values, about = arrays["values"], json_from_array(arrays["about"])
        if about["model_id"] == run.model_id and values.shape[:-1] == (n_words,):
            return WordVectors(np.asarray_chkfinite(values), dict(about["source"]))
    return None
