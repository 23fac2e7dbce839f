"""corpus/: one file for each block, with its arrays and the rows of its messages."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from threadtopics.corpus.corpus import Corpus
from threadtopics.holding import fetch, keep
from threadtopics.store.files.arrays import load_arrays, save_arrays
from threadtopics.store.files.damage import damage_reported


def block_path(folder: Path, index: int) -> Path:
    return folder / f"{index:06}.npz"


def save_block(path: Path, corpus: Corpus, rows: np.ndarray, depth: np.ndarray) -> None:
    keep(path, corpus.arrays() | {"rows": rows, "depth": depth}, save_arrays)


def load_block(path: Path) -> Corpus:
    with damage_reported(path):
        return Corpus.from_arrays(fetch(path, load_arrays))


def load_block_column(path: Path, name: str) -> np.ndarray:
    """One array of a block file, without reading the others."""
    return load_block_columns(path, name)[0]


def load_block_columns(path: Path, *names: str) -> list[np.ndarray]:
    def read(path: Path) -> list[np.ndarray]:
        with damage_reported(path), np.load(path, allow_pickle=False) as archive:
            return [archive[name] for name in names]

    return fetch(path, read, lambda arrays: [arrays[name].copy() for name in names])


class BlockFiles(Sequence[Corpus]):
    """The blocks of a folder, read when they are asked for."""

    def __init__(self, folder: Path, n_blocks: int) -> None:
        self.paths = [block_path(folder, index) for index in range(n_blocks)]

    def __len__(self) -> int:
        return len(self.paths)

    def __iter__(self) -> Iterator[Corpus]:
        return map(load_block, self.paths)

    def __getitem__(self, index: Any) -> Any:
        return load_block(self.paths[index])

    def rows(self, index: int) -> np.ndarray:
        """The row in messages.parquet of each message of a block."""
        return load_block_column(self.paths[index], "rows")
