"""Moves that come from outside, checked against the rules: a step at a time, or whole sequences."""

from collections.abc import Callable
from functools import lru_cache, partial
from typing import Any, NamedTuple

import numpy as np

from connectgen.core.batch import Array
from connectgen.games.interface import Game, Position
from connectgen.games.outcomes import Outcomes, note_outcome
from connectgen.games.playing.planes import Planes, fill_planes
from connectgen.games.playing.positions import Positions
from connectgen.games.spec import Rules
from connectgen.jit.decorators import fixed_for, inlined, kernel
from connectgen.jit.methods import Pins, pinned, pins_of
from connectgen.jit.scalar import as_int, unaliased, unsigned

NO_FAULT = -1


def step_checked(positions: Positions, cells: Array, mask: Array) -> int:
    """Move in each unfinished lane of the mask, or else in none. Returns the first illegal lane."""
    return _stepper(positions.rules)(positions.records, cells.astype(np.int64), mask)


def all_planes(positions: Positions) -> Array:
    planes = Planes.blank(positions.rules, len(positions.records))
    _drawer(positions.rules)(positions.records, planes)
    return planes.shaped(positions.rules)


@lru_cache(maxsize=16)
def _stepper(rules: Rules) -> Callable[[Array, Array, Array], int]:
    return _bound(_step, Positions(rules), np.empty(1, np.int64), np.empty(1, np.bool_))


@lru_cache(maxsize=16)
def _drawer(rules: Rules) -> Callable[[Array, Planes], None]:
    return _bound(_draw, Positions(rules), Planes.blank(rules, 1))


def _bound(kernel: Callable[..., Any], like: Positions, *more: Any) -> Callable[..., Any]:
    """The kernel without numba's dispatch, which costs as much as stepping hundreds of games."""
    game = like.game
    pins = pins_of(like.game)
    return partial(fixed_for(kernel, game, pins, like.records, *more), game, pins)


class Played(NamedTuple):
    outcomes: Outcomes
    taken: Array  # by sequence, the number of its cells that were legal
    moves: Array  # all that were made, one sequence after another


def play_sequences(
    rules: Rules,
    cells: Array,
    offsets: Array,
    passes_implied: bool,
    by_name: bool = False,
    positions: Positions | None = None,
) -> Played:
    """Play each sequence up to its first illegal cell, in its own lane of any `positions`.

    With `by_name`, a cell stands for whichever cell of its name is legal, as under gravity.
    """
    into = positions or Positions(rules)
    count = len(offsets) - 1
    moves = np.empty(offsets[-1] * (1 + passes_implied), np.int16)
    played = Played(Outcomes.blank(count), np.empty(count, np.int32), moves)
    namesakes = _next_of_name(rules) if by_name else np.full(rules.cells + 1, -1)
    made = _play(into.game, into.records, cells, offsets, passes_implied, namesakes, played)
    return played._replace(moves=moves[:made])


@lru_cache(maxsize=16)
def _next_of_name(rules: Rules) -> Array:
    following = np.full(rules.cells + 1, -1)
    for cells in rules.cells_by_name.values():
        following[cells[:-1]] = cells[1:]
    return following


@inlined
def _allows(game: Game, pos: Position, cell: int) -> bool:
    return 0 <= cell <= game.cells and game.is_legal(pos, cell)


@kernel
def _step(game: Game, pins: Pins, records: Array, cells: Array, mask: Array) -> int:
    unaliased()
    game = pinned(game, pins)
    for lane in range(len(records)):
        if mask[lane] and not records[lane].end and not _allows(game, records[lane], cells[lane]):
            return lane
    for lane in range(len(records)):
        if mask[lane] and not records[lane].end:
            game.play(records[lane], cells[lane])
    return NO_FAULT


@kernel
def _draw(game: Game, pins: Pins, records: Array, planes: Planes) -> None:
    unaliased()
    game = pinned(game, pins)
    for lane in range(len(records)):
        game.fetch(records[min(lane + 2, len(records) - 1)])
        game.mark_legal(records[lane], planes.scratch, planes.legal)
        fill_planes(game, records[lane], planes, lane)


@kernel
def _play(
    game: Game, records: Array, cells: Array, offsets: Array, passes_implied: bool,
    namesakes: Array, played: Played,
) -> int:  # fmt: skip
    made = 0
    for row in range(len(offsets) - 1):
        pos = records[min(row, len(records) - 1)]
        at = as_int(offsets[row])
        game.copy(pos, game.start)
        while not pos.end and at < offsets[row + 1]:
            cell = as_int(cells[unsigned(at)])
            while 0 <= cell <= game.cells and not game.is_legal(pos, cell):
                cell = namesakes[unsigned(cell)]
            if 0 <= cell <= game.cells:
                at += 1
            elif passes_implied and game.is_legal(pos, game.cells):
                cell = game.cells
            else:
                break
            game.play(pos, cell)
            played.moves[unsigned(made)] = cell
            made = made + 1
        note_outcome(pos, played.outcomes, row)
        played.taken[row] = at - offsets[row]
    return made
