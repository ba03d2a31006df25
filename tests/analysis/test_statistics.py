"""Intervals and distinct games."""

import numpy as np
import pytest

from connectgen.analysis.distinct import DistinctCount
from connectgen.analysis.statistics import interval


def test_intervals_are_scipys():
    from scipy.stats import binomtest

    for successes, trials in ((0, 10), (3, 10), (10, 10), (4213, 10_000)):
        expected = binomtest(successes, trials).proportion_ci(method="wilson")
        assert interval(successes, trials) == pytest.approx(tuple(expected), abs=1e-6)


def test_distinct_is_exact_to_two_million_and_close_beyond():
    values, count = np.random.default_rng(0).integers(-(2**63), 2**63, 5_000_000), DistinctCount()
    for _ in range(2):
        count.add(values[:2_000_000])
    assert (count.count, count.exact) == (2_000_000, True)
    count.add(values)
    assert count.count == pytest.approx(5_000_000, rel=0.01) and not count.exact
