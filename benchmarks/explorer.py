"""The explorer's speed and memory: python -m benchmarks.explorer [--run FOLDER] [--parts ...].

Queries go to the real server, on a run of a million generated messages, and stand beside a bare
polars scan of messages.parquet for a word. Ten million are that run's tables, ten times over.
"""

import argparse
import json
import os
import shutil
import signal
import subprocess
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from statistics import median

import httpx
import polars as pl
import psutil

from benchmarks.datasets import path_of
from benchmarks.measure import COMMAND, measure
from benchmarks.scale import N_TOPICS, input_of
from benchmarks.tables import show
from threadtopics.store.files.layout import MANIFEST, MESSAGES, STRUCTURE
from threadtopics.store.messages import write_parquet

WORD = "game"
QUERIES = {
    "everything": {},
    "a word": {"search": WORD},
    "a common word": {"search": "the"},
    "a phrase, less a word": {"search": '"video game" -console'},
    "three words": {"search": "game play* time"},
    "topic and probability": {"topic": [3], "min_probability": 0.9},
    "dates": {"since": "2015-01-10", "until": "2015-01-31"},
    "a column's value": {"where": ["author=user5000"]},
    "word, topic and dates": {"search": WORD, "topic": [3], "since": "2015-01-10"},
}


@dataclass
class Server:
    url: str
    process: psutil.Process
    peak_mb: float = 0

    def get(self, route: str, **values: str) -> dict:
        address = httpx.URL(self.url).copy_with(path=route).copy_merge_params(values)
        return CLIENT.get(address).raise_for_status().json()


CLIENT = httpx.Client(trust_env=False, timeout=None)


@contextmanager
def served(run: Path) -> Iterator[Server]:
    command = [*COMMAND, "explore", run, "--no-browser"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as child:
        server = Server(child.stdout.readline().strip(), psutil.Process(child.pid))
        try:
            yield server
        finally:
            child.send_signal(signal.SIGINT)
            server.peak_mb = os.wait4(child.pid, 0)[2].ru_maxrss / 1024


def timed(work: Callable[[], object], process: psutil.Process, times: int) -> tuple[float, float]:
    """The median of the seconds, and of the CPU seconds that `process` spent."""
    walls, cpus = [], []
    for _ in range(times):
        wall, cpu = time.perf_counter(), sum(process.cpu_times()[:2])
        work()
        walls.append(time.perf_counter() - wall)
        cpus.append(sum(process.cpu_times()[:2]) - cpu)
    return median(walls), median(cpus)


def queries(run: Path, times: int) -> None:
    scan = pl.scan_parquet(run / MESSAGES)
    size = scan.select(pl.len()).collect().item()
    bare = scan.filter(pl.col("text").str.contains(WORD, literal=True)).select(pl.len())
    with served(run) as server:

        def row(name: str, work: Callable[[], object], times: int = times) -> dict[str, object]:
            wall, cpu = timed(work, server.process, times)
            scan_wall, scan_cpu = timed(bare.collect, psutil.Process(), times)
            ratios = {"/ scan": wall / scan_wall, "CPU / scan": cpu / scan_cpu}
            return {"query": name, "s": wall, "CPU s": cpu, "scan, CPU s": scan_cpu, **ratios}

        def ask(query: dict) -> Callable[[], dict]:
            return lambda: server.get("/messages", query=json.dumps(query | {"order": "random"}))

        rows = [row("the first of a session", ask({"search": WORD}), 1)]
        rows += [row(name, ask(query)) for name, query in QUERIES.items()]
        message = ask({})()["messages"][0]["id"]
        server.get("/thread", id=message)
        rows.append(row("a thread", lambda: server.get("/thread", id=message)))
    show(
        f"{size:,} messages; the server's peak was {server.peak_mb:,.0f} MB", pl.DataFrame(rows), 2
    )


def repeated(run: Path, folder: Path, times: int) -> Path:
    """Enough of a run for queries. Its report and its blocks stay those of `run`."""
    shutil.copytree(run, folder, ignore=shutil.ignore_patterns("messages.*"))
    manifest = json.loads((run / MANIFEST).read_text("utf-8"))
    size, threads = (manifest["ledger"][name] for name in ("messages", "threads"))
    moved = {
        MESSAGES: lambda copy: [
            f"{copy}_" + pl.col(name) for name in ("id", "parent_id", "thread_id")
        ],
        STRUCTURE: lambda copy: [
            pl.col("row", "parent_row") + copy * size,
            pl.col("thread") + copy * threads,
        ],
    }
    for name, changes in moved.items():
        table = pl.scan_parquet(run / name)
        copies = (
            table.with_columns(each.name.keep() for each in changes(copy)) for copy in range(times)
        )
        batches = (batch for copy in copies for batch in copy.collect_batches())
        write_parquet(folder / name, batches, table.collect_schema())
    manifest["ledger"] |= {"messages": size * times, "threads": threads * times}
    (folder / MANIFEST).write_text(json.dumps(manifest), "utf-8")
    return folder


def first_page(run: Path) -> None:
    """From starting the command until an open browser has drawn the page."""
    from playwright.sync_api import sync_playwright

    rows = []
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page()
        for _ in range(3):
            fit = measure([*COMMAND, "fit", path_of("reddit2015"), "-o", run])
            started = time.perf_counter()
            with served(run) as server:
                page.goto(server.url)
                page.wait_for_selector("#map svg")
                seconds, cpu = time.perf_counter() - started, sum(server.process.cpu_times()[:2])
                page.goto("about:blank")
            ratios = {"/ fit": seconds / fit.seconds, "CPU / fit": cpu / fit.cpu_seconds}
            rows.append(
                {"s": seconds, "server, CPU s": cpu, "fit, CPU s": fit.cpu_seconds} | ratios
            )
    show("The first page of reddit2015, median of 3", pl.DataFrame(rows).median(), 2)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--run", type=Path, help="A run of a million generated messages.")
    parser.add_argument("--parts", nargs="+", default=["page", "million", "ten-million"])
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        if "page" in arguments.parts:
            first_page(folder / "reddit2015")
        run = arguments.run or folder / "million"
        if not run.exists() and arguments.parts != ["page"]:
            measure([*COMMAND, "fit", input_of(1_000_000), "-k", N_TOPICS, "-o", run])
        if "million" in arguments.parts:
            queries(run, 5)
        if "ten-million" in arguments.parts:
            queries(repeated(run, folder / "ten-million", 10), 1)


if __name__ == "__main__":
    main()
