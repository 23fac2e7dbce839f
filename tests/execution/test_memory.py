"""The command line under its watcher: with too little memory, killed, and stopped on request."""

import os
import signal
import subprocess
import sys
import time
from unittest.mock import Mock

import psutil
import pytest
from polars.exceptions import PanicException

import threadtopics
from tests.forum import files_of
from threadtopics import ResourceError, RunError
from threadtopics.execution import memory
from threadtopics.pipeline import linking
from threadtopics.workflows import fit

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="Only Linux has the watcher.")

LIMITED = "import resource; resource.setrlimit(resource.RLIMIT_AS, (2**36, 2**36))"
WATCHED = """
import os, resource, signal, sys, time
from threadtopics.execution.watcher import watched
resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
{before}
with watched():
{inside}
"""
GREEDY_FIT = """
    import polars as pl
    from threadtopics import cli
    from threadtopics.workflows import fit
    fit.write_summary = lambda *_: pl.Series([1, 2]).extend_constant(3, 2**31).cast(pl.Int128)
    room = psutil.Process().memory_info().vms + 2**33
    resource.setrlimit(resource.RLIMIT_AS, (room, room))
    cli.main()
"""
WAITING = """
    try:
        print(os.getpid(), flush=True)
        for _ in range(600):  # A signal that comes just before a sleep does not end it.
            time.sleep(0.1)
    except KeyboardInterrupt:
        time.sleep(0.1)  # A second interruption would show here.
        sys.exit(130)
"""


def start(inside, *arguments, before=""):
    command = [sys.executable, "-c", WATCHED.format(before=before, inside=inside), *arguments]
    pipes = dict.fromkeys(["stdin", "stdout", "stderr"], subprocess.PIPE)
    return subprocess.Popen(command, text=True, start_new_session=True, **pipes)


def resumed(posts, output, monkeypatch):
    monkeypatch.setattr(linking, "link", lambda *_, **__: pytest.fail("it was read again"))
    return files_of(threadtopics.fit(posts, 3, output=output).path)


def test_a_fit_that_polars_aborts_gets_our_sentence_and_resumes(posts, run, tmp_path, monkeypatch):
    command = start(
        GREEDY_FIT, "fit", posts, "-k", "3", "-o", tmp_path / "new", before="import psutil"
    )
    said = command.communicate()[1].splitlines()
    assert command.returncode == 1
    assert said[0].startswith("memory allocation of")
    assert said[-1].startswith("Error: The command was cut short, most likely because memory ran")
    assert resumed(posts, tmp_path / "new", monkeypatch) == files_of(run.path)


def test_a_fit_in_python_raises_our_error_and_resumes(posts, run, tmp_path, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(fit, "write_summary", Mock(side_effect=MemoryError))
        with pytest.raises(ResourceError, match="run it again to resume"):
            threadtopics.fit(posts, 3, output=tmp_path / "new")
    assert resumed(posts, tmp_path / "new", monkeypatch) == files_of(run.path)


@pytest.mark.parametrize(
    ("inside", "before", "code", "blames_memory"),
    [
        ("os.kill(os.getpid(), signal.SIGKILL)", "", 1, True),
        ("os._exit(127)", LIMITED, 1, True),
        ("os._exit(127)", "", 127, False),
        ("sys.exit(2)", LIMITED, 2, False),
        ("sys.exit(2)", "signal.signal(signal.SIGCHLD, signal.SIG_IGN)", 2, False),
        ("raise ValueError", "", 1, False),
        ("signal.raise_signal(signal.SIGSEGV)", "", -signal.SIGSEGV, False),
        ("sys.exit(int(input()))", "", 7, False),
        ("sys.exit(int(input()))", "del os.fork; sys.platform = 'win32'", 7, False),
    ],
)
def test_each_ending_keeps_its_meaning(inside, before, code, blames_memory):
    command = start(f"    {inside}", before=before)
    said = command.communicate("7\n")[1]
    assert (command.returncode, "memory ran out" in said) == (code, blames_memory)


@pytest.mark.parametrize(
    ("send", "name", "code"),
    [
        ("killpg", "SIGINT", 130),
        ("kill", "SIGINT", 130),
        ("kill", "SIGTERM", -15),
        ("kill", "SIGKILL", -9),
    ],
)
def test_a_signal_stops_both_processes_quietly(send, name, code):
    command = start(WAITING, before="signal.signal(signal.SIGINT, signal.default_int_handler)")
    assert int(command.stdout.readline()) != command.pid
    getattr(os, send)(command.pid, getattr(signal, name))
    # The pipes close only when the child has ended too.
    assert command.communicate(timeout=30) == ("", "")
    assert command.returncode == code


def test_ctrl_c_ends_the_wait_for_a_silent_pipe():
    before = "signal.signal(signal.SIGINT, signal.default_int_handler)"
    inside = "    from threadtopics import cli; cli.main()"
    with start(inside, "inspect", "-", before=before) as command:
        command.stdin.write("text\n" * 2**16)  # More than a pipe holds, so it is being read.
        command.stdin.flush()
        (child,) = psutil.Process(command.pid).children()
        while child.status() != psutil.STATUS_SLEEPING:
            time.sleep(0.01)
        command.send_signal(signal.SIGINT)
        assert command.wait(timeout=30) == 130


def test_a_command_that_idles_at_the_limit_is_ended():
    before = f"{LIMITED}; from threadtopics.execution import watcher; watcher._IDLE_SECONDS = 0.2"
    fill = "held = mmap.mmap(-1, 2**36 - 2**21 - psutil.Process().memory_info().vms, prot=0)"
    command = start(f"    import mmap, psutil; {fill}; time.sleep(60)", before=before)
    assert "memory ran out" in command.communicate(timeout=30)[1]
    assert start("    time.sleep(1); sys.exit(0)", before=before).communicate() == ("", "")


def test_a_panic_means_a_lack_of_memory_only_near_the_limit(monkeypatch):
    panic, used = PanicException("PyObject pointer is null"), psutil.Process().memory_info().vms
    blamed = RunError("messages.parquet is damaged")
    blamed.__context__ = panic
    for limit, expected in ((None, False), (used + 2**40, False), (used, True)):
        monkeypatch.setattr(memory, "address_limit", Mock(return_value=limit))
        assert memory.is_lack_of_memory(panic) == memory.is_lack_of_memory(blamed) == expected
    assert not memory.is_lack_of_memory(FileNotFoundError(2, "No such file"))
