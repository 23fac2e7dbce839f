import numpy as np
import pytest

from threadtopics.offsets import offsets_of, sum_runs


@pytest.mark.parametrize("size", [0, 1, 56, 63, 64, 65, 128, 1000])
@pytest.mark.parametrize("kind", [bool, np.int64])
def test_runs_are_summed_whatever_their_length(size, kind):
    random = np.random.default_rng(size)
    values = random.integers(3, size=size).astype(kind)
    runs = np.split(values, np.sort(random.integers(size + 1, size=30)))
    offsets = offsets_of(np.array([run.size for run in runs]))
    assert sum_runs(values, offsets).tolist() == [run.sum() for run in runs]
