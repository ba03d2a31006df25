"""The codes that games get for their own ways to end."""

import pytest

from connectgen.core import endings
from connectgen.core.batch import BLOCKED, RESIGNED
from connectgen.core.endings import new_ending

NAMES = [f"ending {number}" for number in range(20)]  # so many that some want the same code


@pytest.fixture(autouse=True)
def forget_new_endings(monkeypatch):
    monkeypatch.setattr(endings, "END_NAMES", list(endings.END_NAMES))


def test_each_name_gets_a_code_of_its_own():
    assert len({new_ending(name) for name in NAMES}) == len(NAMES)


def test_a_name_keeps_its_code():
    first = [new_ending(name) for name in NAMES]
    assert [new_ending(name) for name in NAMES] == first


def test_a_games_own_ending_is_not_taken_for_a_players_word():
    assert all(BLOCKED < new_ending(name) < RESIGNED for name in NAMES)
