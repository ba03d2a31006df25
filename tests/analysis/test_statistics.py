"""Intervals, distinct games, and the overlap of training and test rows."""

import numpy as np
import pytest

from connectgen.analysis.distinct import EXACT_LIMIT, DistinctCount, Overlap
from connectgen.analysis.statistics import interval


def fingerprints(count):
    return np.random.default_rng(0).integers(-(2**63), 2**63, count)


@pytest.mark.parametrize(("successes", "trials"), [(0, 10), (3, 10), (10, 10), (4213, 10_000)])
def test_intervals_are_scipys(successes, trials):
    from scipy.stats import binomtest

    expected = binomtest(successes, trials).proportion_ci(method="wilson")
    assert interval(successes, trials) == pytest.approx(tuple(expected), abs=1e-6)


def test_the_distinct_count_is_exact_up_to_its_limit():
    count = DistinctCount()
    values = fingerprints(EXACT_LIMIT)
    count.add(values)
    count.add(values)
    assert count.count == EXACT_LIMIT
    assert count.exact


def test_the_distinct_count_is_close_beyond_its_limit():
    count = DistinctCount()
    values = fingerprints(5_000_000)
    count.add(values[:EXACT_LIMIT])
    count.add(values)
    assert count.count == pytest.approx(5_000_000, rel=0.01)
    assert not count.exact


@pytest.mark.parametrize(
    ("training", "testing", "share"),
    [
        ([1, 9], [1, 1, 5, 9], 0.75),
        ([5 + 2**40], [1, 5], 0),  # it passes the sieve, and lies beyond every probe
        ([5], [5], 1),
        ([5], [], None),
    ],
)
def test_the_overlap_is_the_share_of_test_rows_found_in_training(training, testing, share):
    overlap = Overlap()
    overlap.add(np.array(training, np.int64), np.array(testing, np.int64))
    assert overlap.share() == share
