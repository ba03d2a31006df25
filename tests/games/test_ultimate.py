"""Ultimate tic-tac-toe against OpenSpiel, and its tie-break against the plain referee."""

import numpy as np
import pytest
from helpers import cells_in, play, versus
from openspiel_replay import assert_ultimate_agrees
from referee import point_of, referee_for

import connectgen
from connectgen.core.batch import FULL
from connectgen.games.interface import WINNING
from connectgen.games.registry import make_rules

BY_BOARDS = make_rules("ultimate", tie_break="boards")


def test_games_agree_with_openspiel():
    assert_ultimate_agrees(games=100)


@pytest.mark.parametrize(
    "games", [60, pytest.param(2000, marks=[pytest.mark.slow, pytest.mark.thorough])]
)
def test_the_tie_break_agrees_with_the_referee(games):
    batch = play(BY_BOARDS, games, "shuffle", stepwise=True)
    results = []
    for cells in cells_in(BY_BOARDS, batch):
        referee = referee_for(BY_BOARDS)
        for cell in cells:
            referee.play(point_of(BY_BOARDS.hash_of(cell)))
        results.append(referee.result)
    assert batch.result.tolist() == results
    assert batch.result[batch.end == FULL].any()


@pytest.mark.slow
def test_the_scorer_foresees_who_wins_the_tie_break():
    batch = play(BY_BOARDS, 300, 1, stepwise=True)
    batch = batch.where(batch.end == FULL)
    games = cells_in(BY_BOARDS, batch)
    lines = [BY_BOARDS.write_line(cells[:-1]) for cells in games]
    found = connectgen.analyze(lines, game="ultimate", tie_break="boards", player=5)
    scores = found["scores"][np.arange(len(games)), [cells[-1] for cells in games]]
    for_mover = batch.result * np.where(batch.plies % 2, 1, -1)
    assert ((scores == WINNING).astype(int) - (scores == 0)).tolist() == for_mover.tolist()


@pytest.mark.slow
def test_each_skill_beats_the_one_below_under_the_tie_break():
    pairs = [versus(BY_BOARDS, skill + 1, skill, 1000, opening=2) for skill in range(1, 5)]
    assert min(pair.score for pair in pairs) > 0.53


def test_the_shipped_master_does_not_play_the_tie_break():
    assert BY_BOARDS.expertise() is None


def test_the_default_is_stored_as_before():
    stored = make_rules("ultimate", tie_break="draw").to_json()
    assert stored == {"game": "ultimate", "columns": 9, "rows": 9}
