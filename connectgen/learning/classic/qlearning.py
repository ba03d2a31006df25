"""Tabular Q-learning on small boards.

Both tables hold values for X: X's table is maximised and O's minimised. Each finished game is
fed back from its last move to its first, with a reward of +1, -1 or 0 for that last move.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from connectgen.core.batch import Array, Batch
from connectgen.core.errors import Argument, UsageError
from connectgen.games.interface import Game, Position, stone_of
from connectgen.games.playing.cells import cell_table
from connectgen.games.playing.positions import Positions
from connectgen.games.spec import Rules
from connectgen.jit import rng
from connectgen.jit.decorators import jitted, kernel
from connectgen.players.classic import MAX_CELLS, table_shape
from connectgen.players.model_file import Header, Model

MODES = ("random", "best", "worst")
AT_RANDOM, BEST, WORST = range(3)
UPDATE_RULES = ("reply", "original")
POWERS = 3 ** np.arange(MAX_CELLS)  # a board's row in a table has a digit for each cell
_GAMES_A_CALL = 50_000  # a kernel cannot be interrupted, so keep each call short


@dataclass(frozen=True)
class Method:
    """How the tables are updated, and how each side moves while they are."""

    alpha: float  # the learning rate
    gamma: float  # the discount
    rule: str  # one of UPDATE_RULES
    mode_x: str  # one of MODES
    mode_o: str

    def __post_init__(self) -> None:
        for name, value in (("alpha", self.alpha), ("gamma", self.gamma)):
            if not 0 < value <= 1:
                raise UsageError(Argument(name), f" must be above 0 and at most 1, not {value}")
        if self.rule not in UPDATE_RULES:
            known = " or ".join(UPDATE_RULES)
            raise UsageError(Argument("rule"), f" takes {known}, not {self.rule!r}")
        for mode in (self.mode_x, self.mode_o):
            if mode not in MODES:
                raise UsageError(f"a side's mode is one of {', '.join(MODES)}, not {mode!r}")


class Stage(NamedTuple):
    """A point on the learning curve."""

    games: int
    epsilon: float | None  # None for recorded games
    x_wins: int
    o_wins: int
    draws: int


class _Memory(NamedTuple):
    """What the kernels learn with: the tables, the update, and a trace of the current game."""

    tables: Array  # by side, board and move
    alpha: float
    gamma: float
    is_original: bool
    # The trace, by ply.
    boards: Array  # each as a number in base 3
    sides: Array  # who is to move
    legal: Array  # the legal moves
    counts: Array  # of the legal moves


class QLearner:
    """Learns a Q-table for each side, from nothing or from the model `start`."""

    def __init__(self, rules: Rules, method: Method, start: Model | None = None) -> None:
        shape = table_shape(rules)
        tables = start.array("tables", shape).copy() if start else np.zeros(shape, np.float32)
        self.model = Model(Header("qtable", rules), {"tables": tables})  # it changes as they do
        self.rules = rules
        positions = Positions(rules)
        self.game = positions.game
        self.pos = positions.records[0]
        self.played = 0
        self.modes = np.array([MODES.index(method.mode_x), MODES.index(method.mode_o)])
        plies = rules.max_plies + 1
        self.memory = _Memory(
            tables,
            method.alpha,
            method.gamma,
            is_original=method.rule == "original",
            boards=np.zeros(plies, np.int64),
            sides=np.zeros(plies, np.int64),
            legal=np.zeros((plies, rules.cells + 1), np.int64),
            counts=np.zeros(plies, np.int64),
        )

    def practise(self, schedule: Sequence[tuple[int, float]], seed: int) -> Iterator[Stage]:
        """Play and learn from so many games at each epsilon, the chance of a random move."""
        for games, epsilon in schedule:
            for done in range(0, games, _GAMES_A_CALL):
                numbers = self.played + np.arange(min(_GAMES_A_CALL, games - done))
                streams = rng.streams_for(seed, rng.PLAYING, numbers)
                results = np.empty_like(numbers)
                _practise(self.game, self.pos, self.memory, self.modes, epsilon, streams, results)
                yield self._stage(results, epsilon)

    def study(self, batch: Batch) -> Stage:
        """Learn from recorded games, which must be legal and have a result."""
        cells = cell_table(self.rules)[batch.moves]
        _study(self.game, self.pos, self.memory, cells, batch.offsets, batch.result)
        return self._stage(batch.result, None)

    def _stage(self, results: Array, epsilon: float | None) -> Stage:
        """Count these games, and return their point on the learning curve."""
        self.played += len(results)
        o_wins, draws, x_wins = np.bincount(results + 1, minlength=3).tolist()
        return Stage(self.played, epsilon, x_wins, o_wins, draws)


@kernel
def _practise(
    game: Game,
    pos: Position,
    memory: _Memory,
    modes: Array,
    epsilon: float,
    streams: Array,
    results: Array,
) -> None:
    """Play a game for each random stream, learn from it, and note its result."""
    for row, stream in enumerate(streams):
        game.copy(pos, game.start)
        while not pos.end:
            _trace(game, pos, memory)
            side = pos.side
            if modes[side] == AT_RANDOM or rng.uniform(stream) < epsilon:
                game.play_at_random(pos, stream)
            else:
                rng.shuffle(stream, memory.legal[pos.ply], memory.counts[pos.ply])  # for ties
                sign = stone_of(side) * (1 if modes[side] == BEST else -1)
                game.play(pos, _extreme_move(memory, side, pos.ply, sign))
        _feed_back(game, pos, memory, pos.result)
        results[row] = pos.result


@kernel
def _study(
    game: Game, pos: Position, memory: _Memory, cells: Array, offsets: Array, results: Array
) -> None:
    """Replay each recorded game, and learn from it."""
    for row, result in enumerate(results):
        game.copy(pos, game.start)
        for cell in cells[offsets[row] : offsets[row + 1]]:
            _trace(game, pos, memory)
            game.play(pos, cell)
        _feed_back(game, pos, memory, result)


@jitted
def _trace(game: Game, pos: Position, memory: _Memory) -> None:
    """Add the position's board, side and legal moves to the trace."""
    board = 0
    for cell in range(game.cells):
        board += POWERS[cell] * (pos.board[cell] % 3)
    memory.boards[pos.ply] = board
    memory.sides[pos.ply] = pos.side
    memory.counts[pos.ply] = game.legal_moves(pos, memory.legal[pos.ply])


@jitted
def _extreme_move(memory: _Memory, table: int, ply: int, sign: int) -> int:
    """Return the first legal move with the largest value, or for a sign of -1 the smallest."""
    values = memory.tables[table, memory.boards[ply]]
    moves = memory.legal[ply]
    best: int = moves[0]
    for move in moves[1 : memory.counts[ply]]:
        if sign * values[move] > sign * values[best]:
            best = move
    return best


@jitted
def _feed_back(game: Game, pos: Position, memory: _Memory, reward: int) -> None:
    """Update the value of each move of the traced game, from the last to the first."""
    for ply in range(pos.ply - 1, -1, -1):
        for table in range(2):
            if not memory.is_original and table != memory.sides[ply]:  # only the mover's learns
                continue
            target = float(reward)
            if ply + 1 < pos.ply:
                # The original looks ahead in the same table, as if its owner moved again.
                ahead = table if memory.is_original else memory.sides[ply + 1]
                reply = _extreme_move(memory, ahead, ply + 1, stone_of(ahead))
                target = memory.gamma * memory.tables[ahead, memory.boards[ply + 1], reply]
            values = memory.tables[table, memory.boards[ply]]
            move = pos.moves[ply]
            values[move] += memory.alpha * (target - values[move])
