"""Our games, replayed by OpenSpiel. Run it with a count for a longer trial."""

import sys

import numpy as np
import pyspiel

import connectgen


def _steps(game, games, **options):
    """Each game's result, and its moves, each with the cells that we held to be legal."""
    for first in range(0, games, 2000):
        count = min(2000, games - first)
        table = connectgen.generate(
            game, count, start=first, player=[1, 1, 1, 3], seed=1, **options
        )
        (rows,) = connectgen.positions(table, batch_size=10**9)
        starts = np.flatnonzero(rows["ply"] == 0)[1:]
        moves, legal = (np.split(rows[name], starts) for name in ("move", "legal"))
        yield from zip(table["result"].to_pylist(), map(zip, moves, legal), strict=True)


def assert_same_actions(theirs, game, games, **options):
    """Replay a game whose actions are our cells. Returns how often the pass or swap was played."""
    passes = 0
    for result, steps in _steps(game, games, **options):
        state = theirs.new_initial_state()
        for move, legal in steps:
            assert state.legal_actions() == legal.nonzero()[0].tolist()
            state.apply_action(move)
            passes += move == len(legal) - 1
        assert state.is_terminal()
        assert state.returns()[0] == result
    return passes


def assert_hex_agrees(side, swap, games):
    """Returns the number of swaps."""
    theirs = pyspiel.load_game("hex", {"board_size": side, "swap": swap})
    return assert_same_actions(theirs, "hex", games, board=side, swap=swap)


def assert_ultimate_agrees(games, misere=False):
    """OpenSpiel makes the free choice of a board a move of its own."""
    name = "misere(game=ultimate_tic_tac_toe())" if misere else "ultimate_tic_tac_toe"
    theirs = pyspiel.load_game(name)
    cells = np.arange(81)
    by_board = cells.reshape(3, 3, 3, 3).transpose(0, 2, 1, 3).reshape(9, 9)
    for result, steps in _steps("ultimate", games, misere=misere):
        state = theirs.new_initial_state()
        for move, legal in steps:
            board, slot = divmod(int(by_board.argsort(axis=None)[move]), 9)
            mover, offered = state.current_player(), state.legal_actions()
            open_boards = legal[by_board].any(axis=1).nonzero()[0].tolist()
            if state.action_to_string(mover, offered[0]).startswith("Choose"):
                assert offered == open_boards
                state.apply_action(board)
            else:
                assert open_boards == [board]
            assert state.legal_actions() == legal[by_board[board]].nonzero()[0].tolist()
            state.apply_action(slot)
        assert state.is_terminal() and state.returns()[0] == result


if __name__ == "__main__":
    games = int(sys.argv[1])
    print("swaps:", [int(assert_hex_agrees(11, swap, games)) for swap in (False, True)][1])
    assert_ultimate_agrees(games)
    print(f"All {games:,} games of each agree.")
