"""Go's ladder reader, seen through the hints that a network is shown."""

import subprocess

import numpy as np
import pytest
from helpers import play

from connectgen.games.go.spec import HINTS, GoRules
from connectgen.games.playing.cells import cell_table
from connectgen.games.playing.lines import Lines
from connectgen.games.playing.replay import planes_at_plies

pytestmark = pytest.mark.slow

# O's stone on D4 has two liberties, and X's atari at D5 would chase it to the far corner.
LADDER = "C4 D4 D3 pass E3 pass"


def hints_of(rules, games, plies):
    """Return the hints at one ply of each game, by name, as boards."""
    planes = planes_at_plies(rules, games, np.arange(len(games)), np.array(plies), hints=True)
    return dict(zip(HINTS, planes[:, -len(HINTS) :].swapaxes(0, 1), strict=True))


def marked(line, hint, side=19):
    """Return the names of the points that a hint marks after a line."""
    rules = GoRules(side, side)
    games = Lines.of(rules, [line]).games
    (board,) = hints_of(rules, games, games.plies)[hint]
    return {rules.cell_name(cell) for cell in np.flatnonzero(board)}


@pytest.mark.parametrize("side", [9, 19])
def test_a_ladder_is_read_to_the_far_edge(side):
    assert marked(LADDER, "stones in a ladder", side) == {"D4"}
    assert marked(LADDER, "ladder captures", side) == {"D5"}
    assert marked(f"{LADDER} D5", "dead runs", side) == {"E4"}


def test_a_stone_in_its_path_breaks_a_ladder():
    line = "C4 D4 D3 Q16 E3 pass"
    assert marked(line.replace("Q16", "Q4"), "ladder captures") == {"D5"}
    assert marked(line, "ladder captures") == set()
    assert marked(f"{line} D5", "escapes from atari") == {"E4"}


def test_a_chain_escapes_by_capturing_a_neighbour():
    line = "C4 D4 D3 B4 E3 C3 D5"  # O's B4 and C3 leave X's C4 one liberty
    assert "C5" in marked(line, "escapes from atari")
    assert "D4" not in marked(line, "stones in a ladder")


def test_self_ataris_are_marked_for_each_side():
    line = "B1 pass"
    assert marked(line, "opponent's self-ataris") == {"A1"}
    assert marked(line, "own self-ataris") == set()


@pytest.mark.parametrize("board", [(2, 2), (3, 2), (3, 3), (19, 2)])
def test_the_reader_ends_on_tiny_boards_and_marks_only_stones(board):
    rules = GoRules(*board, ko="simple")
    games = play(rules, 200, 1)
    planes = planes_at_plies(rules, games, np.arange(200), games.plies // 2, hints=True)
    in_ladder = hints_of(rules, games, games.plies // 2)["stones in a ladder"]
    assert in_ladder.any()
    assert (in_ladder <= planes[:, 0] + planes[:, 1]).all()


def test_gnu_go_catches_the_same_chains(gnugo):
    rules = GoRules(13, 13)
    count = 60
    plies = 50
    games = play(rules, count, 3, opening=20)
    planes = planes_at_plies(rules, games, np.arange(count), np.full(count, plies))
    has_two_liberties = planes[:, -2].reshape(count, -1)
    in_ladder = hints_of(rules, games, count * [plies])["stones in a ladder"].reshape(count, -1)

    commands = ["boardsize 13"]
    ours = []
    for game in range(count):
        commands.append("clear_board")
        for ply, cell in enumerate(cell_table(rules)[games.moves_of(game)[:plies]]):
            commands.append(f"play {'bw'[ply % 2]} {rules.cell_name(cell)}")
        for cell in np.flatnonzero(has_two_liberties[game]):
            commands.append(f"ladder_attack {rules.cell_name(cell)}")
            ours.append(bool(in_ladder[game, cell]))
    script = "\n".join([*commands, "quit", ""])
    said = subprocess.check_output([gnugo, "--mode", "gtp"], input=script, text=True)
    theirs = [words[1] != "0" for words in map(str.split, said.splitlines()) if words[1:]]

    assert 0.2 < np.mean(theirs) < 0.8
    assert np.mean(np.equal(ours, theirs)) > 0.98
