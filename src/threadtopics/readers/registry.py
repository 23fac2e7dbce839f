"""Read any inputs as batches of the message table."""

import hashlib
import io
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import polars as pl
from xopen import xopen

from threadtopics.errors import InputError
from threadtopics.readers.contract import BATCH_ROWS, NUMBERED, ReadLog, ReadOptions


def read_messages(
    inputs: Sequence[Any], options: ReadOptions, log: ReadLog
) -> Iterator[pl.DataFrame]:
    for item in inputs:
        name, frame = _load(item, log)
        log.formats.append(name)
        frame = frame.rename({options.text or "text": "text"}, strict=False)
        if "text" not in frame.columns:
            raise InputError(f"{name} input has no text column; name one with --text.")
        if "id" not in frame.columns:
            frame = frame.with_row_index("id", 1).with_columns(pl.lit(True).alias(NUMBERED))
        if "parent_id" not in frame.columns:
            frame = frame.with_columns(parent_id=None)
        frame = frame.with_columns(pl.col("id", "parent_id", "text").cast(pl.String))
        frame = frame.with_columns(
            pl.col("text").fill_null(""), pl.col("parent_id").replace("", None)
        )
        if frame.schema.get("created_at") == pl.String:
            frame = frame.with_columns(
                pl.col("created_at").str.to_datetime(time_zone="UTC", time_unit="us")
            )
        log.rows_read += frame.height
        yield from frame.iter_slices(BATCH_ROWS)


def _load(item: Any, log: ReadLog) -> tuple[str, pl.DataFrame]:
    if isinstance(item, pl.DataFrame | pl.LazyFrame):
        return "frame", item.lazy().collect()
    if not isinstance(item, str | Path):
        return "frame", pl.DataFrame(
            {c: item[c].astype(object).where(item[c].notna(), None).tolist() for c in item}
        )
    path = Path(item)
    if path.is_dir():

        def rows(name: str) -> list[list[str]]:
            return [line.split("\t") for line in (path / name).read_text("utf-8").splitlines()]

        words = {r[1]: r[0] for r in rows("weibos.vocab")}
        names = dict(rows("hashtags.map"))
        tags = {r[0]: names[r[1]] for r in rows("msg-hashtag.data")}
        data = [
            (
                r[0],
                None if r[1] == "null" else r[1],
                float(r[2]),
                [words[w] for w in r[3].split()],
                tags.get(r[0]),
            )
            for r in rows("msg-wids.data")
        ]
        frame = pl.DataFrame(
            data,
            schema=["id", "parent_id", "leader_probability", "tokens", "label"],
            orient="row",
            infer_schema_length=None,
        )
        return "weibo2014", frame.with_columns(
            text=pl.col("tokens").list.join(" "), hashtag="label"
        )
    if not path.exists():
        raise InputError(f"{path} does not exist; check the path.")
    raw = path.read_bytes()
    log.inputs.append(
        {"path": str(path), "bytes": len(raw), "sha256": hashlib.sha256(raw).hexdigest()}
    )
    if raw.startswith(b"PAR1"):
        return "parquet", pl.read_parquet(path)
    with xopen(path, "rb", threads=0) as stream:
        raw = stream.read()
    if raw.startswith(b"{"):
        return "jsonl", pl.read_ndjson(io.BytesIO(raw), infer_schema_length=None)
    return "csv", pl.read_csv(raw, infer_schema=False)
