"""Interrupted fits: the earlier run stays whole, and the same command finishes the job."""

import signal
import subprocess
import sys

import numpy as np
import polars as pl
import pytest

import threadtopics
from tests.forum import files_of, forum
from threadtopics import InputError
from threadtopics.execution import checkpoints as rounds
from threadtopics.execution.workers import Workers
from threadtopics.models.leadbp import model
from threadtopics.pipeline import encoding, linking
from threadtopics.workflows import fit, update

# Kills itself at the given call of a function, with no chance to tidy up.
KILLED_FIT = """
import importlib, os, signal, sys
import threadtopics
from threadtopics.execution import checkpoints as rounds

posts, output, module, name, calls_left = sys.argv[1:]
module, calls_left = importlib.import_module("threadtopics." + module), [int(calls_left)]
original = getattr(module, name)

def fatal(*arguments, **options):
    calls_left[0] -= 1
    if not calls_left[0]:
        os.kill(os.getpid(), signal.SIGKILL)
    return original(*arguments, **options)

setattr(module, name, fatal)
rounds.TOKENS_HELD_IN_MEMORY = 0
threadtopics.fit(posts, 4, output=output, jobs=1)
"""

FULL_DISK = """
import resource, signal, sys
from threadtopics.cli import main
signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
resource.setrlimit(resource.RLIMIT_FSIZE, (int(sys.argv[1]),) * 2)
main(sys.argv[2:])
"""


@pytest.fixture(scope="module")
def large(tmp_path_factory):
    path = tmp_path_factory.mktemp("large") / "posts.csv"
    forum(1100).write_csv(path)
    return path


@pytest.fixture(scope="module")
def uninterrupted(large):
    return files_of(threadtopics.fit(large, 4, output=large.with_name("run")).path)


def interrupt_at(monkeypatch, owner, name, call):
    original, calls = getattr(owner, name), []

    def counted(*arguments, **options):
        calls.append(name)
        if len(calls) == call:
            raise KeyboardInterrupt
        return original(*arguments, **options)

    monkeypatch.setattr(owner, name, counted)
    return calls


def test_a_fit_killed_again_and_again_ends_as_the_same_run(large, uninterrupted, run, monkeypatch):
    earlier = files_of(run.path)
    for point in (
        "pipeline.linking append_part 2",
        "pipeline.encoding count_words 3",
        "pipeline.encoding save_block 2",
        "execution.checkpoints _step_on_disk 7",
        "workflows.writing write_report 1",
    ):
        killed = subprocess.run([sys.executable, "-c", KILLED_FIT, large, run.path, *point.split()])
        assert killed.returncode == -signal.SIGKILL, point
        assert files_of(run.path) == earlier

    for owner, name in ((linking, "link"), (rounds, "_step_on_disk")):
        monkeypatch.setattr(owner, name, lambda *_: pytest.fail("finished work was done again"))
    monkeypatch.setattr(rounds, "TOKENS_HELD_IN_MEMORY", 0)
    assert files_of(threadtopics.fit(large, 4, output=run.path).path) == uninterrupted
    assert sorted(entry.name for entry in run.path.parent.iterdir()) == ["posts.csv", "run"]


def test_ctrl_c_keeps_the_rounds_of_a_fit_in_memory(large, uninterrupted, tmp_path, monkeypatch):
    monkeypatch.setattr(rounds, "SECONDS_BETWEEN_CHECKPOINTS", 0)
    with monkeypatch.context() as patch:
        interrupt_at(patch, rounds.ResumableBlocks, "_sum", 3)
        with pytest.raises(KeyboardInterrupt):
            threadtopics.fit(large, 4, output=tmp_path / "run")
    resumed = interrupt_at(monkeypatch, rounds.ResumableBlocks, "_sum", 0)
    assert files_of(threadtopics.fit(large, 4, output=tmp_path / "run").path) == uninterrupted
    rounds_left = len(resumed)
    threadtopics.fit(large, 4, output=tmp_path / "run")
    assert len(resumed) - rounds_left == rounds_left + 2


