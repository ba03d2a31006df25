"""Playing recorded games again: to judge them, and to look at the positions on the way."""

from typing import NamedTuple

from connectgen.core.batch import Array, Batch, frozen
from connectgen.games.cells import OFF_BOARD, cell_table
from connectgen.games.interface import Game, Position
from connectgen.games.outcomes import Outcomes, note_outcome
from connectgen.games.positions import Positions, View, look
from connectgen.games.scores import new_scores
from connectgen.games.spec import Rules
from connectgen.jit.decorators import kernel
from connectgen.jit.machine import index


def replay(rules: Rules, batch: Batch) -> Outcomes:
    """Play each game up to its end, its last move or its first illegal one. Takes any batch."""
    scratch, outcomes = Positions(rules), Outcomes.blank(len(batch))
    _replay(scratch.game, scratch.records[0], _recording(rules, batch), outcomes)
    return outcomes


def view_plies(rules: Rules, batch: Batch, games: Array, plies: Array, lines: bool = False) -> View:
    """The position of each game after so many plies. `replay` must have got that far.

    Fastest when the rows are in order of game and ply.
    """
    view = View.blank(rules, len(games), lines)
    _visit_plies(Positions(rules, 0), batch, games, plies, view)
    return view


def restore_plies(positions: Positions, batch: Batch, games: Array, plies: Array) -> None:
    """Like `view_plies`, but put the positions themselves in the first lanes."""
    _visit_plies(positions, batch, games, plies, View.blank(positions.rules, 0))


def _visit_plies(into: Positions, batch: Batch, games: Array, plies: Array, view: View) -> None:
    pos, recording = Positions(into.rules).records[0], _recording(into.rules, batch)
    _visit(into.game, pos, recording, games, plies, new_scores(into.game), view, into.records)


class _Recording(NamedTuple):
    moves: Array
    offsets: Array
    cell_of: Array


def _recording(rules: Rules, batch: Batch) -> _Recording:
    return _Recording(frozen(batch.moves), frozen(batch.offsets), cell_table(rules))


@kernel
def _replay(game: Game, pos: Position, recording: _Recording, outcomes: Outcomes) -> None:
    for row in range(len(outcomes.plies)):
        game.copy(pos, game.start)
        for at in range(recording.offsets[row], recording.offsets[row + 1]):
            move = recording.cell_of[recording.moves[index(at)]]
            if pos.end or move == OFF_BOARD or not game.is_legal(pos, move):
                break
            game.play(pos, move & 0xFFFF)
        note_outcome(pos, outcomes, row)


@kernel
def _visit(
    game: Game,
    pos: Position,
    recording: _Recording,
    games: Array,
    plies: Array,
    scratch: Array,
    view: View,
    records: Array,
) -> None:
    for row in range(len(games)):
        if row == 0 or games[row] != games[row - 1] or plies[row] < pos.ply:
            game.copy(pos, game.start)
        first = recording.offsets[games[row]]
        while pos.ply < plies[row]:
            game.play(pos, recording.cell_of[recording.moves[index(first + pos.ply)]] & 0xFFFF)
        if len(records):
            game.copy(records[row], pos)
        else:
            look(game, pos, scratch, view, row)
