import os
import subprocess
import sys

import numba
import numpy as np
import psutil
import pytest

from threadtopics.execution import compiling
from threadtopics.threads.trees import cut_loops


def test_the_listed_kernels_are_all_that_a_fit_and_evaluate_compile(tmp_path):
    def cached_after(*module_and_arguments):
        env = os.environ | {"NUMBA_CACHE_DIR": str(tmp_path / "cache")}
        subprocess.run([sys.executable, "-m", *module_and_arguments], env=env, check=True)
        return {path.name for path in (tmp_path / "cache").rglob("*.nbc")}

    ahead = cached_after(compiling.__name__)
    assert ahead
    cached_after("threadtopics", "demo", "-o", tmp_path / "run")
    at_last = cached_after("threadtopics", "evaluate", tmp_path / "run")
    assert at_last == ahead, "run python scripts/list_kernels.py"


@pytest.mark.parametrize(("jobs", "expected"), [(1, 0), (2, 1)])
def test_one_process_helps_from_the_first_compilation_to_the_end(jobs, expected):
    def started():
        return len(set(psutil.Process().children()) - before)

    before = set(psutil.Process().children())
    cut_loops(np.array([-1]))
    with compiling.compiling_ahead(jobs), compiling.compiling_ahead(jobs):
        assert started() == 0
        numba.njit(lambda: 1)()
        numba.njit(lambda: 2)()
        assert started() == expected
    assert started() == 0
