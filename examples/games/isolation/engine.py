import numpy as np

from connectgen.games.interface import (
    Game,
    GameFields,
    Traits,
    log_move,
    log_step,
    mark_cell,
    new_position,
    position_layout,
    stone_of,
)
from connectgen.jit.decorators import inlined

from .spec import TRAPPED


@inlined
def is_free(pos, cell):
    return cell < 25 and pos.board[cell] == 0 and not pos.removed[cell]


@inlined
def can_step(pos, cell):
    pawn = pos.pawns[pos.side]
    is_near = abs(cell // 5 - pawn // 5) <= 1 and abs(cell % 5 - pawn % 5) <= 1
    return is_near and is_free(pos, cell)


class Isolation(Game, GameFields):
    @inlined
    def is_legal(self, pos, move):
        return is_free(pos, move) if pos.has_stepped else can_step(pos, move)

    @inlined
    def play(self, pos, move):
        stone = stone_of(pos.side)
        if not pos.has_stepped:
            pos.board[pos.pawns[pos.side]] = 0
            pos.board[move] = stone
            pos.pawns[pos.side] = move
            pos.has_stepped = True
            log_step(pos, move)
            return
        pos.removed[move] = True
        pos.has_stepped = False
        log_move(pos, move)  # from here on, pos.side is the opponent
        for cell in range(25):
            if can_step(pos, cell):
                return
        pos.end = TRAPPED
        pos.result = stone

    @inlined
    def mark_planes(self, pos, scratch, planes):
        for cell in range(25):
            mark_cell(planes, 0, cell, pos.removed[cell])
            mark_cell(planes, 1, cell, pos.has_stepped)


def build(rules):
    layout = position_layout(
        cells=25, plies=46, pawns=(np.int64, 2), removed=(np.bool_, 25), has_stepped=np.bool_
    )
    start = new_position(layout, pawns=[22, 2])
    start["board"][[22, 2]] = 1, -1
    return Isolation(25, 46, start, Traits())
