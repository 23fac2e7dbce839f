"""A column of a run, read as one label for each message."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
import polars as pl

from threadtopics.analysis.grouping import find_name
from threadtopics.errors import SettingError
from threadtopics.readers.header import name_key
from threadtopics.readers.names import ROLE_KEYS
from threadtopics.store.messages import LABEL_SCHEMA
from threadtopics.store.stored_run import StoredRun
from threadtopics.text.words import standard_spelling

MAX_LABELS = 2_000_000
HASHTAG_COLUMNS = ("hashtag", "hashtags")


@dataclass(frozen=True)
class LabelColumn:
    column: str
    # The distinct labels, in lower case and sorted.
    names: pl.Series
    # For each row, the place of its label in `names`, or -1.
    codes: np.ndarray
    # Messages that have a list of several labels. The first one counts.
    n_with_several: int

    def by_block(self, run: StoredRun) -> Iterator[np.ndarray]:
        blocks = run.blocks
        return (self.codes[blocks.rows(index)] for index in range(len(blocks)))

    def share_among_words(self, words: Sequence[str]) -> float:
        """The share of labelled messages whose label is a hashtag that the model read as a word."""
        tags = [word[1:] for word in words if word.startswith("#")]
        bare = standard_spelling(self.names).str.replace_all(r"[^\p{L}\p{M}\p{N}_]", "")
        is_word, labelled = bare.is_in(tags).to_numpy(), self.codes[self.codes >= 0]
        return float(is_word[labelled].mean()) if labelled.size else 0.0


def find_label_column(wanted: str, columns: Sequence[str]) -> str:
    """The input's own column, also where the run has it under another name."""
    names = [name for name in columns if name not in ("id", "text", *LABEL_SCHEMA)]
    key = wanted.strip().casefold()
    folded = {name.casefold(): name for name in names}
    if key not in folded:
        roles = (role for role, keys in ROLE_KEYS.items() if name_key(wanted) in keys)
        for renamed in (f"input_{key}", f"{key}_original", *roles):
            if renamed in folded:
                return folded[renamed]
        if key in HASHTAG_COLUMNS:
            if found := hashtag_column(names):
                return found
            raise SettingError(
                f"There is no column named '{wanted}'; fit with --hashtag-labels to make one from "
                "the text."
            )
    return find_name(wanted, names, "column of labels")


def hashtag_column(columns: Sequence[str]) -> str | None:
    folded = {name.casefold(): name for name in columns}
    return next((folded[name] for name in HASHTAG_COLUMNS if name in folded), None)


def read_labels(run: StoredRun, wanted: str) -> LabelColumn:
    """Letter case and outer spaces do not tell labels apart. An empty cell is no label."""
    messages = run.scan_messages()
    schema = messages.collect_schema()
    column = find_label_column(wanted, schema.names())
    # By place, since a name could be read as a pattern.
    value, dtype = pl.nth(schema.names().index(column)), schema[column]
    several = pl.lit(False)
    if isinstance(dtype, pl.List | pl.Array):
        items = (value.arr.to_list() if isinstance(dtype, pl.Array) else value).list.drop_nulls()
        value, dtype, several = items.list.first(), dtype.inner, items.list.len() > 1  # type: ignore[assignment]
    if dtype.is_nested() or dtype in (pl.Binary, pl.Duration):
        raise SettingError(f"The column '{column}' holds no names or numbers; choose another.")
    if dtype.is_float():
        value = value.fill_nan(None).cast(pl.String).str.strip_suffix(".0")
    label = value.cast(pl.String).str.strip_chars().str.to_lowercase().replace("", None)
    labels = messages.select(label=label, several=several)

    totals = labels.select(pl.col("label").approx_n_unique(), pl.col("several").sum())
    n_distinct, n_with_several = totals.collect(engine="streaming").row(0)
    if n_distinct > MAX_LABELS:
        raise SettingError(
            f"The column '{column}' has over {MAX_LABELS:,} different values; choose one that "
            "groups the messages."
        )
    names = labels.select("label").drop_nulls().unique().collect(engine="streaming")["label"].sort()
    code = pl.col("label").cast(pl.Enum(names)).to_physical().cast(pl.Int32).fill_null(-1)
    codes = labels.select(code).collect(engine="streaming").to_series().to_numpy()
    return LabelColumn(column, names, codes, n_with_several)
