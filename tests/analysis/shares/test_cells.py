import numpy as np
import pytest

from threadtopics import SettingError
from threadtopics.analysis.shares import cells


@pytest.mark.parametrize("at_once", [7, 1000])
def test_sharers_are_the_messages_of_the_same_group_and_unit(at_once, monkeypatch):
    monkeypatch.setattr(cells, "_MESSAGES_AT_ONCE", at_once)
    group, unit = np.random.default_rng(0).integers(-1, 5, (2, 200))
    same = ((group == group[:, None]) & (unit == unit[:, None])).sum(axis=1)
    expected = np.where((group < 0) | (unit < 0), 1, same)
    assert cells.sharers_of(group, unit).tolist() == expected.tolist()


def test_a_key_that_would_overflow_is_refused():
    assert cells.packed(np.array([2**31 - 1]), (np.array([2**32 - 1]), 2**32))[0] == 2**63 - 1
    with pytest.raises(SettingError, match="too many groups"):
        cells.packed(np.array([2**31]), (np.array([0]), 2**32))
