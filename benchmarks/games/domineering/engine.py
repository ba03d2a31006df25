"""X covers a cell and the one below, and O a cell and the one to its right. Who cannot, loses."""

from connectgen.core.batch import BLOCKED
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


@inlined
def fits(pos, cell):
    other, on_board = (cell + 1, cell % 8 < 7) if pos.ply & 1 else (cell + 8, cell < 56)
    return cell < 64 and on_board and pos.board[cell] == 0 and pos.board[other] == 0


class Domineering(Game, GameFields):
    @inlined
    def is_legal(self, pos, move):
        return fits(pos, move)

    @inlined
    def play(self, pos, move):
        stone = stone_of(pos.ply & 1)
        pos.board[move] = pos.board[move + (1 if pos.ply & 1 else 8)] = stone
        log_move(pos, move)
        for cell in range(64):
            if fits(pos, cell):
                return
        pos.end, pos.result = BLOCKED, stone


def build(rules):
    return Domineering(64, 64, new_position(position_layout(cells=64, plies=64)), Traits())
