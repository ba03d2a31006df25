"""How `master`'s move, value and scores are made to agree."""

from types import SimpleNamespace

import numpy as np
import pytest

from connectgen.players.agreement import reconcile
from connectgen.players.interface import Verdicts
from connectgen.players.spec import parse_player


def reconciled(value, scores, player="master"):
    """The move, value and scores that result, where the search chose move 0."""
    by_cell = np.zeros((1, len(scores)))
    found = Verdicts(
        np.array([0]), np.array([value]), np.array([0]), np.array([scores]), by_cell, by_cell
    )
    judge = SimpleNamespace(scores_apart=True, scores_are_values=True, spec=parse_player(player))
    reconcile(judge, found)
    return found.move[0], found.value[0], found.scores[0].tolist()


@pytest.mark.parametrize(
    ("value", "scores", "wanted"),
    [
        pytest.param(0.1, [0.2, 0.3, 0.0], (0, 0.1, [0.2, 0.2, 0.0]), id="a small lead is noise"),
        pytest.param(0.1, [0.2, 0.8, 0.3], (1, 0.8, [0.2, 0.8, 0.3]), id="a clear lead overrules"),
        pytest.param(0.9, [0.9, 1.0], (1, 1.0, [0.9, 1.0]), id="a proven win overrules"),
        pytest.param(-0.9, [-1.0, -0.9], (1, -0.9, [-1.0, -0.9]), id="a proven loss is avoided"),
        pytest.param(1.0, [0.1, 0.8], (0, 1.0, [1.0, 0.8]), id="the search's own win stands"),
        pytest.param(-1.0, [-0.5, 0.0], (0, -1.0, [-1.0, -1.0]), id="its own loss holds for all"),
        pytest.param(-0.9, [0.5, 0.0], (0, 0.5, [0.5, 0.0]), id="a far value is replaced"),
    ],
)
def test_they_agree(value, scores, wanted):
    assert reconciled(value, scores) == wanted


def test_a_player_that_is_told_to_stray_may():
    assert reconciled(0.1, [0.2, 0.8], "master:temperature=1") == (0, 0.1, [0.2, 0.8])
