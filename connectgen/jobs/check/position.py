"""Examining one position: every faster method of the engine must agree with `is_legal` and `play`.

This is jitted code, as only that can call an engine. It returns a `Fault` in place of raising.
"""

from enum import IntEnum
from typing import NamedTuple

from connectgen.core.batch import UNSAID, Array
from connectgen.games.interface import (
    ILLEGAL,
    UNKNOWN,
    WINNING,
    Game,
    Position,
    sign_between,
    stone_of,
)
from connectgen.games.playing.planes import Planes, fill_planes
from connectgen.jit import rng
from connectgen.jit.decorators import inlined, jitted, kernel
from connectgen.jit.scalar import no_unroll
from connectgen.jit.simd.blocks import BLOCK, copy_record
from connectgen.jobs.check.trail import Method

NO_MOVE = -1  # the fault shows in the position itself, and not after a move
_LISTED = -2  # a score that marks a move as listed by `legal_moves`


# What jitted code can find wrong with a position, and the words for each.
Fault = IntEnum(
    "Fault",
    "NONE STUCK RANGE LISTING MARKING SCORING RANDOM AT_RANDOM QUICKLY LOGGING MOVES_TWICE "
    "PIECE_TURN COPYING WINNING LOOKING",
    start=0,
)
CAUSES = {
    Fault.STUCK: "the game is not over, but no move is legal",
    Fault.RANGE: (
        "legal_moves gives a move that is out of range. A move is one cell, or the number of cells "
        "for a pass: to move a piece, take one ply for the piece and one for its target"
    ),
    Fault.LISTING: "legal_moves does not list just the moves that is_legal allows",
    Fault.MARKING: "mark_legal does not mark just the cells that is_legal allows",
    Fault.SCORING: (
        "score_moves does not score just the legal moves, or does not return the best score"
    ),
    Fault.RANDOM: "random_move gives a move that is illegal, or out of range",
    Fault.AT_RANDOM: "play_at_random does not play the move that random_move gives",
    Fault.QUICKLY: "play_quickly does not make one legal move",
    Fault.LOGGING: "play does not call log_move once, with its move (or log_step, within a turn)",
    Fault.MOVES_TWICE: (
        "a side moves twice in a row: declare alternates = False in spec.py, or else end each ply "
        "with log_move"
    ),
    Fault.PIECE_TURN: (
        "the game moves_pieces, so play must call log_step for a piece, and log_move for its target"
    ),
    Fault.COPYING: "a position from copy plays on differently from the original",
    Fault.WINNING: (
        "the game is tactical, but WINNING is not the score of just the moves that win at once"
    ),
    Fault.LOOKING: "look_ahead is not the best evaluate after one move",
}


class Scratch(NamedTuple):
    """The buffers for examining one position."""

    spares: Array  # two positions to play moves in, so that the one being examined stays as it is
    listed: Array  # for `legal_moves`
    scores: Array  # for `score_moves`
    planes: Planes  # for `mark_legal` and `mark_planes`
    calling: Array  # `Trail.calling`, where the method that is running is noted
    turn_plies: int  # in every turn, or 0 if turns may have any length


@inlined
def _calling(scratch: Scratch, method: Method) -> None:
    """Note on the trail which method is called next."""
    scratch.calling[0] = method.value
    no_unroll()  # LLVM cannot see through this, so it keeps the store even before an endless loop


@kernel
def examine(
    game: Game, pos: Position, stream: rng.Stream, scratch: Scratch, legal: Array
) -> tuple[Fault, int]:
    """Fill the mask `legal`, and compare the other methods with it.

    Return any fault, and the move that shows it.
    """
    count = 0
    for move in range(game.cells + 1):
        legal[move] = game.is_legal(pos, move)
        count += legal[move]
    if not _lists_in_range(game, pos, scratch):
        return Fault.RANGE, NO_MOVE
    if not count:
        return Fault.STUCK, NO_MOVE
    fault = _compare_lists(game, pos, scratch, legal, count)
    if fault != Fault.NONE:
        return fault, NO_MOVE
    fault, move = _try_every_move(game, pos, scratch, legal)
    if fault != Fault.NONE:
        return fault, move
    return _compare_draws(game, pos, stream, scratch, legal), NO_MOVE


@jitted
def _lists_in_range(game: Game, pos: Position, scratch: Scratch) -> bool:
    """Return whether every move that `legal_moves` lists is a cell or the pass."""
    _calling(scratch, Method.LEGAL_MOVES)
    in_range = True
    for slot in range(min(game.legal_moves(pos, scratch.listed), len(scratch.listed))):
        in_range &= 0 <= scratch.listed[slot] <= game.cells
    return in_range


