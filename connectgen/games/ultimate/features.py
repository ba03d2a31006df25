"""What a network is told about an Ultimate position: who has won which small boards."""

from connectgen.core.batch import Array
from connectgen.games.interface import Position, mark_cell
from connectgen.games.kit.nested import BOARD_OF, CELLS
from connectgen.games.ultimate.rules import Ultimate
from connectgen.jit.decorators import inlined


@inlined
def mark_planes(game: Ultimate, pos: Position, scratch: Array, planes: Array) -> None:
    """Mark all the cells of the mover's won boards in plane 0, and of the opponent's in plane 1."""
    for whose in range(2):
        won = pos.won[(pos.ply & 1) ^ whose]  # a bit for each board
        for cell in range(CELLS):
            mark_cell(planes, whose, cell, (won >> BOARD_OF[cell]) & 1 != 0)
