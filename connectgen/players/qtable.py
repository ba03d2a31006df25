"""`qtable`: look every move up in the tables that Q-learning filled."""

from pathlib import Path

import numpy as np

from connectgen.core.batch import Array
from connectgen.core.errors import UsageError
from connectgen.core.stop import Stop
from connectgen.engine.positions import Positions
from connectgen.games.registry import PRESETS
from connectgen.games.spec import Rules
from connectgen.players.learned import Learned
from connectgen.players.spec import PlayerSpec

MAX_CELLS = 12
SHIPPED = Path(__file__).with_name("tictactoe.npz")  # from `train qtable --seed 1`


def table_shape(rules: Rules) -> tuple[int, int, int]:
    """By side, board and cell. A board is a number in base 3, where 1 is X and 2 is O.

    Both tables hold values for X: X looks for the largest, O for the smallest.
    """
    if not rules.line_length or rules.cells > MAX_CELLS:
        raise UsageError(
            f"a Q-table for {rules} cannot fit: it takes connect boards of up to {MAX_CELLS} "
            "cells, such as tictactoe or 4x3; for other games, train an mlp"
        )
    return 2, 3**rules.cells, rules.cells


class QTable(Learned):
    def __init__(self, spec: PlayerSpec, rules: Rules, stop: Stop) -> None:
        super().__init__(spec, rules, stop)
        self.tables = self.model.array("tables", table_shape(rules))

    def file(self) -> Path:
        if not self.spec["path"] and self.rules != PRESETS["tictactoe"]:
            raise UsageError(
                f"the table that comes with connectgen is for tictactoe, not {self.rules}: "
                "give qtable:path=FILE, from train qtable"
            )
        return Path(self.spec["path"] or SHIPPED)

    def favour(self, positions: Positions, lanes: Array) -> Array:
        cells = self.rules.cells
        boards = positions.records["board"][lanes, :cells] % 3 @ 3 ** np.arange(cells)
        sides = positions.records["ply"][lanes] & 1
        values = self.tables[sides, boards] * np.where(sides, -1, 1)[:, None]
        return np.where(positions.view(lanes).legal, np.pad(values, ((0, 0), (0, 1))), np.nan)
