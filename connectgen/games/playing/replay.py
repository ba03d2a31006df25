"""Playing recorded games again: to judge them, and to look at the positions on the way.

`replay`, `replay_plainly`, `boards_after` and `final_owners` check every move, and stop at an
illegal one. The other public functions check no move that they play, so they must be given only
plies that `replay` has reached.

Most of those take two arrays, `games` and `plies`, and give a row for each pair. Row i is about the
batch's game at index `games[i]`, after `plies[i]` moves.
"""

import numpy as np

from connectgen.core.batch import Array, Batch, Targets, frozen
from connectgen.games.interface import Game, Position
from connectgen.games.outcomes import Outcomes, Recording, note_outcome
from connectgen.games.playing.cells import OFF_BOARD, cell_table
from connectgen.games.playing.planes import LAST_MOVE, PASSED, Planes, fill_planes
from connectgen.games.playing.positions import Positions, View, look
from connectgen.games.spec import Rules
from connectgen.jit.decorators import inlined, kernel
from connectgen.jit.scalar import unsigned

_LARGEST_VALUE = 1.001  # a search's value is from -1 to 1, with room here for rounding
_WEIGHT_TOLERANCE = 0.01  # how far from 1 the weights of a policy may add up
_NOT_NEGATIVE = 0xFFFF  # masking a cell with this spares numba's test for a negative index


def replay(rules: Rules, batch: Batch) -> Outcomes:
    """Play each game up to its end, its last move or its first illegal one, and say how it stood.

    The batch may hold any moves, even ones that are off the board.
    """
    quick_replay = rules.quick_replay()
    if not quick_replay:
        return replay_plainly(rules, batch)
    outcomes = Outcomes.blank(len(batch))
    quick_replay(*_prepare(rules, batch), outcomes)
    return outcomes


def replay_plainly(rules: Rules, batch: Batch) -> Outcomes:
    """Do as `replay` does, but always move by move, and never with a game's own faster loop."""
    no_boards = np.empty((0, rules.cells), np.int8)
    return _replay_until(rules, batch, batch.plies, no_boards)


def boards_after(rules: Rules, batch: Batch, plies: Array) -> Array:
    """Return each game's board after so many plies, or wherever `replay` stops sooner.

    A board is a row with an entry for each cell: +1 for X, -1 for O, and 0 if it is empty.
    """
    boards = np.empty((len(batch), rules.cells), np.int8)
    _replay_until(rules, batch, np.minimum(batch.plies, plies), boards)
    return boards


def final_owners(rules: Rules, batch: Batch) -> Array:
    """Return whose each cell is where `replay` stops: +1 for X and -1 for O."""
    owners = np.empty((len(batch), rules.cells), np.int8)
    _replay_until(rules, batch, batch.plies, owners, as_owners=True)
    return owners


def _replay_until(
    rules: Rules, batch: Batch, plies: Array, boards: Array, as_owners: bool = False
) -> Outcomes:
    """Play at most so many plies of each game, and fill `boards` as `_replay` does."""
    outcomes = Outcomes.blank(len(batch))
    _replay(*_prepare(rules, batch), plies.astype(np.int32), outcomes, boards, as_owners)
    return outcomes


def first_bad_target(rules: Rules, batch: Batch, legal_plies: Array) -> Array:
    """Return, for each game, the first ply whose target is unsound, or -1.

    A *target* is the value and the policy that a search recorded. A sound one has a value from -1
    to 1, and weights that add up to 1, on legal moves only. `legal_plies` says, by game, how many
    moves `replay` found legal. Only those are looked at.
    """
    found = np.full(len(batch), -1)
    targets = Targets(*map(frozen, batch.targets or Targets.none(len(batch.moves))))
    _check_targets(*_prepare(rules, batch), legal_plies, targets, found)
    return found


def view_plies(rules: Rules, batch: Batch, games: Array, plies: Array, lines: bool = False) -> View:
    """Return a view whose row i is the position of game `games[i]` after `plies[i]` moves.

    With `lines`, the view also marks the cells on which each side would complete a line.
    `replay` must have got that far. Rows that are in order of game and ply are the fastest.
    """
    view = View.blank(rules, len(games), lines)
    _visit_plies(Positions(rules, 0), batch, games, plies, view)
    return view


def sides_at(rules: Rules, batch: Batch, games: Array, plies: Array) -> Array:
    """Return who is to move in the positions that `view_plies` would show: 0 for X and 1 for O."""
    if rules.alternates:
        return plies.astype(np.int8) & 1
    sides = np.empty(len(games), np.int8)
    _visit_sides(*_prepare(rules, batch), games, plies, sides)
    return sides


def signs_at(rules: Rules, batch: Batch, games: Array, plies: Array) -> Array:
    """Do as `sides_at` does, but return 1 where X is to move, and -1 where O is."""
    signs: Array = 1 - 2 * sides_at(rules, batch, games, plies)
    return signs


