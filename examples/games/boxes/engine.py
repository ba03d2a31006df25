import numpy as np

from connectgen.core.batch import FULL
from connectgen.games.interface import (
    Game,
    GameFields,
    Traits,
    log_move,
    log_step,
    new_position,
    position_layout,
    stone_of,
)
from connectgen.jit.decorators import inlined

# The odd cells are the lines. The even ones are the dots, and these four boxes.
BOXES = np.array([6, 8, 16, 18])


@inlined
def is_closed(board, box):
    return board[box - 5] * board[box - 1] * board[box + 1] * board[box + 5] != 0


class Boxes(Game, GameFields):
    @inlined
    def is_legal(self, pos, move):
        return move < 25 and move % 2 == 1 and pos.board[move] == 0

    @inlined
    def play(self, pos, move):
        stone = stone_of(pos.side)
        pos.board[move] = stone
        took_a_box = False
        lead = 0
        for box in BOXES:
            if pos.board[box] == 0 and is_closed(pos.board, box):
                pos.board[box] = stone
                took_a_box = True
            lead += pos.board[box]
        if took_a_box:
            log_step(pos, move)
        else:
            log_move(pos, move)
        if pos.ply == 12:
            pos.end = FULL
            pos.result = np.sign(lead)


def build(rules):
    return Boxes(25, 12, new_position(position_layout(cells=25, plies=12)), Traits())
