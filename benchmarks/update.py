"""Fit one site of stackexchange4, then add another: python -m benchmarks.update

A tenth of the first site's threads is held back and added too, as a study's next month would be.
With --messages, it times adding a tenth to so many generated messages instead.
"""

import argparse
import tempfile
from itertools import islice
from pathlib import Path

import polars as pl

import threadtopics
from benchmarks.generate import generate
from benchmarks.measure import COMMAND, measure
from benchmarks.tables import show
from benchmarks.unlike import sites


def outcome(run: threadtopics.Run, added: pl.DataFrame, first: str) -> dict[str, object]:
    updated = run.update(added)
    old, new = updated.messages[: run.messages.height], updated.messages[run.messages.height :]
    new_topics = updated.topics.filter("new")["topic"]
    is_new = pl.col("topic").is_in(new_topics.implode()).fill_null(False).mean()
    return {
        "added": " and ".join(sorted(added["label"].unique())),
        "new topics": new_topics.len(),
        "old messages that keep their topic": old["topic"].eq_missing(run.messages["topic"]).mean(),
        "other site in new topics": new.filter(pl.col("label") != first).select(is_new).item(),
        "own site in new topics": new.filter(pl.col("label") == first).select(is_new).item(),
    }


def cost(n_messages: int, folder: Path) -> pl.DataFrame:
    """The kernels should be compiled already, or the fit pays for them."""
    generate(n_messages + n_messages // 10, whole := folder / "all.jsonl")
    old, new, run = folder / "old.jsonl", folder / "new.jsonl", folder / "run"
    with whole.open("rb") as lines, old.open("wb") as first, new.open("wb") as later:
        first.writelines(islice(lines, n_messages))
        later.writelines(lines)
    fit = measure([*COMMAND, "fit", old, "-o", run])
    update = measure([*COMMAND, "update", run, new, "-o", folder / "updated"])
    names = ("seconds", "cpu_seconds", "peak_mb")
    rows = [(name, getattr(fit, name), getattr(update, name)) for name in names]
    table = pl.DataFrame(rows, ["figure", "fit", "update"], orient="row")
    return table.with_columns(ratio=pl.col("update") / pl.col("fit"))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("first", nargs="?", default="beer")
    parser.add_argument("second", nargs="?", default="coffee")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--messages", type=int)
    options = parser.parse_args()
    if options.messages:
        with tempfile.TemporaryDirectory() as folder:
            show("Adding a tenth", cost(options.messages, Path(folder)))
        return
    rows = sites()
    first, second = (rows.filter(label=site) for site in (options.first, options.second))
    is_later = pl.col("thread") % 10 == 0
    run = threadtopics.fit(first.filter(~is_later), seed=options.seed)
    later = first.filter(is_later)
    additions = (second, pl.concat([later, second]), later)
    show("Updates", pl.DataFrame([outcome(run, added, options.first) for added in additions]))


if __name__ == "__main__":
    main()
