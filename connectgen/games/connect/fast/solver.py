# mypy: disable-error-code="no-any-return"
"""An exact solver for gravity boards that fit a 64-bit word.

A position is two bitboards: `own`, the mover's pieces, and `taken`, all the pieces. A move is the
bit on which its piece lands, and a *threat* is an empty cell that would complete a line. A *score*
is for the mover: 0 for a draw, or the pieces that the winner has to spare, plus one, and negative
for a loss.

The search follows Pascal Pons's tutorial: null windows, only moves that do not lose at once, and
the moves that make the most threats first. The transposition table holds only proven bounds, and
never confuses two positions, so it is kept from one question to the next.
"""

import numpy as np

from connectgen.core.batch import Array
from connectgen.core.errors import install_hint
from connectgen.games.connect.fast import book
from connectgen.games.connect.fast.bitboard import (
    Board,
    has_line,
    landing_bit,
    new_board,
    threats_of,
)
from connectgen.games.connect.plain_spec import PlainRules
from connectgen.games.interface import stone_of
from connectgen.games.outcomes import EVERY_VALUE, FIRST_BEST, Question, next_guess
from connectgen.jit.decorators import inlined, jitted, kernel
from connectgen.jit.methods import Pins, pinned, pins_of
from connectgen.jit.records import Record, layout, new_record
from connectgen.jit.scalar import count_bits, plus, prefetch, shift_down, times, unsigned

_INFINITY = 64  # beyond any score
_MOST_COLUMNS = 16

# The table's buckets have two entries each: one for the earliest position, whose tree is the
# largest, and one for whatever came last. A hash's top bits choose the bucket. An entry is:
#
#     the rest of the hash | 64 - ply | lower bound + _INFINITY | upper bound + _INFINITY
_BUCKET_BITS = 21  # 32 MB in all; also the total width of the last three fields
_FIELD_BITS = 7  # the width of each of those
_FIELD_MASK = (1 << _FIELD_BITS) - 1
_HASH_FACTOR = 0x9E3779B97F4A7C15 - 2**64  # odd, so that no two positions share a hash

_FEW_LEFT = 20  # positions with no more empty cells than this need only part of the table
_SPARED_BITS = 4  # which is then a sixteenth
_MANY_LEFT = 17  # with no more empty cells, looking up every move costs more than it saves

STATE = layout(
    nodes_left=np.int64,  # negative once the search must stop, when its results mean nothing
    bucket_mask=np.int64,  # the buckets in use, less one
    columns=(np.int64, _MOST_COLUMNS),  # the cells of each, the outermost first
    moves=(np.int64, (64, _MOST_COLUMNS)),  # by ply, the moves to try, the most promising last
    threats=(np.int64, (64, _MOST_COLUMNS)),  # the mover's threats after each of those moves
    table=(np.int64, 2 << _BUCKET_BITS),
)


class BitboardSolver:
    """The `Solver` of `games/outcomes.py` for one set of rules."""

    def __init__(self, rules: PlainRules) -> None:
        self.board = new_board(rules.columns, rules.rows, rules.connect)
        self.is_standard = self.board == new_board(7, 6, 4)  # the book is for Connect Four alone
        inward = sorted(range(rules.columns), key=lambda nth: -abs(2 * nth + 1 - rules.columns))
        first_column = (1 << rules.rows) - 1
        columns = [first_column << ((rules.rows + 1) * nth) for nth in inward]
        self.state = new_record(STATE, columns=columns)

    @property
    def advice(self) -> str:
        """What to tell a user whose position was too hard to solve."""
        if self.is_standard and not book.is_installed():
            return f"use later positions, or add the opening book ({install_hint('book')})"
        return "use a smaller board or later positions"

    def value_moves(self, question: Question, stop: Array, values: Array) -> int:
        """Fill `values` for the question's moves, and return the number of positions solved."""
        plies = question.records["ply"][question.lanes]
        columns, rows = self.board[:2]
        # Late positions use fewer buckets, since pages that are never touched take no memory.
        # A hash can spare as many top bits as the bitboards leave unused, and still be unique.
        bucket_bits = _BUCKET_BITS
        if (plies >= columns * rows - _FEW_LEFT).all():
            bucket_bits -= min(_SPARED_BITS, 64 - columns * (rows + 1))
        self.state["bucket_mask"] = (1 << bucket_bits) - 1
        needs_book = self.is_standard and (plies <= book.BOOK_PLY).any()
        openings = book.load() if needs_book and book.is_installed() else book.NO_BOOK
        pins = pins_of(self.board)
        return _value_moves(self.board, pins, self.state, openings, question, stop, values)

    def forget(self) -> None:
        """Empty the transposition table."""
        self.state["table"][:] = 0


