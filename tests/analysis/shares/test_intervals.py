import numpy as np
import pytest
from scipy.stats import binomtest

from benchmarks.coverage import Setting, bootstrap_coverage, difference_coverage, share_coverage
from tests.reference.jackknife import changes, weighted_shares
from threadtopics.analysis.shares import cells, intervals
from threadtopics.analysis.shares.intervals import LEAST_THREADS, Tally


def random_messages(seed):
    """Threads that span the three groups and lean to one of four categories."""
    random = np.random.default_rng(seed)
    thread = np.minimum(random.geometric(0.1, 300), 25)
    category = np.where(random.random(300) < 0.6, thread % 4, random.integers(0, 4, 300))
    return random.integers(0, 3, 300), thread, category, random.integers(1, 9, 300)


def tally_of_threads(*groups):
    """Each group is a list of threads, given as (category, messages)."""
    rows = [(group, *thread) for group, threads in enumerate(groups) for thread in threads]
    group, category, size = np.array(rows).T
    thread = np.arange(len(rows))
    return Tally(group.repeat(size), thread.repeat(size), category.repeat(size), (len(groups), 3))


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("at_once", [20, 1000])
def test_the_sums_equal_leaving_out_each_thread(seed, at_once, monkeypatch):
    monkeypatch.setattr(cells, "_MESSAGES_AT_ONCE", at_once)
    monkeypatch.setattr(intervals, "_LARGEST_TABLE", 2 * at_once)
    group, thread, category, sharers = random_messages(seed)
    tally, weight = Tally(group, thread, category, (3, 4), sharers), 1 / sharers
    moved = changes(group, thread, category, weight, (3, 4))
    assert tally.shares.value == pytest.approx(weighted_shares(group, category, weight, (3, 4)))
    assert tally._spread.variance == pytest.approx((moved**2).sum(axis=0))
    for baseline, covariance in enumerate(tally._covariances(range(3))):
        assert covariance == pytest.approx((moved * moved[:, [baseline]]).sum(axis=0))
    assert tally._spread.largest_fall == pytest.approx(-moved.min(axis=0))


def assert_same_differences(first, second):
    for name, values in vars(first.differences(0)).items():
        assert values == pytest.approx(getattr(second.differences(0), name), abs=1e-7)


def test_a_thread_that_counts_once_shares_its_weight_within_each_group():
    group, thread, category, _ = random_messages(0)
    sharers = ((group == group[:, None]) & (thread == thread[:, None])).sum(axis=1)
    given = group, thread, category, (3, 4)
    assert_same_differences(Tally(*given, once=True), Tally(*given, sharers))


@pytest.mark.parametrize("column", range(3))
@pytest.mark.parametrize("first_thread", [0, 2**31 - 30])
def test_messages_marked_minus_one_are_left_out(column, first_thread):
    columns = np.array(random_messages(0))
    kept = Tally(*columns[:3, 50:], (3, 4), columns[3, 50:])
    columns[1] += first_thread
    columns[column, :50] = -1
    assert_same_differences(Tally(*columns[:3], (3, 4), columns[3]), kept)


def test_the_order_of_messages_changes_no_bit():
    columns = random_messages(0)
    order = np.random.default_rng(1).permutation(300)
    first, second = (
        Tally(group, thread, category, (3, 4), sharers).differences(0)
        for group, thread, category, sharers in (columns, [column[order] for column in columns])
    )
    assert np.array_equal(first.low, second.low)
    assert np.array_equal(first.high, second.high)


def test_threads_of_one_message_give_wilsons_interval():
    shares = tally_of_threads([(0, 1)] * 150 + [(1, 1)] * 850).shares
    wilson = binomtest(150, 1000).proportion_ci(method="wilson")
    assert (shares.low[0, 0], shares.high[0, 0]) == pytest.approx(wilson, abs=1e-4)


def test_echoes_within_threads_add_no_precision():
    alone, echoed = (tally_of_threads([(0, n)] * 20 + [(1, n)] * 30).shares for n in (1, 50))
    assert echoed.low == pytest.approx(alone.low)
    assert echoed.high[0, :2] == pytest.approx(alone.high[0, :2])
    assert echoed.high[0, 2] > alone.high[0, 2]


def test_an_absent_or_unanimous_topic_keeps_a_wide_interval():
    shares = tally_of_threads([(0, 100)] * 10).shares
    assert shares.value[0].tolist() == [1, 0, 0]
    assert shares.low[0, 0] < 0.85
    assert shares.high[0, 1] > 0.15


