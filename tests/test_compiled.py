import errno
import importlib.util
import subprocess
import sys
from typing import NamedTuple

import numba
import numpy as np
import polars as pl
import pytest
from numba.core.caching import IndexDataCacheFile

from threadtopics.compiled import dispatchers, inline_kernel, kernel, unrolled_kernel, vector_kernel
from threadtopics.threads.keys import stable_hash

_HASH = """
import sys
import polars as pl
from threadtopics.threads.keys import stable_hash

print("numba" in sys.modules)
print(stable_hash(pl.Series(["rye"]))[0], "numba.np.arraymath" in sys.modules)
"""


def test_numba_is_loaded_late_and_a_cached_kernel_runs_without_its_compiler():
    expected = stable_hash(pl.Series(["rye"]))[0]
    printed = subprocess.check_output([sys.executable, "-c", _HASH], text=True)
    assert printed.split() == ["False", str(expected), "False"]


def _index_in_every_way(cube, places, flags, seen):
    for step in range(places.size):
        place = places[step]
        plane, row = cube[place], cube[1, place]
        seen[step, 0] = cube[place, -1, np.uint8(2)] + plane[place][-2] + row[place]
        seen[step, 1] = plane.size * 100 + plane.shape[1] * 10 + row.size
        seen[step, 2] = plane[1:, place][0] + row[1:][place]
        seen[step, -1] = flags[place]
        flags[place] = step
        row[place] = 2.75 * step
        plane[0] = step
        for counted in range(place, 9, 2):
            for down in range(counted, np.uint8(step), -3):
                seen[step, 0] += counted * down


@pytest.mark.parametrize("order", ["C", "F"])
def test_a_kernel_indexes_and_counts_as_python_does(order):
    def results(function):
        cube = np.arange(60, dtype=np.int32).reshape(3, 4, 5).copy(order)
        arrays = cube, np.array([0, -1, 2, -3], np.int16), np.ones(3, bool), np.zeros((4, 4))
        function(*arrays)
        return [array.tolist() for array in arrays]

    compiled = numba.njit(**dispatchers._OPTIONS)(_index_in_every_way)
    assert results(compiled) == results(_index_in_every_way)


class _Pair(NamedTuple):
    values: np.ndarray
    bounds: tuple


@inline_kernel
def _clipped(value, bounds):
    return min(max(value, bounds[0]), bounds[1], 6)


def _use_variables_in_every_way(pair, is_doubled, n_rounds, seen):
    """Returns its last value, which is unset until the first round."""
    older, newer = 0, 1
    for step in range(-1, n_rounds):
        last = _clipped(pair.values[step], pair.bounds)
        older, newer = newer, older + newer
        while older > 2:
            older -= 2
        seen[step] = (last * 2 if is_doubled else last**2) + older // 2 + newer % 3
    return last


@pytest.mark.parametrize("decorate", [kernel, unrolled_kernel, vector_kernel])
@pytest.mark.parametrize("is_doubled", [False, True])
def test_a_kernel_takes_uses_and_returns_values_as_python_does(
    decorate, is_doubled, tmp_path, monkeypatch
):
    def results(function):
        values = np.array([-3.0, 0.5, 9, 4, 5.5, 2])[::-1]
        pair, seen = _Pair(values, (np.float32(-1), np.uint8(7))), np.zeros(6)
        return function(pair, is_doubled, np.int16(5), seen), seen.tolist()

    monkeypatch.setattr(numba.config, "CACHE_DIR", str(tmp_path))
    assert results(decorate(_use_variables_in_every_way)) == results(_use_variables_in_every_way)


_KERNEL = """
from threadtopics.compiled import kernel

@kernel
def first(values):
    return values[0] + {}
"""


@pytest.fixture
def first(tmp_path, monkeypatch):
    """Gives a kernel as a new process would have it. It adds a number to an array's first item."""
    path = tmp_path / "mine.py"

    def loaded(added=None):
        if added is not None:
            path.write_text(_KERNEL.format(added))
        spec = importlib.util.spec_from_file_location("mine", path)
        monkeypatch.setitem(sys.modules, "mine", module := importlib.util.module_from_spec(spec))
        spec.loader.exec_module(module)
        return module.first

    return loaded


def test_a_process_that_is_killed_while_it_saves_revives_no_old_kernel(first, monkeypatch):
    assert first(1)(np.zeros(1)) == 1
    with monkeypatch.context() as patch, pytest.raises(SystemExit):
        patch.setattr(IndexDataCacheFile, "_save_data", lambda *_: sys.exit())
        first(1000)(np.zeros(1))
    assert first()(np.zeros(1)) == 1000


def test_two_processes_that_save_at_once_keep_their_kernels_apart(first, monkeypatch):
    real_save = IndexDataCacheFile._save_index

    def let_another_in(*arguments):
        monkeypatch.setattr(IndexDataCacheFile, "_save_index", real_save)
        real_save(*arguments)
        # The other process looked before this index was there, and it saves its own last.
        with monkeypatch.context() as patch:
            patch.setattr(IndexDataCacheFile, "_load_index", lambda _: {})
            first()(np.zeros(1, np.int64))

    monkeypatch.setattr(IndexDataCacheFile, "_save_index", let_another_in)
    first(1)(np.zeros(1))
    assert first()(np.array([5])) == 6


def test_a_kernel_runs_though_its_cache_is_full(first, monkeypatch):
    def refuse(*_):
        raise OSError(errno.EDQUOT, "Disk quota exceeded")

    monkeypatch.setattr(IndexDataCacheFile, "_open_for_write", refuse)
    assert first(1)(np.zeros(1)) == 1


def test_bounds_are_checked_on_request(first, monkeypatch):
    monkeypatch.setattr(numba.config, "BOUNDSCHECK", 1)
    with pytest.raises(IndexError):
        first(1)(np.zeros(2)[:0])
