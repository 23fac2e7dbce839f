"""Sum over the blocks what each one found in its text."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from threadtopics.pipeline.encoding import Repeats, table_from_array, words_path
from threadtopics.store.files.arrays import json_from_array
from threadtopics.store.files.packed import load_packed
from threadtopics.text.hashes import frequent
from threadtopics.text.language import language_codes

_ROWS_AT_ONCE = 2_000_000
_PASSAGES_SHOWN = 10


def total_table(folder: Path, n_blocks: int, name: str, *keys: str) -> pl.DataFrame:
    """The blocks' tables of this name, summed over equal keys."""
    tables: list[pl.DataFrame] = []

    def summed() -> pl.DataFrame:
        return pl.concat(tables, rechunk=True).group_by(keys).sum()

    for stored in _columns(folder, n_blocks, name):
        tables.append(table_from_array(stored))
        if sum(table.height for table in tables[1:]) > _ROWS_AT_ONCE:
            tables = [summed()]
    return summed()


def find_repeats(folder: Path, n_blocks: int, name: str) -> Repeats:
    """Among the blocks' fingerprints of this name, where 0 is none."""
    prints = np.concatenate([each[each != 0] for each in _columns(folder, n_blocks, name)])
    return Repeats(*frequent(prints, 2))


def languages_by_row(folder: Path, n_blocks: int, n_messages: int) -> np.ndarray:
    language = np.empty(n_messages, np.int8)
    for rows, numbers in zip(
        *(_columns(folder, n_blocks, n) for n in ("row", "language")), strict=True
    ):
        language[rows] = numbers
    return language


def language_counts(language: np.ndarray) -> dict[str, int]:
    """The number of messages in each language, commonest first."""
    numbers, counts = np.unique(language, return_counts=True)
    names = [code or "unknown" for code in language_codes(numbers).to_list()]
    pairs = zip(names, counts.tolist(), strict=True)
    return dict(sorted(pairs, key=lambda pair: -pair[1]))


def boilerplate_ledger(folder: Path, n_blocks: int) -> dict[str, Any]:
    """What was set aside, and the commonest of the recurring passages."""
    set_aside: defaultdict[str, Counter[str]] = defaultdict(Counter)
    for stored in _columns(folder, n_blocks, "set_aside"):
        for reason, counts in json_from_array(stored).items():
            set_aside[reason].update(counts)
    passages = []
    if "recurring_passages" in set_aside:
        table = total_table(folder, n_blocks, "passages", "passage")
        table = table.sort("count", "passage", descending=[True, False])
        passages = table.head(_PASSAGES_SHOWN).to_dicts()
    return {"set_aside": dict(sorted(set_aside.items())), "passages": passages}


def _columns(folder: Path, n_blocks: int, name: str) -> Iterator[np.ndarray]:
    return (load_packed(words_path(folder, index), name)[name] for index in range(n_blocks))
