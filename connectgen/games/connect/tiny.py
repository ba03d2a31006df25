"""Exact scores for 3x3 boards, from a table that solves every position.

The ordinary scorer is not enough here, as it falls for the opposite-corner fork. A board's *code*
is its cells as the digits of a number in base 3: 0 is empty, 1 is X and 2 is O.
"""

from itertools import product

import numpy as np

from connectgen.core.batch import Array
from connectgen.games.connect import scorer
from connectgen.games.connect.plain_spec import PlainRules
from connectgen.games.connect.rules import Connect
from connectgen.games.connect.windows import list_windows
from connectgen.games.interface import FORCED, LOSING, Position
from connectgen.jit.decorators import inlined
from connectgen.jit.simd.blocks import block_max

CELLS = 9
POWERS = 3 ** np.arange(CELLS)  # each cell's place value in a code
BAND = FORCED // 3  # lost, drawn and won moves each score within a band of their own

# The result of perfect play (+1 X wins, 0 a draw, -1 O wins), by the side to move and the code.
TABLES = {"outcome": (np.int8, (2, 3**CELLS))}


def tables(rules: PlainRules) -> dict[str, Array]:
    """Solve every 3x3 board by backward induction, the fullest first. Other sizes get no table."""
    if rules.cells != CELLS:
        return {}
    boards = np.arange(3**CELLS)[:, None] // POWERS % 3  # by code and cell
    lines = boards[:, list_windows(rules)[1]]  # by code, line and place
    x_has_line = (lines == 1).all(axis=2).any(axis=1)
    o_has_line = (lines == 2).all(axis=2).any(axis=1)
    winner = x_has_line.astype(np.int8) - o_has_line
    playable = rules.playable(boards)
    stones = np.count_nonzero(boards, axis=1)
    outcome = np.array([winner, winner])
    for count, side in product(reversed(range(CELLS)), range(2)):
        codes = np.flatnonzero((winner == 0) & (stones == count))
        sign = 1 - 2 * side  # turns a result for X into one for the mover, and back
        # A move adds the mover's digit, `1 + side`, at its cell's place in the code.
        after_move = outcome[1 - side, codes[:, None] + playable[codes] * POWERS * (1 + side)]
        outcome[side, codes] = sign * np.where(playable[codes], sign * after_move, -1).max(axis=1)
    return {"outcome": outcome}


@inlined
def score_moves(game: Connect, pos: Position, scores: Array) -> int:
    """Score each move by its result under perfect play, and return the best score.

    Moves that win, block or lose at once keep the scores that the ordinary scorer gives them.
    """
    scorer.score_moves(game, pos, scores)
    side = pos.ply & 1
    code = 0
    for cell in range(CELLS):
        code += POWERS[cell] * (pos.board[cell] % 3)  # O's stone is -1, which becomes 2
    for cell in range(CELLS):
        if LOSING < scores[cell] < FORCED:
            after = code + POWERS[cell] * (1 + side)
            for_mover = game.tables.outcome[1 - side, after] * (1 - 2 * side)
            # Moves with one result tie, which varies the games. Only on the first ply does the
            # ordinary score break the tie, so that the centre is chosen.
            scores[cell] = (1 + for_mover) * BAND + 1 + (scores[cell] if pos.ply == 0 else 0)
    return block_max(scores, 0)
