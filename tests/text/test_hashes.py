from collections import Counter

import numpy as np
import pytest

from threadtopics.text.hashes import frequent, look_up


@pytest.mark.parametrize("times", [1, 2, 4, 500])
def test_frequent_hashes_are_counted_and_found_again(times):
    random = np.random.default_rng(times)
    # Neighbours share their first bits.
    distinct = random.integers(-(2**63), 2**63 - 2, 50)
    hashes = random.choice([*distinct, *distinct + 1], 300)
    counts = {each: n for each, n in sorted(Counter(hashes).items()) if n >= times}

    known, found_counts = frequent(hashes, times)
    assert list(zip(known, found_counts, strict=True)) == list(counts.items())
    found, places = look_up(hashes, known)
    assert found.tolist() == [i for i, each in enumerate(hashes) if each in counts]
    assert (known[places] == hashes[found]).all()
