"""The space in which a model sees messages' vectors, and their prediction from words."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass, replace
from typing import TYPE_CHECKING, Any

import numpy as np

from threadtopics.corpus.corpus import Corpus
from threadtopics.row_maths import row_products, to_unit_rows

if TYPE_CHECKING:
    from scipy.sparse import csr_array

MAX_AXES = 96
_RIDGE_PENALTY = 2.0
# A length below this is rounding error.
_NOTHING = 1e-6
# A centre with less than this squared length has no direction to speak of.
_CENTRED = 0.02
_ARRAYS = ("centre", "axes", "idf", "word_vectors")


@dataclass(frozen=True)
class VectorOrigin:
    """Where vectors come from: an encoder at a revision, or a column of the input."""

    encoder: str | None = None
    revision: str = ""
    column: str | None = None


@dataclass(frozen=True, eq=False)
class VectorSpace:
    """All that decides a message's vector. It is saved with the model."""

    source: VectorOrigin
    # The encoder reads this many tokens of a text, and this share of all texts, chosen by hash.
    max_tokens: int
    rate: float
    centre: np.ndarray
    # The source's dimensions by principal axes.
    axes: np.ndarray
    # The regression for the texts that are not encoded, with a row a word. Empty if all are.
    idf: np.ndarray
    word_vectors: np.ndarray

    def reduce(self, vectors: np.ndarray) -> np.ndarray:
        """The source's unit vectors as unit vectors on the axes, in float16. Zeros stay zeros."""
        # In double precision, how the rows are batched does not reach the bits that are kept.
        centred = (vectors.astype(np.float64) - self.centre) * vectors.any(axis=1, keepdims=True)
        return stored_vectors(centred @ self.axes)

    def centrality(self, vectors: np.ndarray) -> np.ndarray:
        """How far the source's vectors reach along the centre, which `reduce` takes off.

        The fit's have a mean of 1. It is 1 for zeros, and for a source that was centred already.
        """
        squared = self.centre @ self.centre
        along = vectors.astype(np.float64) @ self.centre / max(squared, _NOTHING)
        return np.where(vectors.any(axis=1) & (squared > _CENTRED), along, 1).astype(np.float16)

    def predict(self, counts: "csr_array") -> np.ndarray:
        """Like `reduce`, from messages' `word_counts`. Zeros for a message without words."""
        return stored_vectors(_tf_idf(counts, self.idf) @ self.word_vectors.astype(np.float32))

    def with_regression(
        self, counts: "csr_array", vectors: np.ndarray, uses: np.ndarray
    ) -> "VectorSpace":
        """Learn to `predict` these messages' vectors. `uses` counts each word in the corpus."""
        idf = np.log1p(uses.sum() / np.maximum(uses, 1) / 10).astype(np.float32)
        targets = self.reduce(vectors).astype(np.float32)
        weights = _ridge_regression(_tf_idf(counts, idf), targets)
        return replace(self, idf=idf, word_vectors=weights.astype(np.float16))

    def widened(self, n_words: int) -> "VectorSpace":
        """For a vocabulary that has grown at its end. The new words predict nothing."""
        more = n_words - self.idf.size if self.idf.size else 0
        if not more:
            return self
        idf = np.pad(self.idf, (0, more), constant_values=_NOTHING)
        return replace(self, idf=idf, word_vectors=np.pad(self.word_vectors, [(0, more), (0, 0)]))

    def to_json(self) -> dict[str, Any]:
        return {"source": asdict(self.source), "max_tokens": self.max_tokens, "rate": self.rate}

    def arrays(self) -> dict[str, np.ndarray]:
        return {f"space.{name}": getattr(self, name) for name in _ARRAYS}

    @staticmethod
    def restore(stored: dict[str, Any], arrays: Mapping[str, np.ndarray]) -> "VectorSpace":
        learned = (arrays[f"space.{name}"] for name in _ARRAYS)
        source = VectorOrigin(**stored["source"])
        return VectorSpace(source, stored["max_tokens"], stored["rate"], *learned)


def learn_space(
    source: VectorOrigin, max_tokens: int, rate: float, sample: np.ndarray
) -> VectorSpace:
    """The centre and the principal axes of a sample of the source's unit vectors."""
    centred = sample.astype(np.float64)
    centre = centred.mean(axis=0)
    centred -= centre
    variances, axes = np.linalg.eigh(centred.T @ centred)
    n_axes = np.clip(np.count_nonzero(variances > _NOTHING), 1, MAX_AXES)
    none = np.zeros(0, np.float32)
    return VectorSpace(source, max_tokens, rate, centre, axes[:, ::-1][:, :n_axes], none, none)


def word_counts(corpus: Corpus) -> "csr_array":
    """Messages by words."""
    from scipy.sparse import csr_array

    uses = (np.ones(corpus.n_tokens, np.float32), corpus.word_ids, corpus.offsets)
    counts = csr_array(uses, shape=(corpus.n_messages, corpus.n_words), copy=True)
    counts.sum_duplicates()
    return counts


def stored_vectors(vectors: np.ndarray) -> np.ndarray:
    """As a run keeps them, in float16. A row that holds only rounding error becomes zeros."""
    rows = vectors.astype(np.float64)
    rows[row_products(rows, rows) <= _NOTHING**2] = 0
    return to_unit_rows(rows).astype(np.float16)


def _ridge_regression(features: "csr_array", targets: np.ndarray) -> np.ndarray:
    """Weights, features by targets: X' (X X' + penalty I)^-1 Y, by conjugate gradients."""
    from scipy.sparse.linalg import LinearOperator, cg

    columns = features.T
    system = LinearOperator(
        (len(targets), len(targets)),
        lambda vector: features @ (columns @ vector) + _RIDGE_PENALTY * vector,
        dtype=np.float32,
    )
    return columns @ np.column_stack([cg(system, target, rtol=1e-2)[0] for target in targets.T])


def _tf_idf(counts: "csr_array", idf: np.ndarray) -> "csr_array":
    """Rows of unit length."""
    rows = counts.copy()
    rows.data = np.sqrt(rows.data) * idf[rows.indices]
    lengths = np.sqrt(rows.power(2) @ np.ones(idf.size, np.float32))
    rows.data /= np.repeat(lengths, np.diff(rows.indptr))
    return rows
