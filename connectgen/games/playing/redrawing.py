"""Drawing a random opening again when it ends the game, or stops within a round.

A *round* is a turn of X's and then one of O's. A *stream* is one game's random numbers, and a
*lane* is that game's index among the streams.
"""

from connectgen.core.batch import Array
from connectgen.games.interface import Game, Position
from connectgen.jit.decorators import inlined, kernel

MOST_DRAWS = 1000  # so that an opening which ends every game cannot hang a run


@inlined
def ends_round(pos: Position, mover: int) -> bool:
    """Return whether the game goes on with a new turn of X's, after a ply by `mover`."""
    return not pos.end and mover == 1 and pos.side == 0


@kernel
def skip_ended_openings(
    game: Game, scratch: Position, plies: int, streams: Array, lanes: Array
) -> None:
    """Advance each lane's stream to the start of its first opening that `ends_round`.

    Any loop that then plays random plies from the stream plays that opening, so none of them
    needs to know about redrawing. An opening is `plies` moves long, and is tried out in `scratch`.
    """
    for lane in lanes:
        stream = streams[lane]
        for _ in range(MOST_DRAWS):
            before = stream.state
            game.copy(scratch, game.start)
            mover = 1  # as if O had just moved, so that an empty opening ends a round
            while scratch.ply < plies and not scratch.end:
                mover = scratch.side
                game.play(scratch, game.random_move(scratch, stream))
            if ends_round(scratch, mover):
                stream.state = before
                break
