import importlib
import os
import subprocess
import sys

import numpy as np
import psutil
import pytest

from threadtopics.compiled import kernel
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
    # Numba's runtime is not loaded with cached kernels.
    assert not any(b"NRT_" in path.read_bytes() for path in tmp_path.rglob("*.nbc"))


@pytest.fixture
def started():
    before = set(psutil.Process().children())
    return lambda: len(set(psutil.Process().children()) - before)


@pytest.mark.parametrize(("jobs", "expected"), [(1, 0), (2, 1)])
def test_one_process_helps_from_the_first_compilation_to_the_end(
    jobs, expected, started, tmp_path, monkeypatch
):
    cut_loops(np.array([-1]))
    (tmp_path / "fresh.py").write_text("def first(values):\n    return values[0]")
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.delitem(sys.modules, "fresh", raising=False)
    first = kernel(importlib.import_module("fresh").first)
    with compiling.compiling_ahead(jobs), compiling.compiling_ahead(jobs):
        assert started() == 0
        first(np.zeros(1))
        first(np.zeros(1, int))
        assert started() == expected
    assert started() == 0


def test_without_a_cache_the_process_starts_at_once(started, tmp_path, monkeypatch):
    monkeypatch.setenv("NUMBA_CACHE_DIR", str(tmp_path))
    with compiling.compiling_ahead(2):
        assert started() == 1
