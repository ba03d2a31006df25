"""The planes that a network is shown of Breakthrough, beside those that every game has.

A *plane* has a bit for each cell. A move takes two steps, and the first plane marks the piece that
was picked in the first. A network from the command `train net` also gets *hints*: three more planes
for the side to move, and then three for its opponent. They mark the cells that a side attacks, the
enemy pieces that it can take without loss, and its runners. `scorer.py` defines the last two.
"""

from connectgen.core.batch import Array
from connectgen.games.breakthrough.rules import (
    Breakthrough,
    attacks,
    has_picked,
    picked_cell,
    store_words,
    stored,
)
from connectgen.games.breakthrough.scorer import runners, takeable
from connectgen.games.breakthrough.spec import HINTS
from connectgen.games.interface import Position, mark_cell
from connectgen.jit.decorators import inlined, jitted
from connectgen.jit.scalar import as_int

PICKED = 0
FIRST_HINT = 1
HINTS_PER_SIDE = len(HINTS)


@inlined
def mark_planes(game: Breakthrough, pos: Position, scratch: Array, planes: Array) -> None:
    """Mark the picked piece, and the hints if `planes` has rows for them.

    Every game's function is given `scratch`, which this one does not need.
    """
    if has_picked(pos):
        mark_cell(planes, PICKED, picked_cell(pos), True)
    if len(planes) > FIRST_HINT:
        side = as_int(pos.side)
        _mark_hints(game, pos, side, planes, FIRST_HINT)
        _mark_hints(game, pos, side ^ 1, planes, FIRST_HINT + HINTS_PER_SIDE)


@jitted
def _mark_hints(game: Breakthrough, pos: Position, side: int, planes: Array, first: int) -> None:
    """Mark one side's hints, from the row `first` on."""
    own = stored(game, pos, side)
    other = stored(game, pos, side ^ 1)
    store_words(game, planes[first], attacks(game, own, side))
    store_words(game, planes[first + 1], takeable(game, own, other, side))
    store_words(game, planes[first + 2], runners(game, own, other, side))
