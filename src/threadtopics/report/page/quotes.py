"""Fetch the few messages that the page quotes, in one pass over the run."""

import re
from collections.abc import Iterable
from typing import Any

import numpy as np
import polars as pl

from threadtopics.analysis.rows import messages_at
from threadtopics.report.page.budget import clip
from threadtopics.store.stored_run import StoredRun

Quote = dict[str, Any]

_LONGEST_TEXT = 600
_BLANK_LINES = re.compile(r"\s*\n\s*")


def quote_columns(schema: pl.Schema) -> list[pl.Expr]:
    """A message's id, text, labels and time, as the scripts know them."""
    is_dated = isinstance(schema.get("created_at"), pl.Datetime)
    time = pl.col("created_at") if is_dated else pl.lit(None, pl.Datetime)
    numbers = {
        "probability": "probability",
        "leader": "leader_probability",
        "shift": "shift_probability",
    }
    return [
        *map(pl.col, ("id", "topic", "basis")),
        pl.col("text").str.strip_chars(),
        *(pl.col(column).cast(pl.Float64).round(3).alias(name) for name, column in numbers.items()),
        time.dt.to_string("%Y-%m-%d %H:%M").alias("time"),
    ]


def fetch_quotes(run: StoredRun, rows: Iterable[int]) -> dict[int, Quote]:
    """By row. Authors stay out of the page."""
    rising = sorted(set(rows))
    columns = quote_columns(run.scan_messages().collect_schema())
    table = messages_at(run, np.array(rising, np.int64), *columns)
    quotes = table.with_columns(pl.col("text").str.head(2 * _LONGEST_TEXT)).to_dicts()
    return dict(zip(rising, quotes, strict=True))


def shown(quote: Quote, length: int = _LONGEST_TEXT) -> Quote:
    """The quote as the page holds it: clipped, and without what it lacks."""
    text = clip(_BLANK_LINES.sub("\n", quote["text"]), min(length, _LONGEST_TEXT))
    return without_nulls(quote) | {"text": text}


def without_nulls(quote: Quote) -> Quote:
    """A script would compare a null as 0, and so show a probability where there is none."""
    return {name: value for name, value in quote.items() if value is not None}
