"""The skills in games that have no scorer of their own."""

import numpy as np
import pytest
from helpers import cells_in, judging, moves_in, play, versus

from connectgen.games.playing.playthrough import Playthrough
from connectgen.games.registry import make_rules

pytestmark = pytest.mark.slow

MISERE = make_rules("misere")
BOXES = make_rules("boxes")
every_game = pytest.mark.parametrize("rules", [MISERE, BOXES], ids=str)


def after(game, move):
    child = Playthrough.copy_of(game.positions, 0)
    child.play(move)
    return child


def wins_by_end_of_turn(game, side):
    """Return whether a side is sure to win by the end of this turn, or else of its next."""
    if game.end:
        return game.result == 1 - 2 * side
    children = [after(game, move) for move in np.flatnonzero(game.legal)]
    if game.side != side:
        return all(wins_by_end_of_turn(child, side) for child in children)
    return any(
        wins_by_end_of_turn(each, side) for each in children if each.end or each.side == side
    )


def late_positions(rules):
    games = cells_in(rules, play(rules, 200, 1))
    return [Playthrough(rules, cells[: -1 - number % 5]) for number, cells in enumerate(games)]


def test_skill_5_wins_within_its_turn_whenever_it_can():
    winnable = [game for game in late_positions(BOXES) if wins_by_end_of_turn(game, game.side)]
    with judging(5, BOXES) as opinion:
        children = [(game.side, after(game, opinion(game).move)) for game in winnable]
    assert len(children) > 10
    assert all(wins_by_end_of_turn(child, side) and child.side == side for side, child in children)


@every_game
def test_skill_5_neither_loses_nor_gives_a_win_away_unless_it_must(rules):
    choices = 0
    with judging(5, rules) as opinion:
        for game in late_positions(rules):
            moves = np.flatnonzero(game.legal).tolist()
            safe = [m for m in moves if not wins_by_end_of_turn(after(game, m), 1 - game.side)]
            if 0 < len(safe) < len(moves):
                choices += 1
                assert opinion(game).move in safe, game.moves
    assert choices > 10


def test_a_position_gets_the_same_scores_by_any_order_of_moves_and_any_seed():
    with judging(5, BOXES) as opinion:
        first = opinion(Playthrough(BOXES, [1, 3, 21, 23]), seed=1, scores=True)
        second = opinion(Playthrough(BOXES, [21, 23, 1, 3]), seed=2, scores=True)
    assert len(set(first.scores.values())) > 1
    assert first.scores == second.scores


@every_game
def test_both_loops_play_the_same_games(rules):
    whole, stepwise = (play(rules, 200, "shuffle", stepwise=way) for way in (False, True))
    assert moves_in(whole) == moves_in(stepwise)


@pytest.mark.parametrize(
    ("rules", "stronger", "weaker"), [(MISERE, 2, 1), (MISERE, 5, 2), (BOXES, 2, 1)], ids=str
)
def test_a_higher_skill_beats_a_lower_one(rules, stronger, weaker):
    assert versus(rules, stronger, weaker, 1000, opening=2).score > 0.55


def test_the_default_player_stays_skill_1():
    assert moves_in(play(MISERE, 50)) == moves_in(play(MISERE, 50, 1))
