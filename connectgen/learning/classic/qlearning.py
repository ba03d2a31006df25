"""Tabular Q-learning on small connect boards.

Both tables hold values for X: X's table is maximised and O's minimised. Each finished game is
fed back from its last move to its first, with a reward of +1, -1 or 0 for that last move.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from connectgen.core.batch import Array, Batch
from connectgen.core.errors import UsageError
from connectgen.engine.cells import cell_table
from connectgen.engine.positions import Positions
from connectgen.games.interface import Game, Position, stone_of
from connectgen.games.spec import Rules
from connectgen.jit import rng
from connectgen.jit.decorators import jitted, kernel
from connectgen.players.classic import MAX_CELLS, table_shape
from connectgen.players.model_file import Header, Model

MODES = ("random", "best", "worst")
AT_RANDOM, BEST, WORST = range(3)
UPDATE_RULES = ("reply", "original")
POWERS = 3 ** np.arange(MAX_CELLS)
_GAMES_A_CALL = 50_000  # a kernel cannot be interrupted, so keep each call short


@dataclass(frozen=True)
class Method:
    alpha: float
    gamma: float
    rule: str
    mode_x: str
    mode_o: str

    def __post_init__(self) -> None:
        for name, value in (("--alpha", self.alpha), ("--gamma", self.gamma)):
            if not 0 < value <= 1:
                raise UsageError(f"{name} must be above 0 and at most 1, not {value}")
        if self.rule not in UPDATE_RULES:
            raise UsageError(f"--rule takes {' or '.join(UPDATE_RULES)}, not {self.rule!r}")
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
    tables: Array
    alpha: float
    gamma: float
    original: bool
    # The game being fed back, by ply.
    boards: Array
    legal: Array
    counts: Array


class QLearner:
    def __init__(self, rules: Rules, method: Method, start: Model | None = None) -> None:
        shape = table_shape(rules)
        tables = start.array("tables", shape).copy() if start else np.zeros(shape, np.float32)
        self.rules, self.positions, self.played = rules, Positions(rules), 0
        self.modes = np.array([MODES.index(method.mode_x), MODES.index(method.mode_o)])
        self.memory = _Memory(
            tables,
            method.alpha,
            method.gamma,
            method.rule == "original",
            np.zeros(rules.cells + 1, np.int64),
            np.zeros((rules.cells + 1, rules.cells), np.int64),
            np.zeros(rules.cells + 1, np.int64),
        )

    def model(self) -> Model:
        return Model(Header("qtable", self.rules), {"tables": self.memory.tables})

    def practise(self, games: int, epsilon: float, seed: int) -> Iterator[Stage]:
        """Play and learn. `epsilon` is the chance of a random move, whatever a side's mode."""
        for done in range(0, games, _GAMES_A_CALL):
            numbers = self.played + np.arange(min(_GAMES_A_CALL, games - done))
            streams, results = rng.streams_for(seed, rng.PLAYING, numbers), np.empty_like(numbers)
            pos = self.positions.records[0]
            _practise(self.positions.game, pos, self.memory, self.modes, epsilon, streams, results)
            yield self._stage(results, epsilon)

    def study(self, batch: Batch) -> Stage:
        """Learn from recorded games, which must be legal."""
        cells, pos = cell_table(self.rules)[batch.moves], self.positions.records[0]
        _study(self.positions.game, pos, self.memory, cells, batch.offsets, batch.result)
        return self._stage(batch.result, None)

    def _stage(self, results: Array, epsilon: float | None) -> Stage:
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
    for row in range(len(streams)):
        stream = streams[row]
        game.copy(pos, game.start)
        while not pos.end:
            _remember(game, pos, memory)
            mode = modes[pos.ply & 1]
            if mode == AT_RANDOM or rng.uniform(stream) < epsilon:
                game.play_at_random(pos, stream)
            else:
                rng.shuffle(stream, memory.legal[pos.ply], memory.counts[pos.ply])  # for ties
                wish = stone_of(pos.ply & 1) * (1 if mode == BEST else -1)
                game.play(pos, _extreme_move(memory, pos.ply & 1, pos.ply, wish))
        _feed_back(game, pos, memory, pos.result)
        results[row] = pos.result


@kernel
def _study(
    game: Game, pos: Position, memory: _Memory, cells: Array, offsets: Array, results: Array
) -> None:
    for row in range(len(results)):
        game.copy(pos, game.start)
        for at in range(offsets[row], offsets[row + 1]):
            _remember(game, pos, memory)
            game.play(pos, cells[at])
        _feed_back(game, pos, memory, results[row])


@jitted
def _remember(game: Game, pos: Position, memory: _Memory) -> None:
    board = 0
    for cell in range(game.cells):
        board += POWERS[cell] * (pos.board[cell] % 3)
    memory.boards[pos.ply] = board
    memory.counts[pos.ply] = game.legal_moves(pos, memory.legal[pos.ply])


@jitted
def _extreme_move(memory: _Memory, table: int, ply: int, sign: int) -> int:
    """The first legal move with the largest value, or for a sign of -1 the smallest."""
    values, moves = memory.tables[table, memory.boards[ply]], memory.legal[ply]
    best: int = moves[0]
    for slot in range(1, memory.counts[ply]):
        if sign * values[moves[slot]] > sign * values[best]:
            best = moves[slot]
    return best


@jitted
def _feed_back(game: Game, pos: Position, memory: _Memory, reward: int) -> None:
    for ply in range(pos.ply - 1, -1, -1):
        for table in range(2):
            if not memory.original and table != ply & 1:
                continue
            target = float(reward)
            if ply + 1 < pos.ply:
                # The original looks ahead in the same table, as if its owner moved again.
                ahead = table if memory.original else 1 - table
                reply = _extreme_move(memory, ahead, ply + 1, stone_of(ahead))
                target = memory.gamma * memory.tables[ahead, memory.boards[ply + 1], reply]
            values, move = memory.tables[table, memory.boards[ply]], pos.moves[ply]
            values[move] += memory.alpha * (target - values[move])
