import numpy as np

from connectgen.core.batch import FULL, LINE
from connectgen.games.interface import (
    Game,
    GameFields,
    Traits,
    log_move,
    new_position,
    position_layout,
    stone_of,
)
from connectgen.jit.decorators import inlined

GRID = np.arange(9).reshape(3, 3)
LINES = np.array([*GRID, *GRID.T, GRID.diagonal(), GRID[::-1].diagonal()])


class Misere(Game, GameFields):
    @inlined
    def is_legal(self, pos, move):
        return move < 9 and pos.board[move] == 0

    @inlined
    def play(self, pos, move):
        stone = stone_of(pos.side)
        pos.board[move] = stone
        log_move(pos, move)
        if pos.ply == 9:
            pos.end = FULL
        for a, b, c in LINES:
            if pos.board[a] + pos.board[b] + pos.board[c] == 3 * stone:
                pos.end, pos.result = LINE, -stone


def build():
    return Misere(9, 9, new_position(position_layout(cells=9, plies=9)), Traits())
