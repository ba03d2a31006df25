"""Positions with the move that was played in each: what a network learns from."""

from typing import Any, NamedTuple

import numpy as np

from connectgen.core.batch import Array
from connectgen.core.rows import Rows
from connectgen.engine.positions import View
from connectgen.games.spec import Rules


class Examples(NamedTuple):
    view: View
    move: Array
    held_out: Array

    def rows(self, which: Array) -> View:
        return View(*(part[which] for part in self.view))


def examples_of_table(table: Any, rules: Rules) -> tuple[Rows, Array]:
    """The usable rows of a `FeatureTable`, and a number for the game that each belongs to."""
    real = table.played.any(axis=1)  # hand-kept tables have rows of zeros after a draw
    played, move = table.played[real], table.next_move[real] - 1
    stones, row = np.count_nonzero(played, axis=1), np.arange(len(played))
    legal = rules.playable(played)

    # Such tables also give a game's last row the first move of the next game.
    leaked = np.zeros(len(played), np.bool_)
    leaked[:-1] = (stones[1:] == 1) & (played[row[1:], move[:-1]] != 0)
    opening = max((run.opening for run in table.manifest.runs), default=0) if table.manifest else 0
    keep = (move >= 0) & legal[row, move] & ~table.won[real] & ~leaked & (stones >= opening)

    rows = {
        "board": played * (1 - 2 * (stones & 1)).astype(np.int8)[:, None],
        "legal": np.pad(legal, ((0, 0), (0, 1))),
        "lines": np.stack([table.threat[real], table.win[real]], axis=1),
        "move": move,
    }
    games = np.cumsum(np.diff(stones, prepend=0) < 0)
    return {name: column[keep] for name, column in rows.items()}, games[keep]
