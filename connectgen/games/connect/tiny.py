"""Exact scores for 3x3 boards, where counting windows falls for the opposite-corner fork."""

from itertools import product

import numpy as np

from connectgen.core.batch import Array
from connectgen.games.connect import scorer
from connectgen.games.connect.rules import Connect
from connectgen.games.connect.spec import ConnectRules
from connectgen.games.interface import FORCED, LOSING, Position
from connectgen.jit.decorators import inlined
from connectgen.jit.simd.blocks import block_max

CELLS = 9
POWERS = 3 ** np.arange(CELLS)
BAND = FORCED // 3  # lost, drawn and won moves each score within a band of their own

# For X, by the side to move and the board in base 3, where 1 is X and 2 is O.
TABLES = {"outcome": (np.int8, (2, 3**CELLS))}


def tables(rules: ConnectRules) -> dict[str, Array]:
    """Solve every board, the fullest first."""
    if rules.cells != CELLS:
        return {}
    boards = np.arange(3**CELLS)[:, None] // POWERS % 3
    lines = boards[:, scorer.windows(rules)[1]]
    outcome = (lines == 1).all(2).any(1).astype(np.int8) - (lines == 2).all(2).any(1)
    playable = rules.playable(boards)
    undecided, stones = outcome == 0, np.count_nonzero(boards, axis=1)
    by_side = np.array([outcome, outcome])
    for count, side in product(reversed(range(CELLS)), range(2)):
        codes, sign = np.flatnonzero(undecided & (stones == count)), 1 - 2 * side
        after = by_side[1 - side, codes[:, None] + playable[codes] * POWERS * (1 + side)]
        by_side[side, codes] = sign * np.where(playable[codes], sign * after, -1).max(1)
    return {"outcome": by_side}


@inlined
def score_moves(game: Connect, pos: Position, scores: Array) -> int:
    scorer.score_moves(game, pos, scores)
    side = pos.ply & 1
    code = 0
    for cell in range(CELLS):
        code += POWERS[cell] * (pos.board[cell] % 3)
    for cell in range(CELLS):
        if LOSING < scores[cell] < FORCED:
            after = code + POWERS[cell] * (1 + side)
            outcome = game.tables.outcome[1 - side, after] * (1 - 2 * side)
            # Moves with one outcome tie, which varies the games, but the first is the centre.
            scores[cell] = (1 + outcome) * BAND + 1 + scores[cell] * (pos.ply == 0)
    return block_max(scores, 0)
