"""What writing report.html costs, as a part of the default command on reddit2015."""

import json
import sys
import tempfile
import time
from importlib import import_module
from pathlib import Path
from types import SimpleNamespace

_RUNS = 5
_PAGE_MODULE = "threadtopics.report.page.page"


def main() -> None:
    # Imported here, so that the timed process does not pay for them.
    import polars as pl

    from benchmarks.datasets import path_of
    from benchmarks.measure import measure
    from benchmarks.tables import show

    rows = []
    for _ in range(1 + _RUNS):
        with tempfile.TemporaryDirectory() as folder:
            arguments = ["fit", path_of("reddit2015"), "-o", Path(folder) / "run"]
            whole = measure([sys.executable, "-m", "benchmarks.report", *arguments])
        page = next(json.loads(line) for line in whole.stdout.splitlines() if line.startswith("{"))
        rows.append(page | {"command, s": whole.seconds, "command, CPU s": whole.cpu_seconds})
    table = pl.DataFrame(rows[1:]).with_columns(
        share=pl.col("page, s") / pl.col("command, s"),
        CPU_share=pl.col("page, CPU s") / pl.col("command, CPU s"),
    )
    show(f"Median of {_RUNS} runs, after one to warm up", table.median())


def _timed_write(run: object, path: Path, **choices: str | None) -> None:
    """Stands in for `write_report`, so that the page's imports fall inside the timing."""
    wall, cpu = time.perf_counter(), time.process_time()
    del sys.modules[_PAGE_MODULE]
    import_module(_PAGE_MODULE).write_report(run, path, **choices)
    figures = {"page, s": time.perf_counter() - wall, "page, CPU s": time.process_time() - cpu}
    print(json.dumps(figures | {"page, MB": path.stat().st_size / 1e6}))


if __name__ == "__main__":
    if sys.argv[1:]:
        sys.modules[_PAGE_MODULE] = SimpleNamespace(write_report=_timed_write)  # type: ignore[assignment]
        import_module("threadtopics.cli").main(sys.argv[1:])
    else:
        main()