def planes_at_plies(
    rules: Rules, batch: Batch, games: Array, plies: Array, hints: bool = False
) -> Array:
    """Return a network's input planes for the positions that `view_plies` would show.

    They are by position, plane, row and column. `hints` adds the extra planes that only networks
    from `train net` are shown.
    """
    planes = Planes.blank(rules, len(games), hints=hints)
    _visit_planes(*_prepare(rules, batch), games, plies, planes)
    shaped = planes.shaped(rules)
    # A record's set-up stones, and the passes between them, are never shown as a last move.
    shaped[plies <= batch.setup_plies[games], LAST_MOVE : PASSED + 1] = 0
    return shaped


def restore_plies(positions: Positions, batch: Batch, games: Array, plies: Array) -> None:
    """Copy the positions that `view_plies` would show into `positions`, row i to index i."""
    _visit_plies(positions, batch, games, plies, View.blank(positions.rules, 0))


def _visit_plies(into: Positions, batch: Batch, games: Array, plies: Array, view: View) -> None:
    """Copy the chosen positions to `into`, or fill `view` instead if `into` has room for none."""
    buffers = Planes.blank(into.rules, 0)  # no planes, only the scratch arrays that `look` needs
    _visit(*_prepare(into.rules, batch), games, plies, buffers, view, into.records)


def _prepare(rules: Rules, batch: Batch) -> tuple[Game, Position, Recording]:
    """Return what every kernel here takes first: the engine, a scratch position, and the games."""
    scratch = Positions(rules)
    recording = Recording(frozen(batch.moves), frozen(batch.offsets), cell_table(rules))
    return scratch.game, scratch.records[0], recording


@kernel
def _replay(
    game: Game,
    pos: Position,
    recording: Recording,
    limits: Array,
    outcomes: Outcomes,
    boards: Array,
    as_owners: bool,
) -> None:
    """Play up to `limits` moves of each game, while they are legal, and note the outcomes.

    If `boards` has rows, each gets its game's last board, or with `as_owners` whose each cell is.
    """
    for row in range(len(limits)):
        game.copy(pos, game.start)
        for at in range(recording.offsets[row], recording.offsets[row] + limits[row]):
            move = recording.cell_of[recording.moves[unsigned(at)]]
            if pos.end or move == OFF_BOARD or not game.is_legal(pos, move):
                break
            game.play(pos, move & _NOT_NEGATIVE)
        note_outcome(pos, outcomes, row)
        if as_owners:
            game.mark_owners(pos, boards[row])
        elif len(boards):
            for cell in range(game.cells):
                boards[row, cell] = pos.board[cell]


@kernel
def _check_targets(
    game: Game, pos: Position, recording: Recording, plies: Array, targets: Targets, found: Array
) -> None:
    """Write each game's first ply with an unsound search into `found`, if it has one."""
    for row in range(len(plies)):
        game.copy(pos, game.start)
        for at in range(recording.offsets[row], recording.offsets[row] + plies[row]):
            first = targets.offsets[at]
            end = targets.offsets[at + 1]
            value = targets.value[at]
            # A ply that was not searched has no entries, and NaN for its value.
            sound = abs(value) <= _LARGEST_VALUE or (first == end and np.isnan(value))
            total = 0.0
            for entry in range(first, end):
                cell = recording.cell_of[targets.moves[entry]]
                weight = targets.weights[entry]
                sound &= weight >= 0 and cell != OFF_BOARD
                sound = sound and (weight == 0 or game.is_legal(pos, cell))
                total += weight
            if not sound or (first < end and not abs(total - 1) < _WEIGHT_TOLERANCE):
                found[row] = pos.ply
                break
            game.play(pos, recording.cell_of[recording.moves[at]] & _NOT_NEGATIVE)


@kernel
def _visit(
    game: Game,
    pos: Position,
    recording: Recording,
    games: Array,
    plies: Array,
    buffers: Planes,
    view: View,
    records: Array,
) -> None:
    """Go to each row's position. Copy it into `records` if there are any, or else into `view`."""
    for row in range(len(games)):
        _go_to(game, pos, recording, games, plies, row)
        if len(records):
            game.copy(records[row], pos)
        else:
            look(game, pos, buffers, view, row)


@kernel
def _visit_planes(
    game: Game, pos: Position, recording: Recording, games: Array, plies: Array, planes: Planes
) -> None:
    """Go to each row's position, and fill that row of the planes."""
    for row in range(len(games)):
        _go_to(game, pos, recording, games, plies, row)
        game.mark_legal(pos, planes.scratch, planes.legal)
        fill_planes(game, pos, planes, row)


@kernel
def _visit_sides(
    game: Game, pos: Position, recording: Recording, games: Array, plies: Array, sides: Array
) -> None:
    """Go to each row's position, and note who is to move."""
    for row in range(len(games)):
        _go_to(game, pos, recording, games, plies, row)
        sides[row] = pos.side


@inlined
def _go_to(
    game: Game, pos: Position, recording: Recording, games: Array, plies: Array, row: int
) -> None:
    """Bring `pos` to a row's game and ply, playing on from the row before if that is possible."""
    if row == 0 or games[row] != games[row - 1] or plies[row] < pos.ply:
        game.copy(pos, game.start)
    first = recording.offsets[games[row]]
    while pos.ply < plies[row]:
        game.play(
            pos, recording.cell_of[recording.moves[unsigned(first + pos.ply)]] & _NOT_NEGATIVE
        )
