"""How right, how useful and how fast chat links are: python -m benchmarks.chat [PART...]

The parts are links, topics and speed. The first two score the links that `fit` makes.
"""

import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import polars as pl
from sklearn.metrics import adjusted_mutual_info_score

import threadtopics
from benchmarks import chat_logs
from benchmarks.datasets import NO_SUBJECT
from benchmarks.measure import COMMAND, measure
from threadtopics.execution.scratch import temporary_scratch
from threadtopics.pipeline import linking
from threadtopics.readers.contract import ReadOptions

RULES = ("previous", "ranked")
SEEDS = range(3)


def as_table(log: pl.DataFrame) -> pl.DataFrame:
    """What a user would have: no labels."""
    time = pl.col("time").cast(pl.Datetime("us", "UTC"))
    return log.select("id", "parent_id", "author", "text", community="chat", created_at=time)


def parents_by(rule: str, log: pl.DataFrame) -> pl.Series:
    """The id of each message's parent, or null. The linker gets the rows shuffled."""
    order = np.random.default_rng(0).permutation(log.height)
    # Messages of one minute stand in the order of their numbers.
    number = pl.int_range(log.height, eager=True).cast(pl.String)
    ids = pl.col("id", "parent_id").replace_strict(log["id"], number, default=pl.lit("absent"))
    table = as_table(log).with_columns(pl.when(pl.col("id", "parent_id").is_not_null()).then(ids))
    with temporary_scratch() as scratch:
        linking.link([table[order]], ReadOptions(chat=True, chat_rule=rule), scratch)
        forest = linking.load_forest(scratch)
    row, parent = order[forest.row], np.full(log.height, -1)
    parent[row] = np.where(forest.parent < 0, -1, row[forest.parent])
    return log["id"].gather(pl.Series(parent).replace(-1, None))


def link_f(log: pl.DataFrame, parents: pl.Series) -> float:
    """Kummerfeld et al.'s score, in which a message that starts a conversation links to itself."""
    judged = log.with_columns(link=parents.fill_null(log["id"])).filter(
        pl.col("answers").is_not_null(), pl.col("parent_id").is_null()
    )
    right = judged.select(pl.col("answers").list.contains(pl.col("link")).sum()).item()
    return 200 * right / (judged.height + judged["answers"].list.len().sum())


def links() -> None:
    print("| Ubuntu test logs | previous message | inferred |\n|---|--:|--:|")
    whole = chat_logs.ubuntu("test")
    logs = {"with notices, as in the paper": whole} | {
        kind: remade(chat_logs.spoken(whole), np.random.default_rng(0))
        for kind, remade in chat_logs.KINDS.items()
    }
    for kind, log in logs.items():
        print(f"| {kind} |", *(f"{link_f(log, parents_by(rule, log)):.1f} |" for rule in RULES))


def topics(name: str = "within/worldnews") -> None:
    """AMI with the model-labelled subjects, with as many topics as there are subjects."""
    log = chat_logs.interleaved(name, np.random.default_rng(0))
    is_scored = log["label"].is_not_null() & ~log["label"].is_in(NO_SUBJECT)
    labels = log["label"].filter(is_scored)
    true = log.select(pl.col("answers").list.first()).to_series()
    parents = {rule: parents_by(rule, log) for rule in RULES}
    parents |= {"none": log["parent_id"], "true": true.set(true == log["id"], None)}
    print(f"| links in {name} | link F | threads | largest | AMI |\n|---|--:|--:|--:|--:|")
    for rule, parent in parents.items():
        table = log.select("id", "text", parent_id=parent)
        runs = [threadtopics.fit(table, n_topics=labels.n_unique(), seed=seed) for seed in SEEDS]
        found = (run.messages["topic"].filter(is_scored).fill_null(-1) for run in runs)
        ami = np.mean([adjusted_mutual_info_score(labels, topic) for topic in found])
        sizes = runs[0].messages["thread_id"].unique_counts()
        print(f"| {rule} | {link_f(log, parent):.1f} | {sizes.len()} | {sizes.max()} | {ami:.3f} |")


def speed(copies: int = 10) -> None:
    """Ten copies of the Ubuntu logs are a million messages. Linking is what `--chat` adds."""
    table = as_table(chat_logs.spoken(pl.concat(map(chat_logs.ubuntu, ("train", "dev", "test")))))
    with TemporaryDirectory() as folder:
        path = Path(folder, "chat.parquet")
        pl.concat(
            table.with_columns((f"{copy}/" + pl.col("id", "community")).name.keep())
            for copy in range(copies)
        ).write_parquet(path)
        print(f"| {table.height * copies:,} messages | seconds | CPU seconds | MB |")
        print("|---|--:|--:|--:|")
        for name, *options in (
            ["inspect"],
            ["inspect", "--chat"],
            ["fit", "--chat", "-k", "20", "-o", f"{folder}/run"],
        ):
            cost = measure([*COMMAND, name, path, *options])
            figures = (f"{n:.0f} |" for n in (cost.seconds, cost.cpu_seconds, cost.peak_mb))
            print("|", name, *options[:1], "|", *figures)


if __name__ == "__main__":
    parts = {part.__name__: part for part in (links, topics, speed)}
    for part in sys.argv[1:] or parts:
        parts[part]()
