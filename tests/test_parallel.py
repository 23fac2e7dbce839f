import threading
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from threadtopics.parallel import beside, ordered_map, stop_if_abandoned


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


def test_a_task_beside_a_block_runs_during_it_and_its_failure_is_raised():
    in_block = threading.Event()

    def task():
        raise OSError(f"beside the block: {in_block.wait(30)}")

    with pytest.raises(OSError, match="beside the block: True"), beside(task):
        in_block.set()


def test_a_block_that_fails_waits_for_its_task():
    ended = []
    with pytest.raises(KeyError), beside(lambda: ended.append(time.sleep(0.05))):
        raise KeyError
    assert ended