@inlined
def _bucket(state: Record, own: int, taken: int) -> tuple[int, int]:
    """Return the index of a position's bucket in the table, and its tag within that bucket."""
    hashed = times(plus(own, taken), _HASH_FACTOR)  # `own + taken` is unique to the position
    return 2 * (shift_down(hashed, 64 - _BUCKET_BITS) & state.bucket_mask), hashed << _BUCKET_BITS


@inlined
def _recall(state: Record, own: int, taken: int) -> tuple[int, int]:
    """Return the table's lower and upper bounds on a position's score, or infinite ones."""
    at, tag = _bucket(state, own, taken)
    for entry in (state.table[unsigned(at)], state.table[unsigned(at + 1)]):
        if (entry ^ tag) >> _BUCKET_BITS == 0 and entry:
            low = (entry >> _FIELD_BITS) & _FIELD_MASK
            return low - _INFINITY, (entry & _FIELD_MASK) - _INFINITY
    return -_INFINITY, _INFINITY


@inlined
def _remember(state: Record, own: int, taken: int, ply: int, low: int, high: int) -> None:
    """Store bounds on a position's score in the table."""
    at, tag = _bucket(state, own, taken)
    depth = 64 - ply
    entry = tag | depth << (2 * _FIELD_BITS) | (low + _INFINITY) << _FIELD_BITS | (high + _INFINITY)
    deepest = state.table[unsigned(at)]
    if depth >= (deepest >> (2 * _FIELD_BITS)) & _FIELD_MASK:
        state.table[unsigned(at)] = entry
        entry = deepest  # the one that it displaces moves to the second place
    state.table[unsigned(at + 1)] = entry


@jitted
def _search(
    shape: Board,
    pins: Pins,
    state: Record,
    openings: book.Book,
    own: int,
    taken: int,
    dangers: int,
    guess: int,
    stop: Array,
) -> int:
    """Find whether a position's score is above `guess`, by a null-window negamax search.

    It returns a lower bound above `guess`, or an upper bound at or below it. The mover must have
    no win in one, and `dangers` are its opponent's threats.
    """
    board = pinned(shape, pins)  # makes the shape a constant of the compiled code
    ply = count_bits(taken)
    left = board.columns * board.rows - ply  # empty cells
    other = own ^ taken

    # 1. A move must block any playable threat, and must not be played just under one.
    playable = plus(taken, board.bottom) & board.cells
    forced = playable & dangers
    safe = (forced or playable) & ~(dangers >> 1)
    if forced & (forced - 1) or not safe:  # two threats to block, or no safe move
        return -(left >> 1)
    if left <= 2:
        return 0

    # 2. Bound the score without searching. Neither side can win with its next piece.
    low = -((left - 2) >> 1)
    high = (left - 1) >> 1
    if not playable & ~board.odd_rows and guess >= -1:
        # Victor Allis's claimeven: by always answering in the same column, the opponent gets
        # every cell that is left on the even rows.
        ours = own | (board.odd_rows & ~taken)
        if not has_line(board, ours):
            high = -1 if has_line(board, board.cells ^ ours) else 0
    if ply == book.BOOK_PLY and len(openings.codes):
        plies = book.plies_to_win(openings, own, taken)
        if plies != book.NOT_LISTED:
            return np.sign(plies) * ((left - abs(plies) + 2) >> 1)
    if low <= guess < high:
        known_low, known_high = _recall(state, own, taken)
        low = max(low, known_low)
        high = min(high, known_high)
    if low > guess:
        return low
    if high <= guess:
        return high
    state.nodes_left = -1 if stop[0] else state.nodes_left - 1

    # 3. Start to fetch each move's bucket. Meanwhile sort the moves, by insertion, by the number
    # of threats that they leave. Among equals, the more central comes later, and is tried sooner.
    waiting = safe
    while waiting:
        lowest = waiting & -waiting
        prefetch(state.table, _bucket(state, other, taken | lowest)[0])
        waiting &= waiting - 1
    moves = state.moves[unsigned(ply)]
    threats = state.threats[unsigned(ply)]
    count = 0
    for nth in range(board.columns):
        move = safe & state.columns[nth]
        if move:
            made = threats_of(board, own | move, taken | move)
            slot = count
            while slot and count_bits(threats[unsigned(slot - 1)]) > count_bits(made):
                moves[unsigned(slot)] = moves[slot - 1]
                threats[unsigned(slot)] = threats[slot - 1]
                slot -= 1
            moves[unsigned(slot)] = move
            threats[unsigned(slot)] = made
            count += 1

    # 4. Enhanced transposition cut-off: the table may already show that a move is good enough.
    best = -_INFINITY
    if count > 1 and left > _MANY_LEFT:
        for slot in range(count):
            best = max(best, -_recall(state, other, taken | moves[slot])[1])

    # 5. Search the moves until one beats the guess, and store the bound that this proves.
    while count and best <= guess and state.nodes_left >= 0:
        count -= 1
        after = taken | moves[unsigned(count)]
        made = threats[unsigned(count)]
        score = -_search(shape, pins, state, openings, other, after, made, -guess - 1, stop)
        best = max(best, score)
    if state.nodes_left >= 0:
        if best > guess:
            low = best
        else:
            high = best
        _remember(state, own, taken, ply, low, high)
    return best


