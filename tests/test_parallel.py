import threading
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from threadtopics.parallel import ordered_map, stop_if_abandoned


def test_a_failure_ends_the_other_tasks_and_leaves_the_pool_usable():
    started, stopped = threading.Event(), []

    def fail_or_linger(item):
        if item == 0:
            started.wait(30)
            raise ValueError
        started.set()
        try:
            for _ in range(3_000):
                time.sleep(0.01)
                stop_if_abandoned()
        except KeyboardInterrupt:
            stopped.append(item)

    def double(item):
        stop_if_abandoned()
        return 2 * item

    with ThreadPoolExecutor(2) as pool:
        with pytest.raises(ValueError):
            list(ordered_map(fail_or_linger, range(2), 2, pool=pool))
        assert stopped == [1]
        assert list(ordered_map(double, range(9), 2, pool=pool)) == list(range(0, 18, 2))
