"""`check`, and the errors for a game's author, on copies of the manual's game with one mistake."""

import re

import pytest
from helpers import cli, outside_game, refusal, thorough

import connectgen

pytestmark = pytest.mark.slow
PLAY = "    @inlined\n    def play("


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ("GRID[::-1].diagonal()", "GRID[0]", r"symmetry MIRROR is false.*: (\d,\d ?){5}$"),
        ("pos.ply == 9", "pos.ply == 99", r"not over after max_plies, 9.*: (\d,\d ?){9}$"),
        (
            "move < 9 and pos.board[move] == 0",
            "move < 9 and pos.moves[move + 1] < 99",
            "is_legal reads or writes out of bounds",
        ),
        (
            PLAY,
            f"    @inlined\n    def legal_moves(self, pos, out):\n        return 0\n\n{PLAY}",
            "legal_moves",
        ),
    ],
)
def test_a_fault_is_named_with_the_shortest_game_that_shows_it(old, new, cause):
    assert re.search(cause, refusal("check misere", 1, env=outside_game("rules.py", old, new)))


def test_the_manuals_game_passes():
    assert "no fault" in cli("check misere", afresh=True).out


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        (
            "pos.ply == 9",
            "pos.parnet == 9",
            r"Misere.play .*rules.py, line 29\): there is no field 'parnet'",
        ),
        ("pos.board[move] = ", "pos.bord[move] = ", r"line 27\).*'bord': did you mean 'board'"),
        (PLAY, "    def play(", r"Misere.play .*rules.py.*@inlined"),
        ("in LINES:", "in [line for line in LINES]:", r"Misere.play .*rules.py.*lists"),
        ("in LINES:", "in np.zeros((8, 3), np.int64):", r"Misere.play .*rules.py.*on_stack"),
    ],
)
def test_a_slip_in_jitted_code_gets_a_line_with_its_file_and_method(old, new, cause):
    said = refusal("generate misere -n 1 --no-output", 1, env=outside_game("rules.py", old, new))
    assert re.search(cause, said) and len(said) < 600


LISTS_PAIRS = """    @inlined
    def legal_moves(self, pos, out):
        out[0] = 9 * 4 + 5
        return 1

"""


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ("    log_move,", "    log_step as log_move,", "declare alternates = False.*: 0,0$"),
        thorough(PLAY, LISTS_PAIRS + PLAY, "out of range. A move is one cell"),
        thorough("move < 9 and pos", "pos", "have is_legal refuse that move"),
    ],
)
def test_a_move_that_the_game_does_not_declare_is_found(old, new, cause):
    assert re.search(cause, refusal("check misere", 1, env=outside_game("rules.py", old, new)))


def test_an_own_field_named_side_is_refused_by_name():
    env = outside_game("rules.py", "plies=9)", "plies=9, side=np.int8)")
    assert "a field named side" in refusal("check misere", None, env=env)


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ("scratch, planes)", "planes)", "mark_planes must take (self, pos, scratch, planes)"),
        ("def play(self, pos, move)", "def play(pos, move)", "play must take (self, pos, move)"),
        ("def mark_planes", "def mark_plains", "the engine must define mark_planes"),
        ("pos.removed[move] = True", "pos.board[move] = 2", "may hold only 1, 0 and -1"),
    ],
)
def test_a_slip_with_the_state_or_the_arguments_is_named(old, new, cause):
    env = outside_game("engine.py", old, new, game="isolation")
    assert cause in refusal("check isolation", 1, env=env)


def test_state_that_is_on_no_plane_is_warned_of():
    env = outside_game(
        "engine.py", "0, cell, pos.removed[cell]", "0, cell, False", game="isolation"
    )
    assert "none of its state_planes" in cli("check isolation", env=env).err


def test_state_that_is_on_planes_passes_in_silence_and_is_drawn():
    assert "state_planes" not in cli("check isolation", afresh=True).err
    drawn = str(connectgen.Board("isolation", "2,3 0,0 2,1 4,4")).splitlines()
    assert [line.split()[1:] for line in (drawn[1], drawn[5])] == [[*"#...."], [*"....#"]]
