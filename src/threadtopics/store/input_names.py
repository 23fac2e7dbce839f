"""The values of a run's input that could be names, as `readers.checks.names_met` gathers them."""

from collections.abc import Callable
from functools import cache
from pathlib import Path

import polars as pl

from threadtopics.holding import keep
from threadtopics.readers.checks.names_met import NamesMet, summed
from threadtopics.store.files.damage import damage_reported
from threadtopics.store.files.layout import NAMES
from threadtopics.store.messages import LABEL_SCHEMA
from threadtopics.store.stored_run import StoredRun


def save_names(folder: Path, names: Callable[[], pl.DataFrame]) -> None:
    """`summed` has sorted them, so that nothing ties a value to its row."""
    (folder / NAMES).parent.mkdir(exist_ok=True)
    keep(folder / NAMES, cache(names), _write)


def names_of(run: StoredRun) -> pl.DataFrame:
    """For a run that recorded none, those that its own table of messages holds."""
    if run.manifest.names_recorded or (run.path / NAMES).exists():
        return load_names(run.path)
    names = NamesMet()
    for batch in run.scan_messages().drop(LABEL_SCHEMA).collect_batches():
        names.add_table(batch)
    return names.table()


def save_joined_names(folder: Path, *tables: pl.DataFrame) -> None:
    save_names(folder, lambda: summed(list(tables)))


def load_names(folder: Path) -> pl.DataFrame:
    with damage_reported(folder / NAMES):
        return pl.read_parquet(folder / NAMES, glob=False, hive_partitioning=False)


def _write(path: Path, names: Callable[[], pl.DataFrame]) -> None:
    names().write_parquet(path, compression_level=1)
