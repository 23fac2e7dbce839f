"""Where the rounds start: pieces clustered in a few axes of their tf-idf table."""

import numpy as np
from threadpoolctl import threadpool_limits

from threadtopics.compiled import vector_kernel
from threadtopics.models.blocks import Arrays
from threadtopics.models.leadbp.pieces import cut_pieces
from threadtopics.text.corpus import Corpus


def find_start(sample: Corpus, n_topics: int, piece_tokens: int, seed: int) -> Arrays:
    random = np.random.default_rng(seed)
    pieces = cut_pieces(sample, piece_tokens)
    n_rows, words = pieces.entry_starts.size - 1, pieces.words
    rows = np.repeat(np.arange(n_rows, dtype=np.int32), np.diff(pieces.entry_starts))
    weights = np.sqrt(pieces.counts)
    values = weights * np.log((2 + n_rows) / (1 + np.bincount(words)))[words]
    values /= np.sqrt(np.bincount(rows, values**2))[rows]
    sizes = np.sqrt(np.bincount(rows, weights, n_rows))
    values = (values * np.sqrt(sizes)[rows]).astype(np.float32)

    def times(dense: np.ndarray, source: np.ndarray, target: np.ndarray, size: int) -> np.ndarray:
        product = np.zeros((size, dense.shape[1]), np.float32)
        _multiply(target, source, values, np.ascontiguousarray(dense, np.float32), product)
        return product

    rank = max(2 * n_topics, 20)
    with threadpool_limits(1):
        basis = random.standard_normal((n_rows, rank + 10), np.float32)
        for _ in range(6):
            basis = times(times(basis, rows, words, sample.n_words), words, rows, n_rows)
            squares, axes = np.linalg.eigh((basis.T @ basis).astype(float))
            squares = np.maximum(squares, squares[-1] * 1e-7)
            basis = basis @ (axes / np.sqrt(squares)).astype(np.float32)
        points = (basis * squares**0.25)[:, -rank:-1].astype(np.float32)
        points /= np.linalg.norm(points, axis=1, keepdims=True) + 1e-20
        tries = [_k_means(points, sizes, n_topics, random) for _ in range(5)]
    clusters = max(tries, key=lambda found: found[0])[1]
    cells = words.astype(np.int64) * n_topics + clusters[rows]
    counts = np.bincount(cells, weights / 2, sample.n_words * n_topics).astype(np.float32)
    word_weights = np.bincount(words, weights, sample.n_words)
    return {"counts": counts.reshape(-1, n_topics), "word_weights": word_weights}


def _k_means(
    points: np.ndarray, sizes: np.ndarray, n_clusters: int, random: np.random.Generator
) -> tuple[float, np.ndarray]:
    centres = np.zeros((n_clusters, points.shape[1]), np.float32)
    distance = np.ones(len(points))
    for centre in centres:
        odds = distance * sizes + 1e-12
        tries = random.choice(len(points), 5, p=odds / odds.sum())
        nearer = np.minimum(distance, np.maximum(1 - points[tries] @ points.T, 0))
        best = (nearer @ sizes).argmin()
        centre[:], distance = points[tries[best]], nearer[best]
    rows, weights = np.arange(len(points), dtype=np.int32), sizes.astype(np.float32)
    for _ in range(15):
        clusters = (points @ centres.T).argmax(axis=1).astype(np.int32)
        centres[:] = 0
        _multiply(clusters, rows, weights, points, centres)
        lengths = np.linalg.norm(centres, axis=1, keepdims=True)
        centres /= lengths + 1e-20
    return float(lengths.sum()), clusters


@vector_kernel
def _multiply(
    rows: np.ndarray, columns: np.ndarray, values: np.ndarray, dense: np.ndarray, out: np.ndarray
) -> None:
    for entry in range(values.size):
        row, column, value = rows[entry], columns[entry], values[entry]
        for axis in range(dense.shape[1]):
            out[row, axis] += value * dense[column, axis]
