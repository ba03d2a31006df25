"""`Board`, against OpenSpiel and `Env`."""

import copy
import pickle
import random
from itertools import islice

import numpy as np
import pyspiel
import pytest
from helpers import slow, thorough

import connectgen
from connectgen import Board, UsageError
from connectgen.api import players
from connectgen.games.registry import PRESETS

SMALL_BREAKTHROUGH = {"board": 6}


def random_game(board, seed=1):
    """Play at random, and yield before each move."""
    chance = random.Random(seed)
    while not board.done:
        yield
        board.play(chance.choice(board.legal))


def test_connect4_agrees_with_openspiel_at_every_move():
    chance = random.Random(1)
    for _ in range(30):
        board = Board("connect4")
        state = pyspiel.load_game("connect_four").new_initial_state()
        while not state.is_terminal():
            assert board.legal == [str(column + 1) for column in state.legal_actions()]
            assert board.side == state.current_player()
            column = chance.choice(state.legal_actions())
            state.apply_action(column)
            board.play(str(column + 1))
        assert (board.done, board.legal, board.result) == (True, [], state.returns()[0])


@pytest.mark.slow
def test_whole_moves_of_breakthrough_agree_with_openspiel():
    chance = random.Random(1)
    for _ in range(10):
        board = Board("breakthrough", **SMALL_BREAKTHROUGH)
        state = pyspiel.load_game("breakthrough(rows=6,columns=6)").new_initial_state()
        while not state.is_terminal():
            action = chance.choice(state.legal_actions())
            start, rank, end, to_rank = state.action_to_string(action)[:4]
            board.play(f"{start}{7 - int(rank)}{end}{7 - int(to_rank)}")  # its X starts at the top
            state.apply_action(action)
        assert board.result == state.returns()[0]


@pytest.mark.slow
@pytest.mark.thorough
def test_each_side_places_two_stones_in_connect6_after_the_first():
    board = Board("connect6")
    sides = [board.side for _ in islice(random_game(board), 7)]
    assert sides == [0, 1, 1, 0, 0, 1, 1]


QUICK = ("tictactoe", "connect4", "boxes")
OTHER_PRESETS = [thorough(name) for name in PRESETS if name not in QUICK]


@pytest.mark.parametrize("game", [*QUICK, *OTHER_PRESETS])
def test_it_shows_what_env_shows_for_its_line(game):
    board = Board(game)
    env = connectgen.Env(game)
    names = np.array(connectgen.move_names(game))
    for _ in random_game(board):
        env.load(board.line)
        assert sorted(board.legal) == sorted(names[env.legal[0]])
        assert (board.side, board.ply) == (env.side[0], env.ply[0])
        np.testing.assert_equal(board.planes, env.planes[0])


@pytest.mark.parametrize(
    "game", [*QUICK, slow("breakthrough"), slow("othello"), thorough("connect6"), thorough("pente")]
)
def test_undo_retraces_a_whole_game(game):
    board = Board(game)
    earlier = [board.copy() for _ in random_game(board)]
    for position in reversed(earlier):
        board.undo()
        assert board == position
        assert board.legal == position.legal


@pytest.mark.parametrize(
    ("move", "cause"),
    [
        ("1", "column 1 is full"),
        ("8", "a column from 1 to 7"),
        ("", "not a move"),
        ("2 3", "not a move"),
        (4, 'a number is a cell: the name is "4"'),
        (-1, "off the 7x6 board"),
        (2**70, "off the 7x6 board"),
        (42, "has no pass"),
        (None, "not NoneType"),
        (True, "not bool"),
        (38.0, "not float"),
        (["4"], "not list"),
    ],
)
def test_a_bad_move_is_refused_and_changes_nothing(move, cause):
    board = Board("connect4", "111111")
    with pytest.raises(UsageError, match=cause):
        board.play(move)
    assert board == Board("connect4", "111111")


@pytest.mark.parametrize("move", ["4", " 4 ", np.str_("4"), 38, np.int16(38)])
def test_a_move_is_a_name_or_a_cell(move):
    board = Board("connect4")
    board.play(move)
    assert board.line == "4"


@pytest.mark.parametrize("move", ["9", 8, "resign", "nonsense"])
def test_a_finished_game_takes_no_move(move):
    with pytest.raises(UsageError, match="already over"):
        Board("tictactoe", "14253").play(move)


