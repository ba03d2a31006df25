"""Random games that take turns, since each move of one game waits for its last."""

from __future__ import annotations

from typing import TYPE_CHECKING

from connectgen.core.batch import Array
from connectgen.games.outcomes import WholeGames, keep_draft
from connectgen.jit.decorators import kernel
from connectgen.jit.machine import index, rolled, unaliased

if TYPE_CHECKING:
    from connectgen.games.nineboard.engine import Nineboard

LANES = 4


@kernel
def play(game: Nineboard, records: Array, games: WholeGames) -> int:
    unaliased()
    played = 0
    for first in range(0, len(games.outcomes.plies), LANES):
        for lane in range(LANES):
            rolled()
            game.copy(records[lane], game.start)
        live = LANES
        while live:
            for lane in range(LANES):
                pos = records[lane]
                if not pos.end:
                    game.play_at_random(pos, games.streams[index(first + lane)])
                    ply = index(pos.ply - 1)
                    games.drafts[lane, ply] = games.hash_of[pos.moves[ply]]
                    live -= pos.end != 0
        for lane in range(min(LANES, len(games.outcomes.plies) - first)):
            played = keep_draft(games, records[lane], first, lane, played)
    return played
