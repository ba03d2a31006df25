"""Keeping the SIMD lanes busy with whole games: as in a relay, a lane takes the next when one ends.

All lanes move once in a *turn*, so each game is at a different ply, and games end out of order.
Each therefore writes its moves into a slot of `max_plies`, and `close_gaps` packs them at the end.
Once no game is left to start, idle lanes play into one spare slot, which is thrown away.
"""

import numpy as np

from connectgen.core.batch import Array
from connectgen.games.interface import Game, Position
from connectgen.games.outcomes import WholeGames, note_outcome
from connectgen.jit.decorators import inlined
from connectgen.jit.records import Record
from connectgen.jit.rng import STREAM, eight_below
from connectgen.jit.scalar import as_int, unsigned
from connectgen.jit.simd.blocks import BLOCK, copy_blocks
from connectgen.jit.simd.lanes import LANES
from connectgen.jit.simd.wide import WIDTH, load_wide, store_narrowed, store_wide, widened

EACH_GAME = (np.uint8, LANES)
# The fields that these functions need in a shortcut's record of its lanes.
FIELDS = {
    "started": np.int64,  # games
    "finished": np.int64,
    "row": (np.int64, LANES),  # which game it is
    "origin": (np.int64, LANES),  # where its move of turn 0 would go
    "streams": (STREAM, LANES),
    "drawn": EACH_GAME,
}


@inlined
def seat_next(game: Game, lanes: Record, lane: int, turn: int, games: WholeGames) -> None:
    """Give the lane the next game, whose first move will be made in this turn."""
    row = lanes.row[lane] = min(lanes.started, len(games.outcomes.plies))
    lanes.origin[lane] = BLOCK + row * game.max_plies - turn
    lanes.streams[lane].state = games.streams[unsigned(row)].state
    lanes.started += 1


@inlined
def draw_below(lanes: Record, limits: Array) -> None:
    for lane in range(0, LANES, WIDTH):
        states, drawn = eight_below(load_wide(lanes.streams, lane), widened(limits, lane))
        store_wide(lanes.streams, lane, states)
        store_narrowed(lanes.drawn, lane, drawn)


@inlined
def note_move(lanes: Record, lane: int, turn: int, cell: int, games: WholeGames) -> None:
    games.moves[unsigned(lanes.origin[lane] + turn)] = games.hash_of[unsigned(cell)]


@inlined
def plies_before(game: Game, lanes: Record, lane: int, turn: int) -> int:
    return as_int(lanes.origin[lane] + turn - BLOCK - lanes.row[lane] * game.max_plies)


@inlined
def note_end(lanes: Record, lane: int, pos: Position, games: WholeGames) -> None:
    """The lane's game ended as `pos` says."""
    if lanes.row[lane] < len(games.outcomes.plies):
        note_outcome(pos, games.outcomes, lanes.row[lane])
        lanes.finished += 1


@inlined
def close_gaps(game: Game, games: WholeGames) -> int:
    """Pack the games end to end, and return their number of moves.

    Copies write whole blocks. The slots begin a block in, so no copy overwrites a game still to
    move.
    """
    played = 0
    for row in range(len(games.outcomes.plies)):
        plies = games.outcomes.plies[row]
        copy_blocks(games.moves[played:], games.moves[BLOCK + row * game.max_plies :], 2 * plies)
        played += plies
    return played
