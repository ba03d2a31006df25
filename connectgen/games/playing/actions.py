"""Actions: a game's moves, numbered by their names, for playing one game from Python.

A *cell* is a move's number in the engine. An *action* is a cell, except where cells share a name:
under gravity it is a column. In a game with a pass, that is the last action.

The kernels here are called once a move, so `fixed_for` skips numba's dispatch on types. They take
their one position in an array, `records`, which numba unpacks faster than a lone record.
"""

from collections.abc import Callable
from functools import cached_property, lru_cache, partial

import numpy as np

from connectgen.core.batch import Array
from connectgen.games.interface import Game, Position, build_game
from connectgen.games.playing.cells import name_table
from connectgen.games.playing.positions import Positions
from connectgen.games.spec import Rules
from connectgen.jit.decorators import fixed_for, inlined, kernel
from connectgen.jit.scalar import as_int

ILLEGAL = -1  # in place of a cell


class Actions:
    """The actions of one game. Get them from `actions_of`.

    Attributes:
        names: The name of each action.
        numbers: The action of each name.
        cells: A row for each action, of the cells that it can stand for. At most one is legal.
    """

    def __init__(self, rules: Rules) -> None:
        self.names = tuple(dict.fromkeys(name_table(rules)[: rules.cells + rules.has_pass]))
        self.numbers = {name: action for action, name in enumerate(self.names)}
        self.cells = _as_table([rules.cells_by_name[name.lower()] for name in self.names])
        # A table like `cells`, in which each cell is an action of its own.
        self._lone_cells = _as_table([[cell] for cell in range(rules.cells + 1)])
        self._game = build_game(rules)
        self._like = Positions(rules).records  # an example, for its type

    def action_player(self, records: Array) -> Callable[[int], bool]:
        """Return a function that plays an action if it is legal, and returns whether it was."""
        return partial(self._play, self._game, records, self.cells)

    def cell_player(self, records: Array) -> Callable[[int], bool]:
        """Return a function that plays a cell if it is legal, and returns whether it was."""
        return partial(self._play, self._game, records, self._lone_cells)

    def marker(self, records: Array, flags: Array) -> Callable[[], None]:
        """Return a function that sets a bool in `flags` for each action, true if it is legal."""
        return partial(self._mark, self._game, records, self.cells, flags)

    @cached_property
    def _play(self) -> Callable[..., bool]:
        """The kernel `_play`, compiled for this game."""
        return fixed_for(_play, self._game, self._like, self.cells, 0)

    @cached_property
    def _mark(self) -> Callable[..., None]:
        """The kernel `_mark`, compiled for this game."""
        return fixed_for(_mark, self._game, self._like, self.cells, np.empty(1, np.bool_))


@lru_cache(maxsize=16)
def actions_of(rules: Rules) -> Actions:
    """Return the actions of the game that has these rules."""
    return Actions(rules)


def _as_table(rows: list[list[int]]) -> Array:
    """Return lists of cells as the rows of an array. A short list is repeated to fill its row."""
    width = max(map(len, rows))
    return np.array([np.resize(row, width) for row in rows], np.int16)


@inlined
def _legal_cell(game: Game, pos: Position, cells: Array, row: int) -> int:
    """Return the cell in one row of a table that is legal, or ILLEGAL if none is."""
    if not pos.end:
        for column in range(cells.shape[1]):
            if game.is_legal(pos, cells[row, column]):
                return as_int(cells[row, column])
    return ILLEGAL


@kernel
def _play(game: Game, records: Array, cells: Array, row: int) -> bool:
    """Play the legal cell in one row of a table, and return whether there was one."""
    pos = records[0]
    cell = _legal_cell(game, pos, cells, row) if 0 <= row < len(cells) else ILLEGAL
    if cell != ILLEGAL:
        game.play(pos, cell)
    return cell != ILLEGAL


@kernel
def _mark(game: Game, records: Array, cells: Array, flags: Array) -> None:
    """Set a flag for each row of a table, true if the row has a legal cell."""
    for row in range(len(cells)):
        flags[row] = _legal_cell(game, records[0], cells, row) != ILLEGAL
