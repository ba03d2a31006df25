"""`Env`: many games that are played from Python, a step at a time.

A move is a *cell*, `row * columns + column`, and the pass follows the last cell. A *lane* is a
game's index in the arrays, and its *stream* is the state of its random numbers.
"""

from typing import Any, Unpack

import numpy as np
from numpy.typing import ArrayLike

from connectgen.api.arguments import lines_of, rules_from
from connectgen.api.checking import checked
from connectgen.api.players import KeptPlayers
from connectgen.api.types import Count, GameOptions, Player
from connectgen.core.batch import Array
from connectgen.core.errors import UsageError
from connectgen.core.numbers import choose_seed, whole_number
from connectgen.games.interface import build_game
from connectgen.games.playing.lines import Lines
from connectgen.games.playing.playthrough import Playthrough
from connectgen.games.playing.positions import RESIGN, Positions
from connectgen.games.playing.stepping import NO_FAULT, Stepper
from connectgen.games.registry import DEFAULT_GAME
from connectgen.jit import rng
from connectgen.parallel.limits import memory_limit
from connectgen.players.spec import parse_player

# Kinds of numpy types, as in `dtype.kind`.
INTEGERS = "iu"
BOOLS = "b"


class Env:
    """Many games at once, each of which waits for its next move.

    Every array has a row for each game, and is a new one that later steps leave alone. A step is
    one ply, so in some games the same side moves again: `side` says who is to move.

    Args:
        game: The name of a game, such as "connect4".
        games: The number of games.
        seed: Fixes the moves of `choose`. By default it is drawn at random.
        **options: The game's own options, as in `GameOptions`.

    Example:
        >>> env = connectgen.Env("tictactoe", 3, seed=1)
        >>> while not env.done.all():
        ...     env.step(env.choose(1))
        >>> env.result.shape
        (3,)
    """

    @checked
    def __init__(
        self,
        game: str = DEFAULT_GAME,
        games: Count = 1,
        *,
        seed: int | None = None,
        **options: Unpack[GameOptions],
    ) -> None:
        self._rules = rules_from(game, options)
        count = whole_number("games", games, least=1)
        if count * build_game(self._rules).start.itemsize > memory_limit() // 2:
            raise UsageError(f"{count:,} games at once would take over half of the memory")
        self._positions = Positions(self._rules, count)
        self._stepper = Stepper(self._positions)
        self._lanes = np.arange(count)
        self._streams = rng.streams_for(choose_seed(seed), rng.PLAYING, self._lanes)
        self._all = np.ones(count, np.bool_)
        self._players = KeptPlayers(self._rules)
        self.reset()

    def __len__(self) -> int:
        """Return the number of games."""
        return len(self._lanes)

    def __repr__(self) -> str:
        return f"<Env of {len(self):,} games of {self._rules}>"

    @property
    def board(self) -> Array:
        """The stones as int8, by row and column: +1 for the side to move, and -1 for the other."""
        rules = self._rules
        return self._positions.view(self._lanes).board.reshape(-1, rules.rows, rules.columns)

    @property
    def legal(self) -> Array:
        """A mask of the legal moves, by cell and then the pass. A finished game has none."""
        return self._stepper.legal()

    @property
    def planes(self) -> Array:
        """What a network sees, as uint8, by plane, row and column."""
        return self._stepper.planes()

    @property
    def side(self) -> Array:
        """Who is to move: 0 for X and 1 for O."""
        return self._field("side", np.int8)

    @property
    def ply(self) -> Array:
        """The number of plies so far."""
        return self._field("ply", np.int16)

    @property
    def done(self) -> Array:
        """Whether the game is over."""
        return self._field("end", np.bool_)

    @property
    def result(self) -> Array:
        """+1 if X won, -1 if O won, and 0 in a draw or before the end."""
        return self._field("result", np.int8)

    def step(self, cells: ArrayLike, mask: ArrayLike | None = None) -> None:
        """Make a move in each game. An illegal one raises UsageError, and changes nothing.

        Args:
            cells: A cell for each game. Those of finished games are ignored.
            mask: A bool for each game, true where it should move. By default all do.

        Example:
            >>> env = connectgen.Env("tictactoe", 2)
            >>> env.step([4, 0], mask=[True, False])
            >>> env.ply.tolist()
            [1, 0]
        """
        moves = self._for_each_game(cells, "cells", INTEGERS, "a whole number")
        lane = self._stepper.step(moves, self._mask(mask))
        if lane != NO_FAULT:
            cell = int(moves[lane])
            game = Playthrough.copy_of(self._positions, lane)
            cause = game.why_not(cell if 0 <= cell <= self._rules.cells else None)
            raise UsageError(f"cell {cell} is illegal in game {lane}: {cause}")

    def reset(self, mask: ArrayLike | None = None) -> None:
        """Start games again.

        Args:
            mask: A bool for each game, true where it should start again. By default all do.

        Example:
            >>> env = connectgen.Env("tictactoe", 2)
            >>> env.reset(env.done)
        """
        self._positions.reset(self._lanes[self._mask(mask)])

    def load(self, lines: Any, mask: ArrayLike | None = None) -> None:
        """Set games to given positions. A bad line raises UsageError, and changes nothing.

        Args:
            lines: The positions, each as moves or as a board. Give one for each masked game, one
                for each game, or one for them all.
            mask: A bool for each game, true where it should be set. By default all are.

        Example:
            >>> env = connectgen.Env("tictactoe", 2)
            >>> env.load(["5", "1 5"])
            >>> env.side.tolist()
            [1, 0]
        """
        texts = lines_of(lines)
        lanes = self._lanes[self._mask(mask)]
        if len(texts) == len(self):
            texts = [texts[lane] for lane in lanes.tolist()]
        if len(texts) not in (1, len(lanes)):
            raise UsageError(f"there are {len(texts):,} lines for {len(lanes):,} games")
        if not len(lanes):
            return
        loaded = Positions(self._rules, len(texts))
        read = Lines.of(self._rules, texts, loaded)
        if not read.valid.all():
            row = int(read.valid.argmin())
            raise UsageError(f"the line for game {lanes[row]}: {read.fault(row)}")
        self._positions.as_bytes[lanes] = loaded.as_bytes

    def choose(self, player: Player, mask: ArrayLike | None = None) -> Array:
        """Ask a player for its move in each game. An engine that resigns loses that game at once.

        Args:
            player: Any player, such as 3, "mcts:sims=200" or a `Net`.
            mask: A bool for each game, true where the player should be asked. By default all are.

        Returns:
            A cell for each game. One that is over, or is not masked, gets the pass.

        Example:
            >>> env = connectgen.Env("tictactoe")
            >>> env.load("1 4 2 5")
            >>> env.choose(5).tolist()
            [2]
        """
        spec = parse_player(player)
        live = np.flatnonzero(~self.done & self._mask(mask))
        passing = self._rules.cells
        cells = np.full(len(self), passing)
        cells[live] = self._players.choose(spec, self._positions, live, self._streams)
        resigned = np.flatnonzero(cells == RESIGN)
        if len(resigned):
            self._positions.play(resigned, cells[resigned])
            cells[resigned] = passing
        return cells

    def planes_for(self, sides: ArrayLike) -> Array:
        """Show each game to a side that need not be the one to move.

        Args:
            sides: For each game, 0 for X or 1 for O.

        Returns:
            The planes as those sides see them. One that is not to move has no legal cell.

        Example:
            >>> env = connectgen.Env("tictactoe")
            >>> env.step([4])
            >>> own_stones = env.planes_for([0])[0, 0]
            >>> int(own_stones.sum())
            1
        """
        viewers = self._for_each_game(sides, "sides", INTEGERS, "0 or 1")
        if (viewers >> 1).any():  # only 0 and 1 shift to 0
            raise UsageError("sides must hold 0 for X or 1 for O")
        return self._stepper.planes_for(viewers)

    def close(self) -> None:
        """End any outside engine that `choose` has started.

        Example:
            >>> connectgen.Env("tictactoe").close()
        """
        self._players.close()

    def _field(self, name: str, kind: type) -> Array:
        """Return a copy of one field of every position."""
        return self._positions.records[name].astype(kind)

    def _mask(self, mask: ArrayLike | None) -> Array:
        """Return a user's mask in the form that kernels take. None stands for all the games."""
        if mask is None:
            return self._all
        return self._for_each_game(mask, "mask", BOOLS, "a bool").copy()

    def _for_each_game(self, values: ArrayLike, name: str, kinds: str, each: str) -> Array:
        """Return the argument `name` as an array, if it has a value of these `kinds` for each game.

        `each` is such a value in words, for the error.
        """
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
