"""Lines of moves and boards, wherever they are taken."""

import subprocess
import sys

import numpy as np
import pytest
from helpers import EVERY_VARIANT, ROOT, VARIANTS, cells_in, cli_json, play, refusal, slow
from referee import referee_for

import connectgen
from connectgen.datasets.reading.stated import Stated
from connectgen.games.playing.lines import Lines
from connectgen.games.playing.positions import Positions
from connectgen.games.registry import make_rules


def options_of(rules):
    return {"game": rules.game, **Stated.of(rules).options}


def as_board(stones, side):
    return "".join("-XO"[stone] for stone in np.ravel(stones)) + " " + "XO"[side]


@pytest.mark.parametrize("rules", EVERY_VARIANT)
def test_every_spelling_of_a_game_gives_its_moves(rules):
    games = cells_in(rules, play(rules, 60, 1))
    names = [[rules.move_name(cell) for cell in game] for game in games]
    spellings = [
        [" ".join(game) for game in names],
        ['"' + "\t".join(game).upper() + '";\xa0 # a comment 1 2\r' for game in names],
        [" ".join(n for n in game if n != "pass" or not rules.forced_pass) for game in names],
    ]
    if not rules.names_are_pairs:
        spellings += [["".join(game) for game in names], [", ".join(game) for game in names]]
    for texts in spellings:
        lines = Lines.of(rules, texts)
        assert lines.valid.all() and cells_in(rules, lines.games) == games


@pytest.mark.bounds
@pytest.mark.parametrize(
    ("game", "line", "meant"),
    [
        ({"game": "gomoku"}, "h8i9A15 o1", "7,7 8,8 0,14 14,0"),
        ({"game": "gomoku"}, "1, 11 ; 11 ,1", "1,11 11,1"),
        ({"game": "gomoku"}, "1,2,3,4", "'1,2,3,4' is not a move"),
        ({"game": "gomoku"}, "1,112,3", "is not a move"),
        ({"game": "gomoku"}, "h16", "is not a move"),
        ({"game": "connect4", "board": "12x6"}, "1 11 12", "1 11 12"),
        ({"game": "connect4", "board": "12x6"}, "112", "is not a move"),
        ({"game": "connect4"}, "4453 -2", "run-together"),
        ({"game": "connect4"}, "4444444", "move 7, 4, is illegal: column 4 is full"),
        ({"game": "connect4"}, "12121212", "move 8, 2, is illegal: the game is already over"),
        ({"game": "othello"}, "f5 pass", "move 2, pass, is illegal: a side that has a move"),
        ({"game": "othello"}, "f5d6é", "is not a move"),
        ({"game": "othello"}, "-" * 64 + " X", "only moves"),
    ],
)
def test_a_line_is_read_or_refused_with_its_cause(game, line, meant):
    rules = make_rules(**game)
    lines = Lines.of(rules, ["", line, ""])
    if lines.valid[1]:
        assert " ".join(map(rules.move_name, cells_in(rules, lines.games)[1])) == meant
    else:
        assert meant in str(lines.fault(1)) and lines.is_blank.tolist() == [True, False, True]


WITH_BOARDS = [
    pytest.param(rules, marks=pytest.mark.bounds)
    if name in ("connect4", "othello")
    else slow(rules)
    for name, rules in VARIANTS.items()
    if rules.takes_boards
]


@pytest.mark.parametrize("rules", WITH_BOARDS, ids=str)
def test_a_board_is_the_position_that_its_moves_reach(rules):
    games = cells_in(rules, play(rules, 200, 1))
    cut = [cells[: 3 + number % len(cells)] for number, cells in enumerate(games)]
    whole = [cells for cells in cut if rules.picked(cells) is None]  # a board shows no picked piece
    lines = [" ".join(map(rules.move_name, cells)) for cells in whole]
    by_moves, by_board = (connectgen.Env(games=len(lines), **options_of(rules)) for _ in range(2))
    by_moves.load(lines)
    signs = (1 - 2 * by_moves.side)[:, None, None]
    boards = list(map(as_board, by_moves.board * signs, by_moves.side))
    by_board.load(boards)
    first, second = (connectgen.analyze(each, **options_of(rules)) for each in (lines, boards))
    for name in ("done", "legal", "value", "scores"):
        np.testing.assert_equal(first[name], second[name])
    while not by_moves.done.all():
        for name in ("board", "legal", "side", "done", "result"):
            np.testing.assert_equal(getattr(by_moves, name), getattr(by_board, name))
        by_moves.step(cells := by_moves.choose(1))
        by_board.step(cells)
    assert by_board.done.all() and (by_moves.result == by_board.result).all()


