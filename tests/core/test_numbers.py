"""Counts as people type them."""

import pytest

from connectgen.core.errors import UsageError
from connectgen.core.numbers import whole_number


@pytest.mark.parametrize("text", ["1000000", "1_000_000", "1,000,000", "1e6", "1M", "1000k", " 1m"])
def test_counts(text):
    assert whole_number("games", text) == 1_000_000


@pytest.mark.parametrize("text", ["", "1.5", "1,5", "-1", "nan", "1e99", "ten", "1MM"])
def test_bad_counts(text):
    with pytest.raises(UsageError, match="games"):
        whole_number("games", text)


def test_a_whole_float_is_a_count():
    assert whole_number("games", 1e3) == 1000


@pytest.mark.parametrize("number", [1.5, float("nan"), float("inf"), 1e300, -1.0])
def test_other_floats_are_refused(number):
    with pytest.raises(UsageError, match="games"):
        whole_number("games", number)
