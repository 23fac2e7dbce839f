"""The input's rows beside their labels: the table that a run keeps."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import polars as pl

from threadtopics.embeddings.vector_column import find_vector_column
from threadtopics.readers.tables.header import displaced
from threadtopics.store.files.spreadsheet import json_text
from threadtopics.store.messages import LABEL_SCHEMA
from threadtopics.text.language import language_codes
from threadtopics.text.words import first_hashtag
from threadtopics.threads.forest import Fate, Forest
from threadtopics.threads.spool import Spool, read_batch

_IDS = ("id", "parent_id", "thread_id")
_NOT_CARRIED = {*_IDS, "text", "tokens", "leader_probability"}
_BLANK_LABELS = [pl.lit(None, dtype).alias(name) for name, dtype in LABEL_SCHEMA.items()]


@dataclass(frozen=True)
class TablePart:
    """A batch of the table that is still in the spool, with all that a worker needs to make it."""

    path: Path
    # For each row read.
    fate: np.ndarray
    # For each message: its detected language, and the columns that follow from the whole forest.
    language: np.ndarray
    thread_id: pl.Series
    inferred_parent_id: pl.Series | None
    added: list[str]
    # The name and type that each carried column has in the table.
    carried: dict[str, tuple[str, pl.DataType]]

    @property
    def height(self) -> int:
        return self.language.size

    def collect(self) -> pl.DataFrame:
        kept = self.fate <= Fate.REHUNG
        batch = with_language(read_batch(self.path).filter(kept), self.language)
        was_cut = pl.Series(np.isin(self.fate[kept], (Fate.SELF_REPLY, Fate.LOOP_CUT)))
        added: dict[str, Callable[[], pl.Series | pl.Expr]] = {
            "continues_chat": lambda: pl.Series(self.fate[kept] == Fate.CONTINUES_CHAT),
            "inferred_parent_id": lambda: pl.lit(self.inferred_parent_id),
            "hashtag": lambda: first_hashtag(batch["text"]),
        }
        return batch.select(
            "id",
            pl.when(~was_cut).then("parent_id"),
            self.thread_id,
            *_BLANK_LABELS,
            "text",
            *(added[name]().alias(name) for name in self.added),
            *(as_type(batch, old, dtype).alias(new) for old, (new, dtype) in self.carried.items()),
        )


class MessageTable:
    """Messages in input order with blank labels, a batch at a time, all with one `schema`."""

    def __init__(
        self,
        spool: Spool,
        forest: Forest,
        language: np.ndarray,
        *,
        add_hashtag: bool,
        vector_column: str | None = None,
    ) -> None:
        self._spool, self._fate, self._thread = spool, forest.fate, forest.thread_by_row()
        self._language = language
        self._thread_names = thread_names(spool, forest)
        types = common_types(spool.schemas())
        carried = {name: type for name, type in types.items() if name not in _NOT_CARRIED}
        if vector_column is not None:
            del carried[find_vector_column(vector_column, spool)]
        # Columns of ours that only some runs have.
        self._added: dict[str, pl.DataType] = {}
        if (forest.fate == Fate.CONTINUES_CHAT).any():
            self._added |= {"continues_chat": pl.Boolean(), "inferred_parent_id": pl.String()}
            self._parent_ids, self._parent_of_row = _inferred_parents(spool, forest)
        if add_hashtag and "hashtag" not in carried:
            self._added["hashtag"] = pl.String()

        carried["language"] = pl.String()

        own = {**dict.fromkeys(_IDS, pl.String()), **LABEL_SCHEMA, "text": pl.String()}
        self.schema = pl.Schema(own | self._added)
        self._carried: dict[str, tuple[str, pl.DataType]] = {}
        for name, dtype in carried.items():
            free = name
            while free in self.schema or (free != name and free in carried):
                free = displaced(free)
            self._carried[name], self.schema[free] = (free, dtype), dtype

    def __iter__(self) -> Iterator[TablePart]:
        written = 0
        for span, path in self._spool.files():
            kept = self._fate[span] <= Fate.REHUNG
            rows = slice(written, written := written + int(kept.sum()))
            if not kept.any():
                continue
            inferred = None
            if "inferred_parent_id" in self._added:
                inferred = self._parent_ids.gather(self._parent_of_row[span][kept])
            yield TablePart(
                path,
                self._fate[span],
                self._language[rows],
                self._thread_names[self._thread[rows]],
                inferred,
                list(self._added),
                self._carried,
            )


def with_language(batch: pl.DataFrame, detected: np.ndarray) -> pl.DataFrame:
    """The input's own `language` stays where it has one."""
    if "language" not in batch.columns:
        return batch.hstack([language_codes(detected)])
    given = as_type(batch, "language", pl.String()).replace("", None)
    return batch.with_columns(language=pl.coalesce(given, language_codes(detected)))


def thread_names(spool: Spool, forest: Forest) -> pl.Series:
    """Each thread's given id, else the id of its absent first message, else of its root."""
    order = np.argsort(forest.naming_row)
    rows = forest.naming_row[order]
    tops = spool.take(rows, _IDS)
    is_orphan = pl.Series(np.isin(forest.fate[rows], (Fate.MISSING_PARENT, Fate.EXCLUDED)))
    given = [pl.col("thread_id")] if "thread_id" in tops.columns else []
    absent = [pl.when(is_orphan).then("parent_id")] if is_orphan.any() else []
    names = tops.select_seq(thread_id=pl.coalesce(*given, *absent, "id"))
    return names.to_series()[np.argsort(order)]


def _inferred_parents(spool: Spool, forest: Forest) -> tuple[pl.Series, np.ndarray]:
    """The ids of inferred parents and then a null, and each row's place among them."""
    is_inferred = forest.fate[forest.row] == Fate.CONTINUES_CHAT
    parents, number = np.unique(forest.row[forest.parent[is_inferred]], return_inverse=True)
    of_row = np.full(forest.fate.size, parents.size, np.int32)
    of_row[forest.row[is_inferred]] = number
    return spool.take(parents, ["id"])["id"].extend_constant(None, 1), of_row


def common_types(schemas: list[pl.Schema]) -> dict[str, pl.DataType]:
    """One type for each column, though batches may disagree. Text can hold any value."""
    seen: dict[str, set[pl.DataType]] = {}
    for schema in schemas:
        for name, dtype in schema.items():
            seen.setdefault(name, set()).update({dtype} - {pl.Null()})
    types: dict[str, pl.DataType] = {}
    for name, dtypes in seen.items():
        if len(dtypes) == 1:
            types[name] = dtypes.pop()
        elif dtypes and all(dtype.is_numeric() for dtype in dtypes):
            empty = [pl.DataFrame(schema={name: dtype}) for dtype in sorted(dtypes, key=str)]
            types[name] = pl.concat(empty, how="vertical_relaxed").dtypes[0]
        else:
            types[name] = pl.String()
    return types


def as_type(batch: pl.DataFrame, name: str, dtype: pl.DataType) -> pl.Expr:
    if name not in batch.columns:
        return pl.lit(None, dtype)
    column = pl.nth(batch.get_column_index(name))  # A name could be read as a pattern.
    if dtype == pl.String and batch.schema[name].is_nested():
        return json_text(column)
    return column.cast(dtype)