@jitted
def _compare_lists(game: Game, pos: Position, scratch: Scratch, legal: Array, count: int) -> Fault:
    """Require the moves that are listed, marked and scored to be the `count` legal ones."""
    scores = scratch.scores
    planes = scratch.planes
    _calling(scratch, Method.LEGAL_MOVES)
    if game.legal_moves(pos, scratch.listed) != count:
        return Fault.LISTING
    for slot in range(count):
        scores[scratch.listed[slot]] = _LISTED
    for move in range(game.cells + 1):
        if legal[move] != (scores[move] == _LISTED):
            return Fault.LISTING
        scores[move] = ILLEGAL

    _calling(scratch, Method.MARK_LEGAL)
    game.mark_legal(pos, planes.scratch, planes.legal)
    for cell in range(game.cells):
        if legal[cell] != ((planes.legal[cell // BLOCK] >> (cell % BLOCK)) & 1):
            return Fault.MARKING

    # Any answer from these three will do, so they fail only by leaving their bounds, or hanging.
    _calling(scratch, Method.MARK_PLANES)
    fill_planes(game, pos, planes, 0)
    _calling(scratch, Method.EVALUATE)
    game.evaluate(pos)
    _calling(scratch, Method.KEY)
    game.key(pos)

    _calling(scratch, Method.SCORE_MOVES)
    claimed = game.score_moves(pos, scores)
    best = ILLEGAL
    for move in range(game.cells + 1):
        if legal[move] != (scores[move] >= 0):
            return Fault.SCORING
        best = max(best, scores[move])
    return Fault.SCORING if claimed != best else Fault.NONE


@jitted
def _try_every_move(game: Game, pos: Position, scratch: Scratch, legal: Array) -> tuple[Fault, int]:
    """Play each legal move on a copy, and compare what follows with what the game foretold."""
    child = scratch.spares[0]
    _calling(scratch, Method.LOOK_AHEAD)
    foretold = game.look_ahead(pos)
    best = UNKNOWN
    for move in range(game.cells + 1):
        if not legal[move]:
            continue
        _calling(scratch, Method.COPY)
        game.copy(child, pos)
        _calling(scratch, Method.PLAY)
        game.play(child, move)
        if child.ply != pos.ply + 1 or child.moves[pos.ply] != move:
            return Fault.LOGGING, move
        if scratch.turn_plies and child.side != (child.ply // scratch.turn_plies) & 1:
            return (Fault.MOVES_TWICE if scratch.turn_plies == 1 else Fault.PIECE_TURN), move
        wins = child.end != UNSAID and child.result == stone_of(pos.side)
        if game.traits.tactical and wins != (scratch.scores[move] == WINNING):
            return Fault.WINNING, move
        if foretold != UNKNOWN and not child.end:
            _calling(scratch, Method.EVALUATE)
            best = max(best, sign_between(pos.side, child.side) * game.evaluate(child))
    fault = Fault.NONE if foretold == best else Fault.LOOKING
    return fault, NO_MOVE


@jitted
def _compare_draws(
    game: Game, pos: Position, stream: rng.Stream, scratch: Scratch, legal: Array
) -> Fault:
    """Require the ways to make a random move to agree, and the game's `copy` to lose nothing."""
    whole = scratch.spares[0]  # copied byte for byte
    own = scratch.spares[1]  # copied by the game
    state = stream.state
    copy_record(whole, pos)
    _calling(scratch, Method.RANDOM_MOVE)
    move = game.random_move(whole, stream)
    if not (0 <= move <= game.cells and legal[move]):
        return Fault.RANDOM
    _calling(scratch, Method.PLAY)
    game.play(whole, move)

    game.copy(own, pos)
    stream.state = state
    _calling(scratch, Method.PLAY_AT_RANDOM)
    game.play_at_random(own, stream)
    if own.moves[pos.ply] != whole.moves[pos.ply]:
        return Fault.AT_RANDOM
    if own.side != whole.side:
        return Fault.COPYING
    _calling(scratch, Method.IS_LEGAL)
    for cell in range(game.cells):
        differs = not own.end and game.is_legal(own, cell) != game.is_legal(whole, cell)
        if differs or own.end != whole.end or own.board[cell] != whole.board[cell]:
            return Fault.COPYING

    game.copy(own, pos)
    _calling(scratch, Method.PLAY_QUICKLY)
    game.play_quickly(own, stream)
    move = own.moves[pos.ply]
    is_sound = own.ply == whole.ply and move <= game.cells and legal[move]
    return Fault.NONE if is_sound else Fault.QUICKLY
