"""What a network is shown of a position in one of connect-N's variants.

The planes are named in `spec.py`: the cells that would win, the state, and then any hints.
"""

from connectgen.core.batch import Array
from connectgen.games.connect.variants.rules import Variant, completes_line
from connectgen.games.connect.variants.worth import (
    catch_up,
    cell_in,
    hot_words,
    owner_of,
    takes_at,
    worth_at,
)
from connectgen.games.interface import Position, mark_cell
from connectgen.jit.decorators import inlined, jitted
from connectgen.jit.scalar import as_int, minus, no_unroll, trailing_zeros

# Where the planes begin. Those that come in twos have the mover's first.
WINS = 0
STATE = 2
# And the hints, counted from the first.
HOT_WINDOWS = 0
CAPTURES = 2
GOOD = 4
VERY_GOOD = 5

GOOD_WORTH = 192
VERY_GOOD_WORTH = 384


@jitted
def mark_planes(game: Variant, pos: Position, scratch: Array, planes: Array) -> None:
    """Mark the empty cells that would win for each side, the state, and any hints."""
    side = as_int(pos.side)
    for cell in range(game.cells):
        no_unroll()
        if not pos.board[cell]:
            for whose in range(2):
                mark_cell(planes, WINS + whose, cell, completes_line(game, pos, cell, side ^ whose))

    plane = _mark_count(planes, STATE, game.stones - 1, pos.left - 1)
    for whose in range(2):
        plane = _mark_count(planes, plane, max(game.captures - 1, 0), pos.pairs[side ^ whose])
    if plane < len(planes):
        _mark_hints(game, pos, planes, plane)


@inlined
def _mark_count(planes: Array, first: int, most: int, count: int) -> int:
    """Fill the first `count` of `most` planes with ones, and return the plane after them all."""
    for plane in range(first, first + min(count, most)):
        for word in range(planes.shape[1]):
            no_unroll()
            planes[plane, word] = -1
    return first + most


@inlined
def _mark_hints(game: Variant, pos: Position, planes: Array, first: int) -> None:
    """Mark the hints, whose planes begin at `first`."""
    catch_up(game, pos)
    side = as_int(pos.side)
    for word in range(hot_words(game)):
        hot = pos.hot[word]
        while hot:
            window = 64 * word + trailing_zeros(hot)
            hot &= minus(hot, 1)  # clear the lowest bit
            whose = owner_of(game, pos, window) ^ side
            for nth in range(game.connect):
                cell = cell_in(game, window, nth)
                mark_cell(planes, first + HOT_WINDOWS + whose, cell, not pos.board[cell])

    for cell in range(game.cells):
        no_unroll()
        if pos.board[cell]:
            continue
        for whose in range(2):
            mark_cell(planes, first + CAPTURES + whose, cell, takes_at(pos, cell, side ^ whose) > 0)
        worth = worth_at(pos, cell, side)
        mark_cell(planes, first + GOOD, cell, worth >= GOOD_WORTH)
        mark_cell(planes, first + VERY_GOOD, cell, worth >= VERY_GOOD_WORTH)
