"""Moves that come from outside, checked against the rules: a step at a time, or whole sequences."""

from connectgen.core.batch import Array
from connectgen.games.interface import Game, Position
from connectgen.games.outcomes import Outcomes, note_outcome
from connectgen.games.positions import Positions
from connectgen.games.spec import Rules
from connectgen.jit.decorators import inlined, kernel
from connectgen.jit.machine import unaliased
from connectgen.jit.pinning import Pins, pinned, pins_of

NO_FAULT = -1


def step_checked(positions: Positions, cells: Array) -> int:
    """Move in every unfinished lane, or else in none. Returns the first illegal lane."""
    return _step(positions.game, pins_of(positions.game), positions.records, cells)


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
