"""Moves that come from outside, checked against the rules: a step at a time, or whole sequences."""

from collections.abc import Callable
from functools import lru_cache, partial
from typing import Any

import numpy as np

from connectgen.core.batch import Array
from connectgen.engine.planes import Planes, fill_planes
from connectgen.engine.positions import Positions
from connectgen.games.interface import Game, Position
from connectgen.games.outcomes import Outcomes, note_outcome
from connectgen.games.spec import Rules
from connectgen.jit.decorators import fixed_for, inlined, kernel
from connectgen.jit.pinning import Pins, pinned, pins_of
from connectgen.jit.scalar import unaliased

NO_FAULT = -1


def step_checked(positions: Positions, cells: Array) -> int:
    """Move in every unfinished lane, or else in none. Returns the first illegal lane."""
    return _stepper(positions.rules)(positions.records, cells.astype(np.int64))


def all_planes(positions: Positions) -> Array:
    planes = Planes.blank(positions.rules, len(positions.records))
    _drawer(positions.rules)(positions.records, planes)
    return planes.shaped(positions.rules)


@lru_cache(maxsize=16)
def _stepper(rules: Rules) -> Callable[[Array, Array], int]:
    return _bound(_step, Positions(rules), np.empty(1, np.int64))


@lru_cache(maxsize=16)
def _drawer(rules: Rules) -> Callable[[Array, Planes], None]:
    return _bound(_draw, Positions(rules), Planes.blank(rules, 1))


def _bound(kernel: Callable[..., Any], like: Positions, last: Any) -> Callable[..., Any]:
    """The kernel without numba's dispatch, which costs as much as stepping hundreds of games."""
    game, pins = like.game, pins_of(like.game)
    return partial(fixed_for(kernel, game, pins, like.records, last), game, pins)


def check_sequences(rules: Rules, cells: Array, offsets: Array, passes_implied: bool) -> Outcomes:
    """Play each sequence up to its first illegal cell. `plies` counts the cells that were taken."""
    scratch, outcomes = Positions(rules), Outcomes.blank(len(offsets) - 1)
    _check(scratch.game, scratch.records[0], cells, offsets, passes_implied, outcomes)
    return outcomes


@inlined
def _allows(game: Game, pos: Position, cell: int) -> bool:
    return 0 <= cell <= game.cells and game.is_legal(pos, cell)


@kernel
def _step(game: Game, pins: Pins, records: Array, cells: Array) -> int:
    unaliased()
    game = pinned(game, pins)
    for lane in range(len(records)):
        if not records[lane].end and not _allows(game, records[lane], cells[lane]):
            return lane
    for lane in range(len(records)):
        if not records[lane].end:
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
def _check(
    game: Game,
    pos: Position,
    cells: Array,
    offsets: Array,
    passes_implied: bool,
    outcomes: Outcomes,
) -> None:
    for row in range(len(offsets) - 1):
        game.copy(pos, game.start)
        taken = 0
        while not pos.end and offsets[row] + taken < offsets[row + 1]:
            cell = cells[offsets[row] + taken]
            if passes_implied and game.is_legal(pos, game.cells):
                cell = game.cells
            elif _allows(game, pos, cell):
                taken += 1
            else:
                break
            game.play(pos, cell)
        note_outcome(pos, outcomes, row)
        outcomes.plies[row] = taken
