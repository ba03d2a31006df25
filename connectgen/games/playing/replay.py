"""Playing recorded games again: to judge them, and to look at the positions on the way."""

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


def replay(rules: Rules, batch: Batch) -> Outcomes:
    """Play each game up to its end, its last move or its first illegal one. Takes any batch."""
    if quick_replay := rules.quick_replay():
        scratch = Positions(rules)
        outcomes = Outcomes.blank(len(batch))
        quick_replay(scratch.game, scratch.records[0], _recording(rules, batch), outcomes)
        return outcomes
    return replay_plainly(rules, batch)


def replay_plainly(rules: Rules, batch: Batch) -> Outcomes:
    return _replay_until(rules, batch, batch.plies, np.empty((0, rules.cells), np.int8), False)


def boards_after(rules: Rules, batch: Batch, plies: Array) -> Array:
    """Each game's board, +1 for X, where `replay` stops or after so many plies, if sooner."""
    boards = np.empty((len(batch), rules.cells), np.int8)
    _replay_until(rules, batch, np.minimum(batch.plies, plies), boards, False)
    return boards


def final_owners(rules: Rules, batch: Batch) -> Array:
    """Whose each cell is where `replay` stops: +1 X's, -1 O's."""
    owners = np.empty((len(batch), rules.cells), np.int8)
    _replay_until(rules, batch, batch.plies, owners, True)
    return owners


def _replay_until(
    rules: Rules, batch: Batch, plies: Array, boards: Array, owners: bool
) -> Outcomes:
    scratch = Positions(rules)
    outcomes = Outcomes.blank(len(batch))
    recording = _recording(rules, batch)
    limits = plies.astype(np.int32)
    _replay(scratch.game, scratch.records[0], recording, limits, outcomes, boards, owners)
    return outcomes


def first_bad_target(rules: Rules, batch: Batch, legal_plies: Array) -> Array:
    """For each game, the first of its legal plies whose recorded search is unsound, or -1."""
    scratch = Positions(rules)
    found = np.full(len(batch), -1)
    targets = Targets(*map(frozen, batch.targets or Targets.none(len(batch.moves))))
    recording = _recording(rules, batch)
    _check_targets(scratch.game, scratch.records[0], recording, legal_plies, targets, found)
    return found


def view_plies(rules: Rules, batch: Batch, games: Array, plies: Array, lines: bool = False) -> View:
    """The position of each game after so many plies. `replay` must have got that far.

    Fastest when the rows are in order of game and ply.
    """
    view = View.blank(rules, len(games), lines)
    _visit_plies(Positions(rules, 0), batch, games, plies, view)
    return view


def planes_at_plies(
    rules: Rules, batch: Batch, games: Array, plies: Array, hints: bool = False
) -> Array:
    """Like `view_plies`, for the planes. Set-up stones and their passes are never a last move."""
    scratch = Positions(rules)
    planes = Planes.blank(rules, len(games), hints=hints)
    _visit_planes(scratch.game, scratch.records[0], _recording(rules, batch), games, plies, planes)
    shaped = planes.shaped(rules)
    shaped[plies <= batch.setup_plies[games], LAST_MOVE : PASSED + 1] = 0
    return shaped


def restore_plies(positions: Positions, batch: Batch, games: Array, plies: Array) -> None:
    """Like `view_plies`, but put the positions themselves in the first lanes."""
    _visit_plies(positions, batch, games, plies, View.blank(positions.rules, 0))


def _visit_plies(into: Positions, batch: Batch, games: Array, plies: Array, view: View) -> None:
    pos = Positions(into.rules).records[0]
    recording = _recording(into.rules, batch)
    spare = Planes.blank(into.rules, 0)
    _visit(into.game, pos, recording, games, plies, spare, view, into.records)


def _recording(rules: Rules, batch: Batch) -> Recording:
    return Recording(frozen(batch.moves), frozen(batch.offsets), cell_table(rules))


@kernel
def _replay(
    game: Game,
    pos: Position,
    recording: Recording,
    limits: Array,
    outcomes: Outcomes,
    boards: Array,
    owners: bool,
) -> None:
    for row in range(len(limits)):
        game.copy(pos, game.start)
        for at in range(recording.offsets[row], recording.offsets[row] + limits[row]):
            move = recording.cell_of[recording.moves[unsigned(at)]]
            if pos.end or move == OFF_BOARD or not game.is_legal(pos, move):
                break
            game.play(pos, move & 0xFFFF)
        note_outcome(pos, outcomes, row)
        if owners:
            game.mark_owners(pos, boards[row])
        elif len(boards):
            for cell in range(game.cells):
                boards[row, cell] = pos.board[cell]


@kernel
def _check_targets(
    game: Game, pos: Position, recording: Recording, plies: Array, targets: Targets, found: Array
) -> None:
    for row in range(len(plies)):
        game.copy(pos, game.start)
        for at in range(recording.offsets[row], recording.offsets[row] + plies[row]):
            first = targets.offsets[at]
            end = targets.offsets[at + 1]
            value = targets.value[at]
            sound = abs(value) <= 1.001 or (first == end and np.isnan(value))
            total = 0.0
            for entry in range(first, end):
                cell = recording.cell_of[targets.moves[entry]]
                weight = targets.weights[entry]
                sound &= weight >= 0 and cell != OFF_BOARD
                sound = sound and (weight == 0 or game.is_legal(pos, cell))
                total += weight
            if not sound or (first < end and not abs(total - 1) < 0.01):
                found[row] = pos.ply
                break
            game.play(pos, recording.cell_of[recording.moves[at]] & 0xFFFF)


@kernel
def _visit(
    game: Game,
    pos: Position,
    recording: Recording,
    games: Array,
    plies: Array,
    spare: Planes,
    view: View,
    records: Array,
) -> None:
    for row in range(len(games)):
        _go_to(game, pos, recording, games, plies, row)
        if len(records):
            game.copy(records[row], pos)
        else:
            look(game, pos, spare, view, row)


@kernel
def _visit_planes(
    game: Game, pos: Position, recording: Recording, games: Array, plies: Array, planes: Planes
) -> None:
    for row in range(len(games)):
        _go_to(game, pos, recording, games, plies, row)
        game.mark_legal(pos, planes.scratch, planes.legal)
        fill_planes(game, pos, planes, row)


@inlined
def _go_to(
    game: Game, pos: Position, recording: Recording, games: Array, plies: Array, row: int
) -> None:
    if row == 0 or games[row] != games[row - 1] or plies[row] < pos.ply:
        game.copy(pos, game.start)
    first = recording.offsets[games[row]]
    while pos.ply < plies[row]:
        game.play(pos, recording.cell_of[recording.moves[unsigned(first + pos.ply)]] & 0xFFFF)
