"""What a cluster leaves to one machine: python -m benchmarks.cluster [--messages N] [--files N].

It fits generated JSON Lines files on worker processes of this machine, and counts CPU seconds.
The scheduler runs in the coordinating process, so its work counts as that process's.
"""

import argparse
import tempfile
import time
from collections import Counter
from collections.abc import Callable
from itertools import islice
from pathlib import Path
from typing import Any

import polars as pl
from distributed import Client, LocalCluster
from xopen import xopen

import threadtopics
from benchmarks.scale import N_TOPICS, input_of
from benchmarks.tables import show
from threadtopics.pipeline import linking
from threadtopics.workflows import fit

STAGES = {
    "reading and linking": (linking, "link"),
    "sorting into threads": (linking, "partition"),
    "writing the messages": (fit, "write_new_messages"),
    "writing topics and report": (fit, "write_summary"),
}


def write_files(source: Path, n_messages: int, n_files: int, folder: Path) -> Path:
    folder.mkdir()
    with xopen(source, "rb") as lines:
        for index in range(n_files):
            with (folder / f"{index:04}.jsonl").open("wb") as file:
                file.writelines(islice(lines, n_messages // n_files))
    return folder


def timed(work: Callable[..., Any], stage: str, seconds: Counter[str]) -> Callable[..., Any]:
    def call(*arguments: Any, **options: Any) -> Any:
        started = time.process_time()
        result = work(*arguments, **options)
        seconds[stage] += time.process_time() - started
        return result

    return call


def shares(files: Path, run: Path, client: Client) -> pl.DataFrame:
    def on_workers() -> float:
        return sum(client.run(time.process_time).values())

    seconds: Counter[str] = Counter()
    for stage, (module, name) in STAGES.items():
        setattr(module, name, timed(getattr(module, name), stage, seconds))
    workers_before, started = on_workers(), time.process_time()
    threadtopics.fit(files, N_TOPICS, output=run, scheduler=client)
    here, there = time.process_time() - started, on_workers() - workers_before
    rows = [
        *seconds.items(),
        ("those together", seconds.total()),
        ("the coordinator's other work", here - seconds.total()),
        ("the workers", there),
    ]
    table = pl.DataFrame(rows, ["work", "CPU seconds"], orient="row")
    return table.with_columns(share=pl.col("CPU seconds") / (here + there))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--messages", type=int, default=10**6)
    parser.add_argument("--files", type=int, default=20)
    parser.add_argument("--source", type=Path, help="JSON Lines to use, in place of generated ones")
    options = parser.parse_args()
    source = options.source or input_of(options.messages)
    local = {"dashboard_address": "127.0.0.1:0", "worker_dashboard_address": "127.0.0.1:0"}
    with (
        tempfile.TemporaryDirectory() as name,
        LocalCluster(n_workers=2, threads_per_worker=1, host="127.0.0.1", **local) as cluster,
        Client(cluster) as client,
    ):
        folder = Path(name)
        # Every process imports its libraries and loads the kernels before the clock starts.
        few = write_files(source, 20_000, 2, folder / "few")
        threadtopics.fit(few, N_TOPICS, output=folder / "first", scheduler=client)
        files = write_files(source, options.messages, options.files, folder / "files")
        show(f"{options.messages:,} messages", shares(files, folder / "run", client))


if __name__ == "__main__":
    main()
