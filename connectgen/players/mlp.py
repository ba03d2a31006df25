"""`mlp`: a network with one hidden layer, which gives each move a probability."""

from typing import NamedTuple

import numpy as np

from connectgen.core.batch import Array
from connectgen.core.stop import Stop
from connectgen.engine.positions import Positions, View
from connectgen.games.spec import Rules
from connectgen.jit.decorators import kernel
from connectgen.players.interface import Verdicts
from connectgen.players.learned import Learned
from connectgen.players.spec import PlayerSpec


class Network(NamedTuple):
    hidden_weights: Array  # by input and hidden unit
    hidden_bias: Array
    output_weights: Array  # by hidden unit and move
    output_bias: Array
    habits: Array  # added to the output of a move that wins, and of one that blocks a win


def network_inputs(view: View) -> Array:
    """Five planes of flags: own stones, the opponent's, legal moves, wins, and threats."""
    planes = [
        view.board > 0,
        view.board < 0,
        view.legal[:, :-1],
        view.lines[:, 0],
        view.lines[:, 1],
    ]
    return np.concatenate(planes, axis=1)


def log_odds(network: Network, view: View) -> Array:
    """The network's output for each move, NaN where it is illegal."""
    output = np.empty(view.legal.shape, np.float32)
    _forward(network, network_inputs(view), np.empty_like(network.hidden_bias), output)
    output[:, :-1] += (view.lines * network.habits[:, None]).sum(axis=1)
    return np.where(view.legal, np.nan_to_num(output), np.nan)


class Mlp(Learned):
    def __init__(self, spec: PlayerSpec, rules: Rules, stop: Stop) -> None:
        super().__init__(spec, rules, stop)
        units, moves = self.model.array("hidden_bias").size, rules.cells + 1
        shapes = ((5 * rules.cells, units), (units,), (units, moves), (moves,), (2,))
        self.network = Network(*map(self.model.array, Network._fields, shapes))

    def favour(self, positions: Positions, lanes: Array) -> Array:
        output = log_odds(self.network, positions.view(lanes, lines=True)).astype(float)
        odds = np.exp(output - np.nanmax(output, axis=1, keepdims=True, initial=-np.inf))
        chances: Array = odds / np.nansum(odds, axis=1, keepdims=True)
        return chances

    def has_opinion(self) -> bool:
        return False

    def think(self, positions: Positions, lanes: Array, streams: Array, detail: int) -> Verdicts:
        verdicts = super().think(positions, lanes, streams, detail)
        verdicts.value[:] = np.nan  # it imitates moves, and has no opinion on who is winning
        return verdicts


@kernel
def _forward(network: Network, inputs: Array, hidden: Array, output: Array) -> None:
    """Row by row and in a fixed order: with BLAS, a result could depend on the batch's size."""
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
