import os
import subprocess
import sys

import pytest

OWNED = """
import atexit, os, sys, tempfile, threading
from threadtopics.execution.process import owned_process
with owned_process():
    {inside}
"""


def run(inside, **env):
    command = [sys.executable, "-c", OWNED.format(inside=inside)]
    env = os.environ | {"PYTHONUNBUFFERED": ""} | env
    return subprocess.run(command, env=env, capture_output=True, text=True)


@pytest.mark.parametrize(("ending", "status"), [("exit()", 0), ("exit(3)", 3), ("1 / 0", 1)])
def test_the_process_ends_as_any_other_would(ending, status, tmp_path):
    ended = run(
        "folder = tempfile.TemporaryDirectory(); atexit.register(print, 'last');"
        f"threading.Timer(0.05, print, ['late']).start(); print('first'); {ending}",
        TMPDIR=str(tmp_path),
    )
    assert (ended.returncode, ended.stdout.split()) == (status, ["first", "late", "last"])
    assert not list(tmp_path.iterdir())


def test_polars_takes_the_options_and_the_users_own_come_last():
    ended = run(
        "import polars; print(os.environ['_RJEM_MALLOC_CONF'], os.environ['OPENBLAS_NUM_THREADS'])",
        _RJEM_MALLOC_CONF="narenas:3",
        OPENBLAS_NUM_THREADS="2",
    )
    assert ended.stdout.endswith(",narenas:3 2\n")
    assert not ended.stderr