def test_rounds_on_the_first_blocks_resume_in_memory_and_on_disk(large, tmp_path, monkeypatch):
    monkeypatch.setattr(model, "SAMPLE_TOKENS", 10_000)
    monkeypatch.setattr(rounds, "SECONDS_BETWEEN_CHECKPOINTS", 0)
    with monkeypatch.context() as patch:
        steps = interrupt_at(patch, model, "fit_block", 0)
        unbroken = threadtopics.fit(large, 4, output=tmp_path / "unbroken", sweeps=5, jobs=1)
    assert (unbroken.manifest["blocks"], len(steps)) == (4, 3 * 2 + 2 * 4)

    # One round is finished each time. A fit with a cluster keeps even a small corpus on disk.
    for held in (0, 10**9, 0, 10**9):
        monkeypatch.setattr(rounds, "TOKENS_HELD_IN_MEMORY", held)
        with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
            interrupt_at(patch, rounds.ResumableBlocks, "_sum", 2)
            threadtopics.fit(large, 4, output=tmp_path / "run", sweeps=5)
    resumed = threadtopics.fit(large, 4, output=tmp_path / "run", sweeps=5)
    assert files_of(resumed.path) == files_of(unbroken.path)


def test_a_block_that_a_round_leaves_out_starts_afresh(large, uninterrupted, tmp_path, monkeypatch):
    def count_rounds(block, state, shared):
        seen = state.get("seen", np.zeros(1)) + 1
        return {"seen": seen}, {"seen": seen}

    files = threadtopics.load(large.with_name("run")).stored.blocks
    for held in (0, 10**9):
        monkeypatch.setattr(rounds, "TOKENS_HELD_IN_MEMORY", held)
        (folder := tmp_path / str(held)).mkdir()
        blocks = rounds.ResumableBlocks(files, 1, folder, Workers())
        totals = [blocks.round(count_rounds, None, tokens=each) for each in (None, 1, None)]
        assert [total["seen"].item() for total in totals] == [4, 2, 3 + 3]


@pytest.mark.parametrize("change", ["input", "settings"])
def test_unfinished_work_is_not_used_for_another_job(change, posts, tmp_path, monkeypatch):
    interrupt_at(monkeypatch, fit, "write_summary", 1)
    with pytest.raises(KeyboardInterrupt):
        threadtopics.fit(posts, 3, output=tmp_path / "run")
    if change == "input":
        forum(seed=1).write_csv(posts)
    options = {"stop_words": ["oven"]} if change == "settings" else {}
    resumed = threadtopics.fit(posts, 3, output=tmp_path / "run", **options)
    fresh = threadtopics.fit(posts, 3, output=tmp_path / "fresh", **options)
    assert files_of(resumed.path) == files_of(fresh.path)


@pytest.mark.parametrize("columns", [pl.all(), "text"], ids=["ids", "numbered"])
def test_an_interrupted_update_resumes(columns, run, tmp_path, monkeypatch):
    forum(80).select(columns).write_csv(later := tmp_path / "later.csv")
    unbroken = run.update(later, output=tmp_path / "unbroken")
    for owner, name in ((encoding, "encode_block"), (update, "weave"), (update, "write_summary")):
        with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
            interrupt_at(patch, owner, name, 1)
            run.update(later, output=tmp_path / "new")
    monkeypatch.setattr(encoding, "split_block", lambda *_: pytest.fail("it was split again"))
    assert files_of(run.update(later, output=tmp_path / "new").path) == files_of(unbroken.path)


def test_a_failed_fit_leaves_the_earlier_run_and_no_scratch(run, posts):
    earlier = files_of(run.path)
    with pytest.raises(InputError):
        threadtopics.fit(posts, 3, output=run.path, min_count=10_000)
    assert files_of(run.path) == earlier
    assert sorted(entry.name for entry in run.path.parent.iterdir()) == ["posts.csv", "run"]


@pytest.mark.parametrize("largest_file", [20_000, 450_000])
def test_a_full_disk_gets_one_sentence(largest_file, large, uninterrupted, run):
    earlier = files_of(run.path)
    command = [sys.executable, "-c", FULL_DISK, str(largest_file), "fit", large, "-k", "4"]
    result = subprocess.run([*command, "-o", run.path], capture_output=True, text=True)
    assert result.returncode == 1
    assert result.stderr.startswith("Error: The disk is full") and result.stderr.count("\n") == 1
    assert files_of(run.path) == earlier
