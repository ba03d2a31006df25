"""Records whose conventions differ from ours, and could be read as other games."""

from pathlib import Path

import pytest
from helpers import SAMPLES, refusal

import connectgen
from connectgen import DataError

FROM_ZERO = SAMPLES / "records" / "from-zero.txt"


def read(name, text, **options):
    Path(name).write_text(text)
    return connectgen.read(name, **options)


@pytest.mark.parametrize("option", ["", "--skip-invalid"])
def test_a_file_that_counts_from_0_is_refused_whole(option):
    message = refusal(f"convert {FROM_ZERO} --game tictactoe {option} -o g.parquet", 1)
    assert "count from 0" in message
    assert not Path("g.parquet").exists()


@pytest.mark.parametrize(
    ("lines", "rules", "start"),
    [
        (["3342", "3301"], {"game": "connect4"}, 0),
        (["44 41", "44 40"], {"game": "nineboard"}, 0),
        (["b1 c2", "a0 c2"], {"game": "hex", "board": 5, "swap": True}, 0),
        (["B1 C2 pass", "A0 C2"], {"game": "go", "board": 5}, 0),
        (["1,1 2,2", "7,5 2,2"], {"board": "7x5", "connect": 3, "exact": True}, 1),
    ],
)
def test_every_notation_is_checked_for_where_it_starts(lines, rules, start):
    with pytest.raises(DataError, match=f"count from {start}"):
        connectgen.read(lines, skip_invalid=True, **{"game": "connect"} | rules)


def test_a_table_that_counts_from_0_is_refused():
    with pytest.raises(DataError, match="count from 0"):
        read("g.csv", "id,moves\n1,3 1 4\n2,0 4\n", game="tictactoe", skip_invalid=True)


def test_a_good_file_in_the_folder_does_not_hide_one_that_counts_from_0():
    Path("games").mkdir()
    Path("games/a.txt").write_text("9 5 1\n" * 20)
    Path("games/b.txt").write_text(FROM_ZERO.read_text())
    with pytest.raises(DataError, match=r"b\.txt seems to count from 0"):
        connectgen.read("games", game="tictactoe", skip_invalid=True)


def test_a_stray_0_in_a_file_that_counts_from_1_is_only_a_bad_line():
    games = read("g.txt", "5 9 1\n5 0 1\n9 1\n", game="tictactoe", skip_invalid=True)
    assert games["plies"].to_pylist() == [3, 2]


def test_a_servers_resignation_is_no_pass():
    games = connectgen.read(SAMPLES / "records" / "resigned.sgf")
    assert games["plies"].to_pylist() == [4]
    assert games["result"].to_pylist() == [-1]


@pytest.mark.parametrize(
    ("result", "moves", "plies"),
    [
        ("B+R", ";B[cc];W[tt]", 1),
        ("B+Time", ";B[cc];W[]", 1),
        ("B+F", ";B[cc];W[]", 1),
        ("W+R", ";B[cc];W[];B[]", 2),
        ("B+R", "AB[aa][bb];W[cc];B[dd];W[]", 5),
        ("W+R", ";B[cc];W[]", 2),
        ("B+3", ";B[cc];W[]", 2),
        ("B+R", ";B[cc];W[];B[]", 3),
    ],
)
def test_only_the_last_empty_move_of_a_side_that_gave_up_is_left_out(result, moves, plies):
    assert read("g.sgf", f"(;SZ[5]RE[{result}]{moves})")["plies"].to_pylist() == [plies]


def test_a_resignation_before_any_move_is_no_game():
    with pytest.raises(DataError, match="no moves"):
        read("g.sgf", "(;SZ[5]RE[W+R];B[])")


def test_a_resignation_in_hex_may_be_an_empty_move_too():
    games = read("g.sgf", "(;GM[11]SZ[4:3]RE[W+Resign];B[a1];W[b2];B[])")
    assert games["plies"].to_pylist() == [2]
