"""Scores the moves that win within this turn, or that stop the opponent from winning in the next.

`worth.py` defines windows, and lists the hot ones. A *threat* is a window that the opponent could
fill in its next turn, or a cell where it could capture its last pair. A move *answers* a threat by
taking one of its empty cells, or by capturing one of its stones. A turn must answer them all, so
the best answer is the one that leaves the fewest more to be made.
"""

import numpy as np

from connectgen.core.batch import Array
from connectgen.games.connect.variants.rules import Variant, closes_pair
from connectgen.games.connect.variants.track import MAX_CELLS
from connectgen.games.connect.variants.worth import cell_in, hot_words, owner_of, takes_at
from connectgen.games.interface import FORCED, LOSING, WINNING, Position
from connectgen.jit.decorators import inlined, jitted
from connectgen.jit.records import Record, layout, on_stack
from connectgen.jit.scalar import as_int, count_bits, minus, trailing_zeros, unsigned

BEST_QUIET = 350  # the highest score that `scorer.py` gives
WINS_THIS_TURN = FORCED - 1
ANSWER = 1600  # added to the quiet score of a move that answers every threat
ANSWER_STEP = 450  # taken off for each further answer that is needed
MOST_ANSWERS = 3  # further answers are counted up to this
OPENS_THREAT = LOSING + 1  # under gravity, a move that brings a window within the opponent's reach
LAST_THREAT = 62  # any threats after this one share its bit

_new_threats = on_stack(
    layout(
        found=np.int64,  # how many threats there are
        every=np.int64,  # a bit for each
        answer_count=np.int64,
        answers=(np.uint16, MAX_CELLS),  # the legal moves that answer any
        involved=(np.int64, MAX_CELLS),  # by cell, the bits of the threats that it is part of
    )
)


@jitted
def score_threats(game: Variant, pos: Position, scores: Array) -> None:
    """Raise the quiet scores of the moves that win or answer. The position must be caught up."""
    threats = _new_threats()
    threats.found = 0
    threats.every = 0
    threats.answer_count = 0
    for cell in range(game.cells):
        threats.involved[cell] = 0

    for word in range(hot_words(game)):
        hot = pos.hot[word]
        while hot:
            window = 64 * word + trailing_zeros(hot)
            hot &= minus(hot, 1)  # clear the lowest bit
            if owner_of(game, pos, window) == pos.side:
                _score_own_window(game, pos, scores, window)
            else:
                _note_other_window(game, pos, scores, threats, window)
    if game.captures:
        _note_captures(game, pos, scores, threats)

    for nth in range(threats.answer_count):
        cell = threats.answers[nth]
        if LOSING < scores[cell] <= BEST_QUIET:
            further = _answers_needed(threats, threats.every & ~threats.involved[cell])
            scores[cell] += ANSWER - ANSWER_STEP * further


@inlined
def _landing(game: Variant, pos: Position, cell: int) -> tuple[int, int]:
    """Return the move that leads to an empty cell, and how many stones must go below the cell.

    Without gravity, that is the cell itself, and none.
    """
    depth = 0
    while game.gravity and cell + game.columns < game.cells and not pos.board[cell + game.columns]:
        cell += game.columns
        depth += 1
    return cell, depth


@jitted
def stones_to_fill(game: Variant, pos: Position, window: int) -> int:
    """Return how many stones it takes to fill a window, with any that gravity needs below it."""
    stones = 0
    last_move = -1
    for nth in range(game.connect):
        cell = cell_in(game, window, nth)
        if not pos.board[unsigned(cell)]:
            move, depth = _landing(game, pos, cell)
            if move != last_move:  # in a column, the top cell comes first and counts the others
                stones += 1 + depth
            last_move = move
    return stones


@inlined
def _score_own_window(game: Variant, pos: Position, scores: Array, window: int) -> None:
    """Score the moves that fill one of the mover's hot windows, if this turn can fill it."""
    stones = stones_to_fill(game, pos, window)
    if stones > pos.left:
        return
    for nth in range(game.connect):
        cell = cell_in(game, window, nth)
        if not pos.board[unsigned(cell)]:
            move, _ = _landing(game, pos, cell)
            scores[move] = max(scores[move], WINNING if stones == 1 else WINS_THIS_TURN)


@inlined
def _note_other_window(
    game: Variant, pos: Position, scores: Array, threats: Record, window: int
) -> None:
    """Note one of the opponent's hot windows as a threat, and score the moves that it decides."""
    stones = stones_to_fill(game, pos, window)
    if stones > game.stones + 1:
        return
    is_threat = stones <= game.stones
    bit = _new_threat(threats) if is_threat else 0
    ends_turn = pos.left == 1
    for nth in range(game.connect):
        cell = cell_in(game, window, nth)
        if pos.board[unsigned(cell)]:
            threats.involved[cell] |= bit
            continue
        move, depth = _landing(game, pos, cell)
        if is_threat and depth < pos.left:
            _add_answer(threats, move, bit)
            if stones == 1 and ends_turn and not game.captures:  # nothing else can stop it
                scores[move] = max(scores[move], FORCED)
        elif not is_threat and depth and ends_turn and scores[move] <= BEST_QUIET:
            scores[move] = min(scores[move], OPENS_THREAT)


@inlined
def _note_captures(game: Variant, pos: Position, scores: Array, threats: Record) -> None:
    """Score the captures that win, and note those that threaten to, or that answer a threat."""
    side = as_int(pos.side)
    for cell in range(game.cells):
        if pos.takes[cell] and pos.pairs[1 - side] + takes_at(pos, cell, 1 - side) >= game.captures:
            _add_answer(threats, cell, _new_threat(threats))
    for cell in range(game.cells):
        if not takes_at(pos, cell, side):
            continue
        if pos.pairs[side] + takes_at(pos, cell, side) >= game.captures:
            scores[cell] = WINNING
        for direction in range(4):
            place = as_int(game.tables.place[cell, direction])
            for way in (-1, 1):
                if closes_pair(game, pos, place, way, side):
                    near = game.tables.track[place + way]
                    far = game.tables.track[place + 2 * way]
                    _add_answer(threats, cell, threats.involved[near] | threats.involved[far])


@inlined
def _new_threat(threats: Record) -> int:
    """Count a new threat, and return its bit."""
    bit: int = 1 << min(threats.found, LAST_THREAT)
    threats.found += 1
    threats.every |= bit
    return bit


@inlined
def _add_answer(threats: Record, move: int, bits: int) -> None:
    """Note that a legal move answers the threats with these bits, if there are any."""
    if bits and not threats.involved[move]:
        threats.answers[threats.answer_count] = move
        threats.answer_count += 1
    threats.involved[move] |= bits


@inlined
def _answers_needed(threats: Record, unanswered: int) -> int:
    """Return how many moves answer these threats, if each answers as many as it can.

    This greedy count is exact where one move is enough.
    """
    needed = 0
    while unanswered and needed < MOST_ANSWERS:
        best = 0
        for nth in range(threats.answer_count):
            answered = threats.involved[threats.answers[nth]] & unanswered
            if count_bits(answered) > count_bits(best):
                best = answered
        unanswered &= ~best
        needed += 1
    return needed
