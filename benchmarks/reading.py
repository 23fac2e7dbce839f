"""Time the reading of a Reddit dump beside a bare `json.loads` loop, and measure a filter's memory.

    python -m benchmarks.reading [--lines 1000000]

The dumps are made from the texts and trees of `reddit2015`, repeated under new ids.
"""

import argparse
import json
import tempfile
from collections.abc import Iterator
from itertools import count, islice
from pathlib import Path
from typing import Any

import polars as pl

import threadtopics
from benchmarks.datasets import path_of
from benchmarks.measure import COMMAND, measure, timed

SMALL_COMMUNITY = "tinyhouses"
_FIELDS_OF_2015 = {
    "score_hidden": False, "downs": 0, "ups": 1, "distinguished": None, "archived": False,
    "subreddit_id": "t5_2qh1i", "author_flair_css_class": None, "author_flair_text": None,
    "gilded": 0, "retrieved_on": 1425124282, "controversiality": 0, "edited": False,
}  # fmt: skip
# Recent dumps have some 70 keys a comment, most of them null, false or an empty list.
_FIELDS_OF_2024 = _FIELDS_OF_2015 | {
    f"moderation_field_{number}": (None, False, [])[number % 3] for number in range(50)
}
SHAPES = {
    "8 keys": {},
    "20 keys, as in 2015": _FIELDS_OF_2015,
    "70 keys, as in 2024": _FIELDS_OF_2024,
}


def comments() -> Iterator[dict[str, Any]]:
    rows = pl.read_ndjson(path_of("reddit2015"), infer_schema_length=None).to_dicts()
    for copy in count():
        link = ""
        for number, row in enumerate(rows):
            link = link if row["parent_id"] else f"t3_{copy}s{row['id']}"
            yield {
                "id": f"{copy}c{row['id']}",
                "parent_id": f"t1_{copy}c{row['parent_id']}" if row["parent_id"] else link,
                "link_id": link,
                "body": row["text"],
                "author": f"user{number * 7919 % 50_000}",
                "created_utc": 1420070400 + copy * len(rows) + number,
                "subreddit": SMALL_COMMUNITY if not copy and number < 2_000 else row["label"],
                "score": number % 40,
            }


def write_dump(path: Path, lines: int, padding: dict[str, Any]) -> None:
    with path.open("w", encoding="utf-8") as dump:
        for comment in islice(comments(), lines):
            dump.write(json.dumps(comment | padding, separators=(",", ":")) + "\n")


def bare_loop(path: Path) -> None:
    with path.open(encoding="utf-8") as lines:
        for line in lines:
            json.loads(line)


def filter_peak(path: Path) -> tuple[int, float]:
    """Messages kept and peak megabytes, in a fresh process."""
    measured = measure([*COMMAND, "inspect", "--json", "--community", SMALL_COMMUNITY, path])
    return json.loads(measured.stdout)["messages"], measured.peak_mb


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--lines", type=int, default=1_000_000)
    lines = parser.parse_args().lines
    print("| Dump | MB | `json.loads` loop | Linked threads | Ratio | CPU ratio | Filter's peak |")
    print("|---|--:|--:|--:|--:|--:|--:|")
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "comments.ndjson")
        write_dump(path, 1_000, {})
        threadtopics.inspect(path)  # Imports and compiled kernels are not part of reading.
        for shape, padding in SHAPES.items():
            write_dump(path, lines, padding)
            bare, ours = timed(bare_loop, path), timed(threadtopics.inspect, path)
            kept, peak = filter_peak(path)
            print(
                f"| {shape} | {path.stat().st_size / 1e6:,.0f} | {bare[0]:.1f} s | {ours[0]:.1f} s "
                f"| {ours[0] / bare[0]:.2f} | {ours[1] / bare[1]:.2f} "
                f"| {peak:.0f} MB, {kept:,} kept |",
                flush=True,
            )


if __name__ == "__main__":
    main()