@jitted
def _solve(
    board: Board,
    pins: Pins,
    state: Record,
    openings: book.Book,
    own: int,
    taken: int,
    low: int,
    high: int,
    stop: Array,
) -> int:
    """Return an unfinished position's score if it is from `low` to `high`, or a bound past them.

    Each null-window search narrows the range, until one score is left.
    """
    left = board.columns * board.rows - count_bits(taken)
    if plus(taken, board.bottom) & threats_of(board, own, taken):  # a win in one
        return (left + 1) >> 1
    dangers = threats_of(board, own ^ taken, taken)
    low = max(low, -(left >> 1))
    high = min(high, left >> 1)
    while low < high and state.nodes_left >= 0:
        guess = next_guess(low, high)
        bound = _search(board, pins, state, openings, own, taken, dangers, guess, stop)
        if bound <= guess:
            high = bound
        else:
            low = bound
    return low


@kernel
def _value_moves(
    board: Board,
    pins: Pins,
    state: Record,
    openings: book.Book,
    question: Question,
    stop: Array,
    values: Array,
) -> int:
    """Value the moves of each position in turn, and return the number of positions solved."""
    for row in range(len(question.lanes)):
        pos = question.records[question.lanes[row]]
        own = taken = 0
        for cell in range(board.columns * board.rows - 1, -1, -1):  # from the bottom up
            if pos.board[cell]:
                piece = landing_bit(board, taken, cell)
                taken |= piece
                if pos.board[cell] == stone_of(pos.ply & 1):
                    own |= piece
        left = board.columns * board.rows - count_bits(taken)
        state.nodes_left = question.budget

        low = -_INFINITY
        high = _INFINITY
        if question.wanted != EVERY_VALUE:  # only ask of each move whether it is a best one
            high = _solve(board, pins, state, openings, own, taken, low, high, stop)
            low = high - 1
        slot = 0
        while question.order[row, slot] >= 0:
            move = landing_bit(board, taken, question.order[row, slot])
            if move & threats_of(board, own, taken):
                score = (left + 1) >> 1
            else:
                after = taken | move
                score = -_solve(board, pins, state, openings, own ^ taken, after, -high, -low, stop)
            # Scores count the winner's pieces, and values count plies: who wins settles the parity.
            spare_plies = 2 * abs(score) - ((left + (score < 0)) & 1)
            spare_plies += count_bits(taken) - pos.ply  # 0, unless the position came from a board
            values[row, slot] = np.sign(score) * spare_plies
            slot += 1
            if score >= high and question.wanted == FIRST_BEST:
                break
        if state.nodes_left < 0:
            return row
    return len(question.lanes)
