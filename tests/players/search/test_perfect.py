"""Exact values."""

import numpy as np
import pytest
from helpers import CONNECT4, cells_in, play, slow

import connectgen
from connectgen.core.stop import Stop
from connectgen.games.connect.fast import book
from connectgen.games.playing.playthrough import Playthrough
from connectgen.games.playing.positions import Positions
from connectgen.games.registry import make_rules
from connectgen.jit import rng
from connectgen.jobs.analyze import set_up
from connectgen.players.interface import MOVE, SCORES
from connectgen.players.registry import make_player
from connectgen.players.search.perfect import AnyGameSolver
from connectgen.players.spec import parse_player


def solve(rules, lines, detail, solver=None):
    player = make_player(parse_player("perfect"), rules, Stop())
    lanes = np.arange(len(lines))
    player.solver, positions = solver or player.solver, Positions(rules, len(lines))
    for lane, cells in enumerate(lines):
        positions.records[lane] = Playthrough(rules, cells).record
    return player.judge(positions, lanes, rng.streams_for(0, 0, lanes), detail)


@pytest.mark.parametrize(
    "name", ["Test_L3_R1", "Test_L2_R1", "Test_L2_R2", "begin-easy", "begin-medium", "begin-hard"]
)
def test_pons_scores(data, name):
    cases = [line.split() for line in (data / "connect4" / name).read_text().splitlines()[::20]]
    found = solve(CONNECT4, [set_up(CONNECT4, moves, True).moves for moves, _ in cases], MOVE)
    pieces = (found.plies_left + [len(moves) for moves, _ in cases] + 1) // 2
    assert (found.value * (22 - pieces)).tolist() == [int(score) for _, score in cases]


def test_the_empty_board():
    found = solve(CONNECT4, [[]], SCORES)
    assert found.scores[0, 35:42].tolist() == [-1, -1, 0, 1, 0, -1, -1]
    assert found.plies_left[0] == 41
    assert connectgen.generate("connect4", 2, player="perfect", opening=0)["plies"].to_pylist() == [
        41,
        41,
    ]


def test_without_the_book_the_error_names_its_extra(monkeypatch):
    monkeypatch.setattr(book, "is_installed", lambda: False)
    with pytest.raises(connectgen.RunError, match="add the book extra"):
        connectgen.generate("connect4", 1, player="perfect:nodes=1000", opening=0)


@pytest.mark.bounds
@pytest.mark.parametrize(
    ("board", "connect"),
    [("7x6", 4), slow("8x7", 4), slow("5x4", 3), slow("9x6", 5), slow("16x3", 3)],
)
def test_the_bitboard_solver_agrees_with_the_search_for_any_game(board, connect):
    rules = make_rules(board=board, connect=connect, gravity=True)
    games = cells_in(rules, play(rules, 2000, 5, opening=6, stepwise=True))
    lines = [cells[: rules.cells - 17] for cells in games if len(cells) > rules.cells - 17][:40]
    lines = lines or [cells[:-3] for cells in games if len(cells) > 9][:10]
    for detail in (MOVE, SCORES) if rules.columns < 10 else ():
        np.testing.assert_equal(
            solve(rules, lines, detail), solve(rules, lines, detail, AnyGameSolver(rules))
        )
    wins = solve(rules, [cells[:-1] for cells in games[:50]], MOVE)
    assert (wins.plies_left == (wins.value == 1)).all()
    assert wins.value.any()
