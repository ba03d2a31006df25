"""Games that are played from Python, a step at a time."""

from typing import Any

import numpy as np

from connectgen.api.arguments import lines_of, naming_arguments, rules_from
from connectgen.core.batch import Array
from connectgen.core.errors import UsageError
from connectgen.core.numbers import choose_seed, whole_number
from connectgen.core.stop import Stop
from connectgen.games.interface import build_game
from connectgen.games.playing.lines import Lines
from connectgen.games.playing.playthrough import Playthrough
from connectgen.games.playing.positions import RESIGN, Positions
from connectgen.games.playing.stepping import NO_FAULT, all_planes, step_checked
from connectgen.games.registry import DEFAULT_GAME
from connectgen.jit import rng
from connectgen.parallel.limits import memory_limit
from connectgen.players.judge import Judge
from connectgen.players.spec import PlayerSpec, parse_player
from connectgen.selfplay.settings import OnePlayer

PLAYERS_KEPT = 5  # enough for all the skills


class Env:
    """Many games at once, each of which waits for its next move.

    Every array has a row for each game, and is a new one that later steps leave alone.
    """

    @naming_arguments
    def __init__(
        self, game: str = DEFAULT_GAME, games: int = 1, *, seed: int | None = None, **options: Any
    ) -> None:
        self._rules = rules_from(game, options)
        count = whole_number("games", games, least=1)
        if count * build_game(self._rules).start.itemsize > memory_limit() // 2:
            raise UsageError(f"{count:,} games at once would take over half of the memory")
        self._positions = Positions(self._rules, count)
        self._lanes = np.arange(count)
        self._streams = rng.streams_for(choose_seed(seed), rng.PLAYING, self._lanes)
        self._all = np.ones(count, np.bool_)
        self._players = dict[PlayerSpec, Judge]()
        self.reset()

    def __len__(self) -> int:
        return len(self._lanes)

    def __repr__(self) -> str:
        return f"<Env of {len(self):,} games of {self._rules}>"

    @property
    def board(self) -> Array:
        """int8, B x A: +1 for the side to move, and -1 for the other."""
        rules = self._rules
        return self._positions.view(self._lanes).board.reshape(-1, rules.rows, rules.columns)

    @property
    def legal(self) -> Array:
        """bool, by cell and then the pass. A finished game has no legal move."""
        return self._positions.view(self._lanes).legal

    @property
    def planes(self) -> Array:
        """uint8, C x B x A."""
        return all_planes(self._positions)

    @property
    def side(self) -> Array:
        """0 if X is to move, and 1 if O is."""
        return self._field("ply", np.int8) & 1

    @property
    def ply(self) -> Array:
        return self._field("ply", np.int16)

    @property
    def done(self) -> Array:
        return self._field("end", np.bool_)

    @property
    def result(self) -> Array:
        """+1 if X won, -1 if O won, and 0 in a draw or before the end."""
        return self._field("result", np.int8)

    def _field(self, name: str, kind: type) -> Array:
        return self._positions.records[name].astype(kind)

    def step(self, cells: Any, mask: Any = None) -> None:
        """Move in the masked games, or in all. Finished games ignore their cells.

        An illegal move raises UsageError, and changes nothing.
        """
        moves = self._for_each_game(cells, "cells", "iu", "a whole number")
        if (lane := step_checked(self._positions, moves, self._mask(mask))) != NO_FAULT:
            cell = int(moves[lane])
            game = Playthrough.copy_of(self._positions, lane)
            cause = game.why_not(cell if 0 <= cell <= self._rules.cells else None)
            raise UsageError(f"cell {cell} is illegal in game {lane}: {cause}")

    def reset(self, mask: Any = None) -> None:
        """Start the masked games again, or all of them."""
        self._positions.reset(self._lanes[self._mask(mask)])

    def load(self, lines: Any, mask: Any = None) -> None:
        """Set the masked games, or all, to these positions, each given as moves or as a board.

        There is a line for each masked game, for each game, or one for them all. A bad line raises
        UsageError, and changes nothing.
        """
        texts = lines_of(lines)
        lanes = self._lanes[self._mask(mask)]
        if len(texts) == len(self):
            texts = [texts[lane] for lane in lanes.tolist()]
        if len(texts) not in (1, len(lanes)):
            raise UsageError(f"there are {len(texts):,} lines for {len(lanes):,} games")
        if len(lanes):
            loaded = Positions(self._rules, len(texts))
            read = Lines.of(self._rules, texts, loaded)
            for row in np.flatnonzero(~read.valid)[:1]:
                raise UsageError(f"the line for game {lanes[row]}: {read.fault(row)}")
            self._positions.as_bytes[lanes] = loaded.as_bytes

    def _mask(self, mask: Any) -> Array:
        return (
            self._all if mask is None else self._for_each_game(mask, "mask", "b", "a bool").copy()
        )

    @naming_arguments
    def choose(self, player: OnePlayer, mask: Any = None) -> Array:
        """Any player's cell for each game. One that is over or unmasked gets the pass.

        An engine that resigns loses that game at once.
        """
        spec = parse_player(player)
        live = np.flatnonzero(~self.done & self._mask(mask))
        # Only the latest few are kept, since a training loop makes a new `Net` every round.
        chooser = self._players.pop(spec, None) or Judge(spec, self._rules, Stop())
        cells = np.full(len(self), self._rules.cells)
        try:
            cells[live] = chooser.player.choose(self._positions, live, self._streams)
        except BaseException:
            chooser.close()
            raise
        self._players[spec] = chooser
        if len(self._players) > PLAYERS_KEPT:
            self._players.pop(next(iter(self._players))).close()
        if len(resigned := np.flatnonzero(cells == RESIGN)):
            self._positions.play(resigned, cells[resigned])
            cells[resigned] = self._rules.cells
        return cells

    def planes_for(self, sides: Array) -> Array:
        """`planes`, but finished games are shown as these sides see them."""
        records = self._positions.records
        if not len(turned := np.flatnonzero(self.done & (self.side != sides) & (self.ply > 0))):
            return self.planes
        with self._positions.unchanged(turned):
            plies = records["ply"][turned].astype(np.int64)
            records["moves"][turned, np.maximum(plies - 2, 0)] = records["moves"][turned, plies - 1]
            records["ply"][turned] = plies - 1  # the other side's turn, after the same last move
            return self.planes

    def close(self) -> None:
        """End any outside engine that `choose` has started."""
        while self._players:
            self._players.popitem()[1].close()

    def _for_each_game(self, values: Any, name: str, kinds: str, each: str) -> Array:
        try:
            array = np.asarray(values)
        except ValueError:  # rows of different lengths
            array = np.asarray(values, object)
        if array.shape != self._lanes.shape or array.dtype.kind not in kinds:
            raise UsageError(
                f"{name} must hold {each} for each of the {len(self)} games, "
                f"not {array.dtype} of shape {array.shape}"
            )
        return array
