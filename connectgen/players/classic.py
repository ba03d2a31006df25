"""The players `qtable` and `mlp`: each plays the legal move that its model file likes best.

Neither searches. A Q-table holds a value for every move of every board, so it suits only tiny
games. An MLP (multi-layer perceptron) is a small network that has learned to imitate a dataset's
moves.
"""

from abc import abstractmethod
from pathlib import Path
from typing import NamedTuple

import numpy as np

from connectgen.core.batch import Array
from connectgen.core.errors import UsageError
from connectgen.core.stop import Stop
from connectgen.games.playing.positions import Positions, View
from connectgen.games.registry import PRESETS
from connectgen.games.spec import Rules
from connectgen.jit.decorators import kernel
from connectgen.jit.rng import sample
from connectgen.players.identity import SHIPPED_TABLE
from connectgen.players.interface import POLICY, Player, Verdicts, best_moves
from connectgen.players.model_file import load_model
from connectgen.players.spec import PlayerSpec

MAX_CELLS = 12  # of a board that has a Q-table
INPUT_PLANES = 5  # of an MLP: see `network_inputs`


class Learned(Player):
    """A player that loads a model file, and plays by the scores that it gives the moves."""

    def __init__(self, spec: PlayerSpec, rules: Rules, stop: Stop) -> None:
        super().__init__(spec, rules, stop)
        self.model = load_model(self.file(), spec.name, rules, spec.digest)

    def file(self) -> Path:
        """Return the path of the model file."""
        return Path(self.spec["path"])

    @abstractmethod
    def move_scores(self, positions: Positions, lanes: Array) -> Array:
        """Return how much the model likes each move: a row a lane, with NaN where illegal."""

    def think(self, positions: Positions, lanes: Array, streams: Array, detail: int) -> Verdicts:
        """Choose at random among the best moves, or among the worst with `mode=worst`."""
        verdicts = Verdicts.blank(self.rules, len(lanes), POLICY)
        scores = verdicts.scores
        scores[:] = self.move_scores(positions, lanes)
        verdicts.policy[:] = best_moves(-scores if self.spec["mode"] == "worst" else scores)
        verdicts.move[:] = sample(verdicts.policy, streams, lanes)
        verdicts.value[:] = np.clip(scores[np.arange(len(lanes)), verdicts.move], -1, 1)
        return verdicts


def table_shape(rules: Rules) -> tuple[int, int, int]:
    """Return the shape of a game's Q-tables, or refuse a game that is too large for them.

    They are by side, board and cell. A board is a number in base 3, where 1 is X and 2 is O. Both
    sides' tables hold values for X: X looks for the largest, and O for the smallest.
    """
    board_says_all = rules.line_length or (rules.takes_boards and not rules.state_planes)
    if not board_says_all or rules.has_pass or rules.cells > MAX_CELLS:
        raise UsageError(
            f"a Q-table for {rules} cannot fit: it takes boards of up to {MAX_CELLS} cells whose "
            "stones say all about a position, such as tictactoe or 4x3; for other games, train "
            "an mlp"
        )
    return 2, 3**rules.cells, rules.cells


class QTable(Learned):
    """A player that looks each move's value up in a table from `train qtable`."""

    def __init__(self, spec: PlayerSpec, rules: Rules, stop: Stop) -> None:
        super().__init__(spec, rules, stop)
        self.tables = self.model.array("tables", table_shape(rules))

    def file(self) -> Path:
        """Return the user's file, or else the tic-tac-toe table that comes with connectgen."""
        if not self.spec["path"] and self.rules != PRESETS["tictactoe"]:
            raise UsageError(
                f"the table that comes with connectgen is for tictactoe, not {self.rules}: "
                "give qtable:path=FILE, from train qtable"
            )
        return Path(self.spec["path"] or SHIPPED_TABLE)

    def move_scores(self, positions: Positions, lanes: Array) -> Array:
        """Look the moves' values up, and turn them to the mover's point of view."""
        cells = self.rules.cells
        digits = positions.records["board"][lanes, :cells] % 3  # O's -1 becomes 2
        boards = digits @ 3 ** np.arange(cells)
        sides = positions.records["side"][lanes]
        values = self.tables[sides, boards] * np.where(sides, -1, 1)[:, None]
        with_pass = np.pad(values, ((0, 0), (0, 1)))
        return np.where(positions.view(lanes).legal, with_pass, np.nan)


class Network(NamedTuple):
    """The weights of an MLP, which has one hidden layer of rectified linear units."""

    hidden_weights: Array  # by input and hidden unit
    hidden_bias: Array
    output_weights: Array  # by hidden unit and move
    output_bias: Array
    habits: Array  # two bonuses to a move's output: for winning, and for blocking a win


def network_inputs(view: View) -> Array:
    """Return an MLP's input flags: own stones, the opponent's, legal moves, wins and threats."""
    planes = [
        view.board > 0,
        view.board < 0,
        view.legal[:, :-1],
        view.lines[:, 0],
        view.lines[:, 1],
    ]
    return np.concatenate(planes, axis=1)


def log_odds(network: Network, view: View) -> Array:
    """Return the network's output for each move, with NaN where the move is illegal."""
    output = np.empty(view.legal.shape, np.float32)
    _forward(network, network_inputs(view), np.empty_like(network.hidden_bias), output)
    output[:, :-1] += (view.lines * network.habits[:, None]).sum(axis=1)
    return np.where(view.legal, np.nan_to_num(output), np.nan)


class Mlp(Learned):
    """A player whose network, from `train mlp`, gives each move a probability."""

    def __init__(self, spec: PlayerSpec, rules: Rules, stop: Stop) -> None:
        super().__init__(spec, rules, stop)
        units = self.model.array("hidden_bias").size
        moves = rules.cells + 1
        shapes = ((INPUT_PLANES * rules.cells, units), (units,), (units, moves), (moves,), (2,))
        self.network = Network(*map(self.model.array, Network._fields, shapes))

    def move_scores(self, positions: Positions, lanes: Array) -> Array:
        """Return the softmax of the network's outputs over the legal moves."""
        output = log_odds(self.network, positions.view(lanes, lines=True)).astype(float)
        odds = np.exp(output - np.nanmax(output, axis=1, keepdims=True, initial=-np.inf))
        chances: Array = odds / np.nansum(odds, axis=1, keepdims=True)
        return chances

    def has_opinion(self) -> bool:
        """Return False: it imitates moves, and cannot say who is winning."""
        return False

    def think(self, positions: Positions, lanes: Array, streams: Array, detail: int) -> Verdicts:
        """Choose as any learned player does, but give no value, since a probability is not one."""
        verdicts = super().think(positions, lanes, streams, detail)
        verdicts.value[:] = np.nan
        return verdicts


@kernel
def _forward(network: Network, inputs: Array, hidden: Array, output: Array) -> None:
    """Run the network's two layers on each row of `inputs`. `hidden` is scratch space.

    It adds in a fixed order. With BLAS, a result could depend on the size of the batch.
    """
    for row in range(len(inputs)):
        for unit in range(len(hidden)):
            hidden[unit] = network.hidden_bias[unit]
        for flag in range(inputs.shape[1]):
            if inputs[row, flag]:
                for unit in range(len(hidden)):
                    hidden[unit] += network.hidden_weights[flag, unit]
        for move in range(output.shape[1]):
            output[row, move] = network.output_bias[move]
        for unit in range(len(hidden)):
            if hidden[unit] > 0:
                for move in range(output.shape[1]):
                    output[row, move] += hidden[unit] * network.output_weights[unit, move]
