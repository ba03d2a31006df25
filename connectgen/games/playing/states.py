"""The *state* of positions: what matters but is not on the board, such as a picked piece.

A game declares it as `state_planes`. Here it is an array by row and cell, in which bit i of a
cell's number says that the i-th of those planes is set there. So a symmetry rearranges a state just
as it does a board.
"""

import numpy as np

from connectgen.core.batch import Array, Batch
from connectgen.games.interface import Game
from connectgen.games.playing.planes import Planes
from connectgen.games.playing.positions import Positions
from connectgen.games.playing.replay import restore_plies
from connectgen.games.spec import Rules
from connectgen.jit.decorators import kernel

POSITIONS_AT_ONCE = 1024


def states_in(positions: Positions, lanes: Array) -> Array:
    """Return the state of the positions at these indices. The game must have `state_planes`."""
    rules = positions.rules
    chosen = np.array([rules.own_planes.index(name) for name in rules.state_planes])
    states = _blank(rules, len(lanes))
    _mark(positions.game, positions.records, lanes, Planes.blank(rules, 0), chosen, states)
    return states


def states_at(rules: Rules, batch: Batch, games: Array, plies: Array) -> Array | None:
    """Return the state of the positions that `view_plies` would show, or None if there is none."""
    if not rules.state_planes:
        return None
    states = _blank(rules, len(games))
    positions = Positions(rules, min(len(games), POSITIONS_AT_ONCE))
    for start in range(0, len(games), POSITIONS_AT_ONCE):
        rows = slice(start, start + POSITIONS_AT_ONCE)
        restore_plies(positions, batch, games[rows], plies[rows])
        states[rows] = states_in(positions, np.arange(len(games[rows])))
    return states


def marked_cells(rules: Rules, state: Array) -> dict[str, list[int]]:
    """Return the cells that are set in each plane of one position's state, by the plane's name."""
    return {
        name: np.flatnonzero((state >> bit) & 1).tolist()
        for bit, name in enumerate(rules.state_planes)
    }


def _blank(rules: Rules, rows: int) -> Array:
    """Allocate empty states, in the smallest type that has a bit for each plane."""
    return np.zeros((rows, rules.cells), np.min_scalar_type((1 << len(rules.state_planes)) - 1))


@kernel
def _mark(
    game: Game, records: Array, lanes: Array, buffers: Planes, chosen: Array, states: Array
) -> None:
    """Set the bits of a row of `states` for each lane.

    `chosen` has the index in `own_planes` of each state plane. `buffers` lends its scratch arrays.
    """
    for row in range(len(lanes)):
        buffers.own.fill(0)
        game.mark_planes(records[lanes[row]], buffers.scratch, buffers.own)
        for bit in range(len(chosen)):
            words = buffers.own[chosen[bit]]  # 64 cells to a word, a bit each
            for cell in range(game.cells):
                states[row, cell] += ((words[cell >> 6] >> (cell & 63)) & 1) << bit
