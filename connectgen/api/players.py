"""Players that stay ready between calls, for the classes that ask for a move at a time."""

import threading
import weakref
from typing import Any

from connectgen.core.batch import Array
from connectgen.core.stop import Stop
from connectgen.games.playing.positions import Positions
from connectgen.games.spec import Rules
from connectgen.players.interface import Player
from connectgen.players.registry import make_player
from connectgen.players.spec import PlayerSpec

# Enough for all the skills. There is a limit because a training loop makes a new `Net` every round.
PLAYERS_KEPT = 5


class KeptPlayers:
    """The players that were last asked to move, each of which is built on its first use.

    They are closed when this object is collected, so that no outside engine is left running.
    """

    def __init__(self, rules: Rules) -> None:
        self._rules = rules
        self._players: dict[PlayerSpec, Player] = {}  # the most recently used is last
        self._lock = threading.Lock()  # a player has one workspace, and searches without the GIL
        weakref.finalize(self, _close_all, self._players)

    def __reduce__(self) -> tuple[Any, ...]:
        """Copy or pickle none of the players, which are built again when they are needed."""
        return KeptPlayers, (self._rules,)

    def choose(self, spec: PlayerSpec, positions: Positions, lanes: Array, streams: Array) -> Array:
        """Return a player's cell, or RESIGN, for the positions at the indices `lanes`.

        None of those games may be over. `streams` has the state of each game's random numbers.
        """
        with self._lock:
            player = self._players.pop(spec, None) or make_player(spec, self._rules, Stop())
            try:
                cells = player.choose(positions, lanes, streams)
            except BaseException:
                player.close()
                raise
            self._players[spec] = player
            if len(self._players) > PLAYERS_KEPT:
                oldest = next(iter(self._players))
                self._players.pop(oldest).close()
            return cells

    def close(self) -> None:
        """Close every player. One that is asked for again is built again."""
        with self._lock:
            _close_all(self._players)


def _close_all(players: dict[PlayerSpec, Player]) -> None:
    """Close the players, and forget them."""
    while players:
        _, player = players.popitem()
        player.close()