def test_a_finished_game_has_no_move_to_choose():
    with pytest.raises(UsageError, match="already over"):
        Board("tictactoe", "14253").choose(1)


def test_a_new_game_has_no_move_to_take_back():
    with pytest.raises(UsageError, match="no move to take back"):
        Board("tictactoe").undo()


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [(["tictactoe", "55"], "occupied"), (["tictactoe", 5], "line takes text"), ([3], "takes text")],
)
def test_a_bad_beginning_is_refused(arguments, cause):
    with pytest.raises(UsageError, match=cause):
        Board(*arguments)


def test_a_resignation_loses_and_can_be_taken_back():
    board = Board("tictactoe", "5")
    board.play("resign")
    assert pickle.loads(pickle.dumps(board)).result == 1
    board.undo()
    assert board == Board("tictactoe", "5")


@pytest.mark.slow
def test_a_whole_move_with_an_illegal_target_leaves_no_piece_picked():
    board = Board("breakthrough", **SMALL_BREAKTHROUGH)
    with pytest.raises(UsageError):
        board.play("a2a5")
    assert board.ply == 0


@pytest.mark.slow
def test_undo_takes_back_what_one_play_did():
    board = Board("breakthrough", **SMALL_BREAKTHROUGH)
    for move in ("a2-a3", "b5", "b5b4"):
        board.play(move)
    lines = []
    while board.ply:
        lines.append(board.line)
        board.undo()
    assert lines == ["a2a3 b5b4", "a2a3 b5", "a2a3"]


def unpickled(board):
    return pickle.loads(pickle.dumps(board))


@pytest.mark.parametrize("duplicate", [Board.copy, copy.copy, copy.deepcopy, unpickled])
@pytest.mark.parametrize("line", ["5", "X---O---- X"])
def test_a_copy_goes_on_by_itself(duplicate, line):
    board = Board("tictactoe", line)
    board.play(board.choose(5))
    twin = duplicate(board)
    assert twin == board
    twin.undo()
    assert twin == Board("tictactoe", line)
    assert twin.ply == board.ply - 1


@pytest.mark.parametrize(
    "board",
    ["Board('connect4')", "Board('tictactoe', '5 1')", "Board('tictactoe', 'X../.O./... X')"],
)
def test_repr_is_the_call_that_makes_it(board):
    assert repr(eval(board)) == board


def test_repr_holds_the_options():
    board = Board("connect4", "1 9", board="9x5")
    assert eval(repr(board)) == board


def test_a_line_from_a_board_leads_to_the_position():
    board = Board("tictactoe", "X---O---- X")
    board.play("9")
    assert board.line == "X../.O./..X O"


def test_it_prints_as_a_board():
    rows = str(Board("tictactoe", "5 1")).splitlines()
    assert [row.split() for row in rows[:3]] == [["[O]", "2", "3"], ["4", "X", "6"], [*"789"]]
    assert rows[3:] == ["Last move: O 1.", "X to move."]


def test_a_notebook_gets_a_picture():
    assert Board("tictactoe", "5")._repr_png_().startswith(b"\x89PNG")


def test_a_recorded_game_is_opened_from_a_table_or_a_file():
    games = connectgen.generate("tictactoe", 5, player=1, seed=1)
    connectgen.write(games, "games.parquet")
    boards = [Board.of("games.parquet", index) for index in range(5)]
    assert boards == [Board.of(games, index) for index in range(5)]
    assert [board.result for board in boards] == games["result"].to_pylist()
    assert [board.ply for board in boards] == list(map(len, games["moves"].to_pylist()))


def test_a_seed_fixes_the_choice_whatever_was_asked_before():
    board = Board("tictactoe")
    choices = [board.choose(1, seed=seed) for seed in range(20)]
    assert choices == [Board("tictactoe").choose(1, seed=seed) for seed in range(20)]
    assert len(set(choices)) > 3


def test_a_player_is_built_once_for_a_board_and_its_copies(monkeypatch):
    built = []
    make_player = players.make_player
    monkeypatch.setattr(players, "make_player", lambda *a: built.append(a) or make_player(*a))
    board = Board("tictactoe")
    while not board.done:
        board.play(board.copy().choose(5))
    assert len(built) == 1