@pytest.mark.slow
@pytest.mark.parametrize("name", ["tictactoe", "connect4", "othello-small", "hex-oblong"])
def test_boards_that_no_game_reaches_are_solved_as_a_referee_solves_them(name):
    def solve(referee):
        """The value for the mover, and the plies to the end."""
        if referee.end:
            return referee.result * referee.mover, 0
        options = []
        for point in [*referee.points, None]:
            if referee.allows(point):
                child = referee_at(referee.stones, len(referee.moves) & 1)
                child.play(point)
                value, plies = solve(child)
                options.append((-value, plies + 1))
        return max(options, key=lambda each: (each[0], -each[0] * each[1]))

    def referee_at(stones, side):
        referee = referee_for(rules)
        referee.stones, referee.moves = dict(stones), [(0, 0)] * (2 + side)
        return referee

    rules, chance, tried = VARIANTS[name], np.random.default_rng(1), 0
    while tried < 25:
        stones, side = chance.choice([1, -1], (rules.rows, rules.columns)), chance.integers(2)
        if rules.line_length == 4:  # stripes, which hold no line
            stones = np.fromfunction(
                lambda b, a: 1 - 2 * ((b // 2 + a) % 2), stones.shape, dtype=int
            )
            stones *= chance.choice([1, -1], stones.shape, p=[0.9, 0.1])
            stones[0, chance.choice(7, 5, replace=False)] = 0
        else:
            stones.flat[chance.choice(rules.cells, 5, replace=False)] = 0
        found = connectgen.analyze(as_board(stones, side), player="perfect", **options_of(rules))
        if not found["done"][0]:
            placed = {(a, b): int(stones[b, a]) for b, a in np.argwhere(stones).tolist()}
            value, plies = solve(referee_at(placed, side))
            assert found["value"][0] == value
            assert found["plies_left"][0, found["move"][0]] == plies * abs(value)
            tried += 1


@pytest.mark.parametrize(
    ("game", "line", "cause"),
    [
        ("nineboard", "-" * 81 + " X", "give the moves"),
        ("go", "-" * 81 + " X", "give the moves"),
        ("othello", "-" * 63 + " X", "64 cells"),
        ("othello", "-" * 64, "the side to move"),
        ("connect4", "X" + "-" * 41 + " O", "gravity"),
        ("connect4", "-" * 42 + " O", "X is to move"),
    ],
)
def test_a_bad_board_is_refused(game, line, cause):
    lines = Lines.of(rules := make_rules(game), [line], Positions(rules))
    assert not lines.valid[0] and cause in str(lines.fault(0))


def test_the_command_takes_a_board_and_an_outside_engine_does_not():
    line = "analyze tictactoe --notation --moves 'xx-/---/--- x; a comment'"
    assert cli_json(f"{line} -p perfect") == {"move": 512, "value": 1, "plies_left": 1}
    assert "cannot start from a board" in refusal(f"{line} -p program:cmd=cat")


def test_load_sets_the_masked_games_or_none():
    env = connectgen.Env("connect4", 3)
    env.load(["4", "44"], np.array([True, False, True]))
    assert env.ply.tolist() == [1, 0, 2]
    env.load(["x", "123", "x"], np.array([False, True, False]))
    with pytest.raises(connectgen.UsageError, match="game 2: '9'"):
        env.load(["1", "1", "9"])
    with pytest.raises(connectgen.UsageError, match="2 lines for 3 games"):
        env.load(["1", "1"])
    assert env.ply.tolist() == [1, 3, 2]
    env.load("1212121")
    assert env.done.all() and (env.result == 1).all()


def test_replay_takes_lines():
    found = connectgen.replay(["1212121", "4444444 ", "4 x 4", ""], game="connect4")
    assert found["plies"].tolist() == [7, 7, 2, 0] and found["legal_plies"].tolist() == [7, 6, 1, 0]
    assert found["done"].tolist() == [True, False, False, False] and found["result"][0] == 1


def test_the_example_that_flips_a_disc_agrees_with_a_referee():
    said = subprocess.check_output([sys.executable, ROOT / "examples/flip_a_disc.py"], text=True)
    rules, answers = VARIANTS["othello"], []
    for board, side, _, *legal in map(str.split, said.splitlines()):
        referee = referee_for(rules)
        referee.moves = [(0, 0)] * (side == "O")
        referee.stones = {
            (c % 8, c // 8): 1 - 2 * (s == "O") for c, s in enumerate(board) if s != "-"
        }
        assert [rules.move_name(cell) for cell in np.flatnonzero(referee.legal())] == legal
        answers.append((board, legal))
    (before, old), (after, new) = answers
    assert sum(map(str.__ne__, before, after)) == 1 and old != new


def test_a_star_is_black():
    boards = ["-" * 27 + f"O{x}------{x}O" + "-" * 27 + f" {x}" for x in "*X"]
    legal = connectgen.analyze(boards, game="othello", player=1)["legal"]
    assert legal[0].sum() == 4 and (legal[0] == legal[1]).all()