def test_a_group_in_too_few_threads_has_no_interval():
    threads = [(0, 500), (1, 500)] * LEAST_THREADS
    tally = tally_of_threads(threads[:LEAST_THREADS], threads[: LEAST_THREADS - 1])
    assert tally.shares.value[1, 0] == 0.5
    assert np.isnan(tally.shares.low).all(axis=1).tolist() == [False, True]
    assert np.isnan(tally.differences(0).high[1]).all()


@pytest.mark.parametrize("viral", [100, 500, 5000, 100_000])
@pytest.mark.parametrize("usual", [0, 4, 40])
def test_one_viral_thread_is_no_trend(viral, usual):
    quiet = [(0, 5)] * usual + [(1, 5)] * 100 + [(2, 5)] * 100
    tally = tally_of_threads(quiet, [*quiet, (0, viral)])
    assert tally.shares.low[1, 0] <= tally.shares.value[0, 0] + 1e-12
    assert tally.differences(0).low[1, 0] <= 0
    assert tally.differences(1).high[0, 0] >= 0


def test_as_many_messages_in_many_threads_are_a_trend():
    quiet = [(0, 5)] * 4 + [(1, 5)] * 200
    assert tally_of_threads(quiet, quiet + [(0, 5)] * 20).differences(0).low[1, 0] > 0


def test_threads_that_span_two_groups_cancel_out_of_their_difference():
    thread = np.tile(np.arange(100), 2)
    group, category = np.arange(200) // 100, thread % 2
    paired = Tally(group, thread, category, (2, 2)).differences(0)
    apart = Tally(group, thread + 100 * group, category, (2, 2)).differences(0)
    assert paired.high[1, 0] < 0.02 < 0.13 < apart.high[1, 0]


@pytest.mark.parametrize(
    "setting",
    [
        Setting(30, "log-normal 1"),
        Setting(100, "log-normal 1.5"),
        Setting(100, "Pareto 1.5"),
        Setting(500, "Pareto 1.5"),
        Setting(100, "log-normal 1.5", purity=0.8),
        Setting(100, "log-normal 1.5", purity=0.8, weight="thread"),
    ],
    ids=str,
)
def test_intervals_cover_the_truth_92_to_98_times_in_100(setting):
    coverage = share_coverage(setting, 1000, groups=20)
    assert 0.92 <= coverage.mean() <= 0.98
    assert coverage.min() >= 0.92


@pytest.mark.parametrize(
    "setting",
    [
        Setting(30, "log-normal 1", large_topic=5, times=5),
        Setting(30, "log-normal 1", large_topic=6, times=10),
        Setting(30, "log-normal 1.5", large_topic=3, times=10),
        Setting(100, "log-normal 1", large_topic=7, times=10),
        Setting(100, "log-normal 1.5", large_topic=5, times=10),
    ],
    ids=str,
)
@pytest.mark.parametrize("groups", [1, 20])
def test_intervals_cover_a_rare_topic_with_large_threads(setting, groups):
    assert share_coverage(setting, 1000, groups).min() >= 0.92


@pytest.mark.parametrize(("size", "is_narrow"), [(8, True), (80, False)])
def test_other_groups_tell_how_large_an_absent_topics_threads_are(size, is_narrow):
    tally = tally_of_threads([(1, 8)] * 33, [(0, size)] * 14 + [(1, 8)] * 170)
    assert (tally.shares.high[0, 0] < 0.2) == is_narrow


def test_a_topic_of_half_one_group_and_none_of_another_differs_clearly():
    tally = tally_of_threads([(1, 8)] * 33, [(0, 8)] * 14 + [(1, 8)] * 17)
    assert tally.differences(0).low[1, 0] > 0.15


def test_the_allowance_for_large_threads_fades_as_they_are_seen():
    shares = tally_of_threads([(0, 50)] * 300 + [(1, 5)] * 3000).shares
    assert shares.high[0, 0] - 0.5 < 1.2 * (0.5 - shares.low[0, 0])
    assert shares.high[0, 2] < 0.02


def test_differences_cover_the_truth():
    assert 0.92 <= difference_coverage(Setting(100, "log-normal 1"), 500).mean() <= 0.98


def test_a_percentile_bootstrap_would_not():
    assert bootstrap_coverage(Setting(100, "log-normal 1.5"), 100).mean() < 0.85
