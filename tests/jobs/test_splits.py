"""A split gives every set a useful number of rows, and no board that an earlier set has."""

from pathlib import Path

import numpy as np
import pyarrow.parquet as pq
import pytest
from helpers import cli, contents, names, refusal

import connectgen

SETS = ("train", "valid", "test")
TICTACTOE = "generate tictactoe -p 1 -n 1000 --seed 1 -o g.parquet"
CONNECT4 = "generate connect4 -p 1 -n 1000 --seed 1 -o g.parquet"


@pytest.mark.parametrize("output", ["r.npz", "r/", "r/ --shard 1/2", "r/ --shuffle"])
@pytest.mark.parametrize(("games", "options"), [(TICTACTOE, ""), (CONNECT4, "--max-ply 4")])
def test_a_set_with_under_a_tenth_of_its_share_is_refused(games, options, output):
    cli(games)
    message = refusal(f"export g.parquet --split 80,10,10 {options} -o {output}", 1)
    assert "set would have only" in message
    assert "--split-by position" in message
    assert not [*Path().glob("r.*"), *Path().glob("r/*.parquet")]


def test_a_set_that_a_filter_leaves_too_small_is_refused():
    cli(TICTACTOE)
    line = "export g.parquet --split 90,10 --label perfect --decisive -o r.npz"
    assert "the test set would have only" in refusal(line, 1)
    assert names() == ["g.parquet"]


def test_a_refused_split_leaves_the_folder_that_it_would_replace():
    cli(TICTACTOE)
    cli("export g.parquet -o r/")
    before = contents("r")
    refusal("export g.parquet --split 80,10,10 -o r/ --force", 1)
    assert contents("r") == before


@pytest.mark.parametrize("options", ["", "--max-ply 1", "--split-by game", "--as tokens"])
def test_five_games_are_too_few_to_split(options):
    cli("generate tictactoe -p 1 -n 5 --seed 1 -o g.parquet")
    assert "too few" in refusal(f"export g.parquet --split 80,10,10 {options} -o r.npz", 1)


def test_a_set_with_no_share_may_be_empty():
    cli(CONNECT4)
    cli("export g.parquet --split 90,0,10 -o r.parquet")
    assert pq.read_metadata("r.valid.parquet").num_rows == 0


def boards_shown(name):
    """Return each board of a Connect Four set, in either column, and its mirror image."""
    table = pq.read_table([*Path().glob(f"r.{name}.parquet"), *Path().glob(f"r/{name}-*")])
    boards = np.array(table["board"].to_pylist() + table["next_board"].to_pylist())
    return {board.tobytes() for board in (*boards, *boards[..., ::-1])}


@pytest.mark.parametrize("output", ["r.parquet", "r/"])
@pytest.mark.parametrize("options", ["--sample 2", "--max-ply 8", "--sample 2 --unique"])
def test_no_board_is_in_two_sets_in_either_column(options, output):
    cli(CONNECT4)
    cli(f"export g.parquet --split 60,20,20 --with next {options} -o {output}")
    train, valid, test = map(boards_shown, SETS)
    assert train.isdisjoint(valid)
    assert test.isdisjoint(train | valid)


def test_a_split_by_position_cannot_have_next_boards():
    cli(CONNECT4)
    line = "export g.parquet --split 90,10 --split-by position --with next -o r.npz"
    assert "--split-by both" in refusal(line)


@pytest.mark.parametrize("options", ["--label recorded --with scores", "--with scores"])
@pytest.mark.slow
def test_the_label_that_is_advised_for_scores_can_label_go(options):
    cli("generate go --board 5 -p mcts:sims=4 -n 1 --seed 1 --targets -o g.parquet")
    advised = refusal(f"export g.parquet {options} -o r.npz").split()[-1]
    rows = next(connectgen.positions("g.parquet", label=advised, extra=["scores"], sample=1))
    assert np.isfinite(rows["scores"][rows["legal"]]).any()
