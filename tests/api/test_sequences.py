"""`replay`."""

import numpy as np
import pyarrow as pa
import pytest
from helpers import warnings_in

import connectgen


def test_replay_counts_the_legal_moves_of_ragged_and_padded_rows():
    ragged = [[4, 0, 4, 1], [0, 3, 1, 4, 2], [], [0, 3, 1, 4, 2, 5], [99], [9]]
    padded = np.array([row + [-1] * (6 - len(row)) for row in ragged])
    for rows in (ragged, padded, pa.array(ragged)):
        assert {k: v.tolist() for k, v in connectgen.replay(rows, game="tictactoe").items()} == {
            "plies": [4, 5, 0, 6, 1, 1],
            "legal_plies": [2, 5, 0, 5, 0, 0],
            "done": [False, True, False, True, False, False],
            "result": [0, 1, 0, 1, 0, 0],
        }
    with pytest.raises(connectgen.UsageError, match="rows of whole numbers"):
        connectgen.replay([1, 2, 3], game="connect")


@pytest.mark.parametrize("game", ["connect4", "connect", "othello"])
def test_replay_takes_a_tables_moves_for_hashes(game, caplog):
    table = connectgen.generate(game, 30, player=1, seed=1)
    for moves in (table["moves"], table, table.to_pandas()["moves"]):
        checked = connectgen.replay(moves, game=game)
        assert checked["legal_plies"].tolist() == table["plies"].to_pylist()
    assert connectgen.replay(table)["done"].all() and not warnings_in(caplog)
    with pytest.raises(connectgen.UsageError, match="hashes"):
        connectgen.replay(table["moves"].to_pylist(), game=game)


def test_replay_takes_an_iterator_and_names_what_is_likely_wrong(caplog):
    rows = [[19, 18, 17], [19, 19]]
    assert connectgen.replay(iter(rows), game="othello")["legal_plies"].tolist() == [3, 1]
    assert not warnings_in(caplog)
    connectgen.replay([[3, 3], [4]], game="connect4")
    assert "every row fails" in warnings_in(caplog)
