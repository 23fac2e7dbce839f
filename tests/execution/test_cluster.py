"""A real Dask cluster of worker processes, on loopback."""

import os
import signal
import socket
from pathlib import Path

import numpy as np
import polars as pl
import pytest
from distributed import Client, LocalCluster
from polars.testing import assert_frame_equal

import threadtopics
from tests.forum import files_of, forum
from threadtopics import ClusterError
from threadtopics.execution import checkpoints as rounds
from threadtopics.execution.workers import cluster
from threadtopics.pipeline.message_table import TablePart
from threadtopics.readers import registry
from threadtopics.readers.parts import Part


@pytest.fixture(scope="module")
def client(tmp_path_factory):
    with (
        LocalCluster(
            n_workers=2,
            threads_per_worker=1,
            host="127.0.0.1",
            dashboard_address="127.0.0.1:0",
            worker_dashboard_address="127.0.0.1:0",
            local_directory=tmp_path_factory.mktemp("dask"),
            silence_logs=50,
        ) as local,
        Client(local, set_as_default=False) as connected,
    ):
        yield connected


def test_a_cluster_gives_the_same_run_though_a_worker_is_killed(client, tmp_path, monkeypatch, cli):
    monkeypatch.chdir(tmp_path)
    forum(1100).write_csv("posts.csv")
    alone = threadtopics.fit("posts.csv", 4, output="alone")
    victim = min(client.run(os.getpid).values())
    real_sum, results = rounds.ResumableBlocks._sum, []

    def kill_in_the_second_round(blocks, counts, *others):
        def watched():
            for part in counts:
                results.append(part)
                if len(results) == len(blocks.parts) + 1:
                    os.kill(victim, signal.SIGKILL)
                yield part

        return real_sum(blocks, watched(), *others)

    monkeypatch.setattr(rounds.ResumableBlocks, "_sum", kill_in_the_second_round)
    result = cli(
        "fit", "posts.csv", "-k", 4, "-o", "spread", "--scheduler", client.scheduler.address
    )
    assert result.code == 0
    assert victim not in client.run(os.getpid).values()
    assert files_of(tmp_path / "spread") == files_of(alone.path)

    applied = alone.apply("posts.csv", "applied", scheduler=client)
    assert_frame_equal(applied.messages, alone.messages, check_exact=True)


def test_workers_read_many_files_and_write_the_same_run(client, tmp_path, monkeypatch, cli):
    monkeypatch.chdir(tmp_path)  # The workers' folder is another.
    monkeypatch.setattr(registry, "PART_BYTES", 1)
    Path("posts").mkdir()
    for index, part in enumerate(forum().with_columns(date=pl.lit("soon")).iter_slices(60)):
        part.drop("created_at", strict=False).write_csv(f"posts/{index}.csv")
    command = ["fit", "posts", "-k", 3, "-o"]
    assert cli(*command, "alone", "--jobs", 1).code == 0
    for owner, name in ((Part, "read"), (TablePart, "collect")):
        monkeypatch.setattr(owner, name, lambda *_: pytest.fail("this was the workers' job"))
    assert cli(*command, "spread", "--scheduler", client.scheduler.address).code == 0
    assert files_of(tmp_path / "spread") == files_of(tmp_path / "alone")
    assert_frame_equal(*(threadtopics.load(name).messages for name in ("alone", "spread")))
    assert "see --date-format" in Path("spread/manifest.json").read_text()


def test_update_gives_the_same_run_on_a_cluster(client, run, tmp_path):
    forum(80).write_csv(later := tmp_path / "later.csv")
    alone = run.update(later, output=tmp_path / "alone")
    assert alone.messages.height > run.messages.height
    spread = run.update(later, output=tmp_path / "spread", scheduler=client)
    assert files_of(spread.path) == files_of(alone.path)


def test_compare_gives_the_same_table_on_a_cluster(client, posts, tmp_path, cli):
    command = ["compare", posts, "-k", "2,3", "--seeds", 2, "-o"]
    assert cli(*command, tmp_path / "alone").code == 0
    assert cli(*command, tmp_path / "spread", "--scheduler", client.scheduler.address).code == 0
    tables = sorted((tmp_path / "alone").glob("*.csv"))
    assert tables
    for table in tables:
        alone, spread = (
            pl.read_csv(folder / table.name).drop("^.*seconds.*$")
            for folder in (tmp_path / "alone", tmp_path / "spread")
        )
        assert_frame_equal(alone, spread)


def test_storage_that_the_workers_lack_is_named(client, posts, tmp_path, monkeypatch):
    monkeypatch.setattr(client, "run", lambda *_: {"tcp://127.0.0.1:1": (False, {})})
    with pytest.raises(ClusterError, match="cannot see"):
        threadtopics.fit(posts, 3, output=tmp_path / "run", scheduler=client)


def test_a_scheduler_that_does_not_answer_is_named(posts, monkeypatch):
    monkeypatch.setattr(cluster, "_CONNECT_SECONDS", 0.2)
    with socket.socket() as reserved:
        reserved.bind(("127.0.0.1", 0))
        with pytest.raises(ClusterError, match="No Dask scheduler answers"):
            threadtopics.fit(posts, 3, scheduler=f"tcp://127.0.0.1:{reserved.getsockname()[1]}")


def test_a_cluster_encodes_as_this_machine_does(client, tmp_path):
    kept = []
    for place, scheduler in (("alone", None), ("spread", client)):
        run = tmp_path / place / "run"
        encoder = "Xenova/all-MiniLM-L6-v2"
        threadtopics.fit(forum(6), 3, encoder=encoder, output=run, scheduler=scheduler)
        with np.load(run / "corpus/000000.npz") as block:
            kept.append((files_of(run), block["further.vectors"].tobytes()))
    assert kept[0] == kept[1]
