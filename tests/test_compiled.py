import subprocess
import sys

import numba
import numpy as np
import polars as pl
import pytest

from threadtopics.compiled import dispatchers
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

    kernel = numba.njit(**dispatchers._OPTIONS)(_index_in_every_way)
    assert results(kernel) == results(_index_in_every_way)
