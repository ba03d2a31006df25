"""Drawing a random opening again when it ends the game.

A *stream* is one game's random numbers, and a *lane* is that game's index among the streams.
"""

from connectgen.core.batch import Array
from connectgen.games.interface import Game, Position
from connectgen.jit.decorators import kernel

MOST_DRAWS = 1000  # so that an opening which ends every game cannot hang a run


@kernel
def skip_ended_openings(
    game: Game, scratch: Position, plies: int, streams: Array, lanes: Array
) -> None:
    """Advance each lane's stream to the start of its first opening that leaves the game unfinished.

    Any loop that then plays random plies from the stream plays that opening, so none of them
    needs to know about redrawing.
    """
    for lane in lanes:
        stream = streams[lane]
        for _ in range(MOST_DRAWS):
            before = stream.state
            game.copy(scratch, game.start)
            while scratch.ply < plies and not scratch.end:
                game.play(scratch, game.random_move(scratch, stream))
            if not scratch.end:
                stream.state = before
                break
