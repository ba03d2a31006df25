"""Keeps SIMD lanes busy with whole games: when a lane's game ends, the lane starts the next one.

A *lane* is one element of a SIMD vector, and plays one game at a time. All lanes move once in a
*turn*. Since games start on different turns, each is at a different ply, and they end out of order.

A game's *row* is its number in the batch. It writes its moves into a slot of its own:

    games.moves:  | BLOCK unused | row 0: max_plies | row 1: max_plies | ... | one spare slot |

Once no game is left to start, idle lanes play into the spare slot, which is thrown away. At the
end, `close_gaps` packs the slots end to end, which is what the unused BLOCK of 64 entries is for.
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

# A vector has LANES lanes of a byte each, but only WIDTH of the 64 bits that a random state needs.
EACH_GAME = (np.uint8, LANES)  # the type of a field that has one byte for each lane
# The fields that the record `lanes` must have. The caller adds its own, such as the boards.
FIELDS = {
    "started": np.int64,  # how many games have been started, spare ones included
    "finished": np.int64,  # how many of the batch's games have ended
    "row": (np.int64, LANES),  # which game each lane plays
    "origin": (np.int64, LANES),  # a lane's move of turn t goes to `games.moves[origin + t]`
    "streams": (STREAM, LANES),  # the random numbers of each lane's game
    "drawn": EACH_GAME,  # the result of `draw_below`
}


@inlined
def seat_next(game: Game, lanes: Record, lane: int, turn: int, games: WholeGames) -> None:
    """Give the lane the next game, or the spare one. Its first move is made in this turn."""
    row = lanes.row[lane] = min(lanes.started, len(games.outcomes.plies))
    lanes.origin[lane] = BLOCK + row * game.max_plies - turn
    lanes.streams[lane].state = games.streams[unsigned(row)].state
    lanes.started += 1


@inlined
def draw_below(lanes: Record, limits: Array) -> None:
    """Draw a random number below each lane's limit into `lanes.drawn`, WIDTH lanes at a time."""
    for lane in range(0, LANES, WIDTH):
        states, drawn = eight_below(load_wide(lanes.streams, lane), widened(limits, lane))
        store_wide(lanes.streams, lane, states)
        store_narrowed(lanes.drawn, lane, drawn)


@inlined
def note_move(lanes: Record, lane: int, turn: int, cell: int, games: WholeGames) -> None:
    """Write the lane's move of this turn into its game's slot, as the number that files give it."""
    games.moves[unsigned(lanes.origin[lane] + turn)] = games.hash_of[unsigned(cell)]


@inlined
def plies_before(game: Game, lanes: Record, lane: int, turn: int) -> int:
    """Return how many moves the lane's game has had before this turn."""
    return as_int(lanes.origin[lane] + turn - BLOCK - lanes.row[lane] * game.max_plies)


@inlined
def note_end(lanes: Record, lane: int, pos: Position, games: WholeGames) -> None:
    """Record the length and result in `pos` for the lane's game, unless that is a spare one."""
    if lanes.row[lane] < len(games.outcomes.plies):
        note_outcome(pos, games.outcomes, lanes.row[lane])
        lanes.finished += 1


@inlined
def close_gaps(game: Game, games: WholeGames) -> int:
    """Pack the games end to end, and return their total number of moves.

    A copy writes whole blocks, and so runs past its end. The slots begin a block into the array
    so that this never overwrites a game that has yet to be copied.
    """
    played = 0
    for row in range(len(games.outcomes.plies)):
        plies = games.outcomes.plies[row]
        slot = games.moves[BLOCK + row * game.max_plies :]
        copy_blocks(games.moves[played:], slot, 2 * plies)  # two bytes a move
        played += plies
    return played
