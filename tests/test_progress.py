from types import SimpleNamespace

import pytest

from threadtopics import progress as module


@pytest.fixture
def last_line(monkeypatch):
    """Takes 100 units of work as steps of (seconds, amount), and gives the last line logged."""
    clock, lines = SimpleNamespace(now=0.0), []
    monkeypatch.setattr(module, "time", SimpleNamespace(monotonic=lambda: clock.now))
    monkeypatch.setattr(module.logger, "info", lambda form, *parts: lines.append(form % parts))
    monkeypatch.setattr("sys.stderr.isatty", lambda: False)

    def work(steps):
        with module.progress("Fitting", 100) as advance:
            for seconds, amount in steps:
                clock.now += seconds
                advance(amount)
        return lines[-1]

    return work


def test_one_step_gives_no_time_left(last_line):
    assert last_line([(60, 1)]) == "Fitting: 1%"


def test_a_slow_start_does_not_count_toward_the_time_left(last_line):
    assert last_line([(60, 1), *[(1, 1)] * 21]) == "Fitting: 22%, 1:18 left"


def test_steps_skipped_on_resuming_do_not_count_either(last_line):
    assert last_line([*[(0.1, 10)] * 5, *[(2, 1)] * 10]) == "Fitting: 60%, 1:20 left"
