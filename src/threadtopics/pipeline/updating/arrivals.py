"""Which messages of an input a run holds already."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
import polars as pl

from threadtopics.errors import InputError
from threadtopics.store.stored_run import StoredRun
from threadtopics.threads.conflicts import WORD
from threadtopics.threads.keys import REMOVED
from threadtopics.threads.spool import Spool
from threadtopics.wording import counted

_IDENTITY = ("id", "source")
_MOST_COMPARED = 1_000
_NUMBER = r"^(?:row-)?([0-9]{1,15})$"


@dataclass(frozen=True)
class Arrivals:
    # For each message of the input: whether the run lacks it.
    is_new: np.ndarray
    # The `text` for each `row` of the run that had none.
    filled_in: pl.DataFrame
    warnings: list[str]


def find_arrivals(
    run: StoredRun, spool: Spool, is_message: np.ndarray, is_numbered: np.ndarray
) -> Arrivals:
    """The masks are for each row of `spool`, in which rows without an id of their own get one."""
    old = run.scan_messages()
    if is_numbered.any():
        _renumber(old, spool, is_message, is_numbered)
    in_run = _keys(old.select(pl.col("^(?:id|source)$")).collect_batches(), *_IDENTITY)
    read = _keys((batch for _, batch in spool.batches(_IDENTITY)), *_IDENTITY).filter(is_message)
    pairs = read.join(in_run, "key", suffix="_in_run", maintain_order="left")
    is_new = ~np.isin(read["row"], pairs["row"])
    if pairs.is_empty():
        return Arrivals(is_new, pl.DataFrame(schema={"row": pl.UInt32, "text": pl.String}), [])

    theirs = _texts(batch for _, batch in spool.batches(["text"]))[pairs["row"]]
    ours = _texts(old.select("text").collect_batches())[pairs["row_in_run"]]
    pairs = pairs.hstack(theirs).hstack(ours.select(pl.all().name.suffix("_in_run")))
    differs = pairs.filter(pl.col("text") != pl.col("text_in_run"))
    filled = differs.filter("is_blank_in_run", ~pl.col("is_blank"))
    differs = differs.filter(~pl.col("is_blank_in_run"))
    deleted, edited = differs.filter("is_blank"), differs.filter(~pl.col("is_blank"))
    warnings = []
    if edited.height:
        example = _check_edits(old, spool, edited, pairs.height - deleted.height - filled.height)
        warnings.append(
            f"The input has another text than the run for {counted(edited.height, 'message')} "
            f"(such as {example[:60]!r}); the run's text was kept."
        )
    if deleted.height:
        warnings.append(
            f"The input has no text any more for {counted(deleted.height, 'message')} of the run; "
            "the run's text was kept, and a new fit would leave it out."
        )
    texts = spool.take(filled["row"].to_numpy(), ["text"])["text"]
    return Arrivals(is_new, filled.select(row="row_in_run", text=texts), warnings)


def _keys(batches: Iterable[pl.DataFrame], *names: str) -> pl.DataFrame:
    """For each `row`, the hash of these columns as `key`."""

    def hashed(batch: pl.DataFrame) -> pl.DataFrame:
        cells = (pl.col(name).cast(pl.String) if name in batch else pl.lit("") for name in names)
        key = pl.concat_str([cell.fill_null("") for cell in cells], separator="\x1f")
        return batch.select(key=key.hash())

    return pl.concat(map(hashed, batches)).with_row_index("row")


def _texts(batches: Iterable[pl.DataFrame]) -> pl.DataFrame:
    """For each row, the hash of its `text`, and whether that `is_blank`."""
    text = pl.col("text").str.strip_chars()
    return pl.concat(b.select(text.hash(), is_blank=text.is_in(["", *REMOVED])) for b in batches)


def _renumber(
    old: pl.LazyFrame, spool: Spool, is_message: np.ndarray, is_numbered: np.ndarray
) -> None:
    """A row's number says nothing across files, so its text, time and author tell which it is.

    It takes the id of its twin in the run, or else the next free number. Twins pair off one to one.
    """
    shared = {*spool.columns()} & {*old.collect_schema()}
    names = [name for name in ("text", "created_at", "author") if name in shared]
    nth = pl.int_range(pl.len()).over("key").alias("nth")
    in_run = _keys(old.select(names).collect_batches(), *names)
    in_run = in_run.select("key", nth, twin=old.select("id").collect().to_series())
    read = _keys((batch for _, batch in spool.batches(names)), *names)
    read = read.with_columns(pl.concat(batch["id"] for _, batch in spool.batches(["id"])))
    read = read.with_columns(is_message=is_message).filter(is_numbered)
    read = read.with_columns(nth.over("is_message"))
    last = in_run["twin"].str.extract(_NUMBER).cast(pl.Int64).max() or 0
    read = read.join(in_run, ["key", "nth"], "left", maintain_order="left")
    twin = pl.when("is_message").then("twin")
    number = (twin.is_null().cum_sum().cast(pl.Int64) + last).cast(pl.String)
    ids = read.select(twin.fill_null(pl.col("id").str.extract("^([^0-9]*)") + number)).to_series()
    spool.rewrite(
        lambda _, batch: batch.with_columns(pl.col("id", "parent_id").replace(read["id"], ids))
    )


def _check_edits(old: pl.LazyFrame, spool: Spool, edited: pl.DataFrame, n_shared: int) -> str:
    """Refuse ids that name other messages than in the run. Gives the id of one edit."""
    some = edited.head(_MOST_COMPARED)
    theirs = spool.take(some["row"].to_numpy(), ["id", "text"])
    ours = old.select(before=pl.col("text").gather(some["row_in_run"])).collect()
    now, before = (
        pl.col(name).str.to_lowercase().str.extract_all(WORD).list.unique()
        for name in ("text", "before")
    )
    in_both = now.list.set_intersection(before).list.len()
    others = theirs.hstack(ours).filter(
        in_both * 2 < pl.min_horizontal(now.list.len(), before.list.len())
    )
    if others.height / some.height * edited.height * 2 > n_shared:
        one = others.row(0, named=True)
        raise InputError(
            f"The input gives ids of the run to other messages: {one['id'][:60]!r} is "
            f"{one['before'][:40]!r} in the run and {one['text'][:40]!r} here; give the new ids a "
            "prefix or a 'source' column."
        )
    return str(theirs["id"][0])
