"""An exhaustive walk of tic-tac-toe."""

import numpy as np

from connectgen.core.stop import Stop
from connectgen.games.playing.playthrough import Playthrough
from connectgen.games.playing.positions import LANE
from connectgen.games.registry import make_rules
from connectgen.jit import rng
from connectgen.players.interface import POLICY
from connectgen.players.registry import make_player
from connectgen.players.spec import parse_player


def can_lose(spec, side):
    """Whether any opponent, with any luck in the player's choices, can beat it."""
    rules, streams = make_rules("tictactoe"), rng.streams_for(0, 0, LANE)
    player, seen, todo = make_player(parse_player(spec), rules, Stop()), set(), [[]]
    while todo:
        game = Playthrough(rules, moves := todo.pop())
        if game.end and game.result == (1 if side else -1):
            return True
        if not game.end and bytes(game.board) not in seen:
            seen.add(bytes(game.board))
            own = game.side == side
            weights = (
                player.judge(game.positions, LANE, streams, POLICY).policy if own else game.legal
            )
            todo += [[*moves, int(move)] for move in np.flatnonzero(weights)]
    return False
