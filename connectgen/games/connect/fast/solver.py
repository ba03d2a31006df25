# mypy: disable-error-code="no-any-return"
"""An exact solver for gravity boards that fit a 64-bit word.

The bitboard is John Tromp's: column by column from the bottom, with a spare bit on top of each.
The search follows Pascal Pons's tutorial: null windows, only moves that do not lose at once, and
the moves that make the most threats first. A *score* is the pieces that the winner has to spare,
plus one. The table holds only proven bounds under whole keys, so it is kept between positions.
"""

from typing import NamedTuple

import numpy as np

from connectgen.core.batch import Array
from connectgen.core.errors import install_hint
from connectgen.games.connect.fast import book
from connectgen.games.connect.spec import ConnectRules
from connectgen.games.interface import stone_of
from connectgen.games.outcomes import EVERY_VALUE, FIRST_BEST, Question, next_guess
from connectgen.jit.decorators import inlined, jitted, kernel
from connectgen.jit.methods import Pins, pinned, pins_of
from connectgen.jit.records import Record, layout, new_record
from connectgen.jit.scalar import count_bits, plus, prefetch, shift_down, times, unsigned

_BUCKET_BITS = 21  # two entries each, 32 MB in all: the last that was stored, and the largest tree
_SPREAD = 0x9E3779B97F4A7C15 - 2**64  # odd, so that no two keys share a hash
_BOUND_BITS, _PLY_BITS = 7, 7  # an entry is the rest of the hash, the ply, and two bounds
_BOUND_MASK, _ZERO = (1 << _BOUND_BITS) - 1, 64
_MOST_COLUMNS = 16
_FEW_LEFT, _SPARED_BITS = 20, 4  # positions with so few empty cells need a sixteenth of the table
_MANY_LEFT = 17  # with fewer cells left, asking the table about every move costs more than it saves

STATE = layout(
    nodes_left=np.int64,
    bucket_mask=np.int64,
    columns=(np.int64, _MOST_COLUMNS),  # their cells, the outermost first
    moves=(np.int64, (64, _MOST_COLUMNS)),  # by ply, the most promising last
    threats=(np.int64, (64, _MOST_COLUMNS)),  # the cells that would then complete a line
    table=(np.int64, 2 << _BUCKET_BITS),
)


class Board(NamedTuple):
    columns: int
    rows: int
    connect: int
    bottom: int
    cells: int  # all of them, as bits
    odd_rows: int  # the first, third and so on; 0 if the top row is among them


class BitboardSolver:
    def __init__(self, rules: ConnectRules) -> None:
        height, column = rules.rows + 1, (1 << rules.rows) - 1
        bottom = sum(1 << height * a for a in range(rules.columns))
        odd_rows = 0 if rules.rows % 2 else bottom * (column // 3)
        self.board = Board(
            rules.columns, rules.rows, rules.connect, bottom, bottom * column, odd_rows
        )
        inward = sorted(range(rules.columns), key=lambda a: -abs(2 * a + 1 - rules.columns))
        self.state = new_record(STATE, columns=[column << height * a for a in inward])
        self.standard = self.board[:3] == (7, 6, 4)

    @property
    def advice(self) -> str:
        if self.standard and not book.is_installed():
            return f"use later positions, or add the opening book ({install_hint('book')})"
        return "use a smaller board or later positions"

    def value_moves(self, question: Question, stop: Array, values: Array) -> int:
        plies, (columns, rows) = question.records["ply"][question.lanes], self.board[:2]
        # Pages that are never touched take no memory. A hash can spare as many of its top bits as
        # the keys do not use, and still tell all positions apart.
        is_late = (plies >= columns * rows - _FEW_LEFT).all()
        spared = min(_SPARED_BITS, 64 - columns * (rows + 1)) * int(is_late)
        self.state["bucket_mask"] = (1 << _BUCKET_BITS - spared) - 1
        early = (plies <= book.BOOK_PLY).any()
        openings = book.load() if self.standard and early and book.is_installed() else book.NO_BOOK
        pins = pins_of(self.board)
        return _value_moves(self.board, pins, self.state, openings, question, stop, values)

    def forget(self) -> None:
        self.state["table"][:] = 0


@inlined
def threats_of(board: Board, own: int, taken: int) -> int:
    """The empty cells that would complete a line of `own`."""
    height, upright = board.rows + 1, -1
    for below in range(1, board.connect):
        upright &= own << below
    found = upright | _gaps(board, own, height)
    found |= _gaps(board, own, height - 1) | _gaps(board, own, height + 1)
    return found & (board.cells ^ taken)


@inlined
def _gaps(board: Board, own: int, step: int) -> int:
    found = 0
    for gap in range(board.connect):
        line = -1
        for place in range(board.connect):
            if place != gap:
                away = abs(place - gap) * step
                line &= own << away if place < gap else shift_down(own, away)
        found |= line
    return found


@inlined
def _has_line(board: Board, pieces: int) -> bool:
    return threats_of(board, pieces, 0) & pieces != 0


@inlined
def _bucket(state: Record, own: int, taken: int) -> tuple[int, int]:
    """A position's place in the transposition table, and the bits that identify it there."""
    hashed = times(plus(own, taken), _SPREAD)
    return 2 * (shift_down(hashed, 64 - _BUCKET_BITS) & state.bucket_mask), hashed << _BUCKET_BITS


@inlined
def _recall(state: Record, own: int, taken: int) -> tuple[int, int]:
    table, (at, name) = state.table, _bucket(state, own, taken)
    for entry in (table[unsigned(at)], table[unsigned(at + 1)]):
        if (entry ^ name) >> _BUCKET_BITS == 0 and entry:
            return (entry >> _BOUND_BITS & _BOUND_MASK) - _ZERO, (entry & _BOUND_MASK) - _ZERO
    return -_ZERO, _ZERO


@inlined
def _remember(state: Record, own: int, taken: int, ply: int, low: int, high: int) -> None:
    table, (at, name) = state.table, _bucket(state, own, taken)
    left, held = 64 - ply, table[unsigned(at)]
    entry = name | left << 2 * _BOUND_BITS | low + _ZERO << _BOUND_BITS | high + _ZERO
    if left >= held >> 2 * _BOUND_BITS & (1 << _PLY_BITS) - 1:
        table[unsigned(at)], entry = entry, held
    table[unsigned(at + 1)] = entry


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
    """A lower bound above `guess`, or an upper bound at or below it, on a position's score.

    The side to move has no win in one, and `dangers` are its opponent's threats.
    """
    board, ply = pinned(shape, pins), count_bits(taken)
    left, other = board.columns * board.rows - ply, own ^ taken
    playable = plus(taken, board.bottom) & board.cells
    forced = playable & dangers
    safe = (forced or playable) & ~(dangers >> 1)
    if forced & forced - 1 or not safe:
        return -(left >> 1)
    if left <= 2:
        return 0

    low, high = -(left - 2 >> 1), left - 1 >> 1
    if not playable & ~board.odd_rows and guess >= -1:
        # Victor Allis's claimeven: by always answering in the same column, the opponent gets
        # every cell that is left on the even rows.
        ours = own | board.odd_rows & ~taken
        if not _has_line(board, ours):
            high = -1 if _has_line(board, board.cells ^ ours) else 0
    if ply == book.BOOK_PLY and len(openings.codes):
        plies = book.plies_to_win(openings, own, taken)
        if plies != book.NOT_LISTED:
            return np.sign(plies) * (left - abs(plies) + 2 >> 1)
    if low <= guess < high:
        known_low, known_high = _recall(state, own, taken)
        low, high = max(low, known_low), min(high, known_high)
    if low > guess:
        return low
    if high <= guess:
        return high
    state.nodes_left = -1 if stop[0] else state.nodes_left - 1

    moves, threats, count = state.moves[unsigned(ply)], state.threats[unsigned(ply)], 0
    waiting = safe
    while waiting:
        prefetch(state.table, _bucket(state, other, taken | waiting & -waiting)[0])
        waiting &= waiting - 1
    for nth in range(board.columns):
        move = safe & state.columns[nth]
        if move:
            made, slot = threats_of(board, own | move, taken | move), count
            while slot and count_bits(threats[unsigned(slot - 1)]) > count_bits(made):
                moves[unsigned(slot)], threats[unsigned(slot)] = moves[slot - 1], threats[slot - 1]
                slot -= 1
            moves[unsigned(slot)], threats[unsigned(slot)], count = move, made, count + 1

    best = -_ZERO
    for slot in range(
        count if count > 1 and left > _MANY_LEFT else 0
    ):  # enhanced transposition cut-off
        best = max(best, -_recall(state, other, taken | moves[slot])[1])
    while count and best <= guess and state.nodes_left >= 0:
        count -= 1
        after, made = taken | moves[unsigned(count)], threats[unsigned(count)]
        best = max(
            best, -_search(shape, pins, state, openings, other, after, made, -guess - 1, stop)
        )
    if state.nodes_left >= 0:
        low, high = (best, high) if best > guess else (low, best)
        _remember(state, own, taken, ply, low, high)
    return best


@jitted
def _narrow(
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
    """An unfinished position's score if it is from `low` to `high`, or else a bound past them."""
    left = board.columns * board.rows - count_bits(taken)
    if plus(taken, board.bottom) & threats_of(board, own, taken):
        return left + 1 >> 1
    dangers = threats_of(board, own ^ taken, taken)
    low, high = max(low, -(left >> 1)), min(high, left >> 1)
    while low < high and state.nodes_left >= 0:
        guess = next_guess(low, high)
        found = _search(board, pins, state, openings, own, taken, dangers, guess, stop)
        low, high = (low, found) if found <= guess else (found, high)
    return low


@inlined
def _piece(board: Board, taken: int, cell: int) -> int:
    """The bit where a piece lands, if it is dropped into the column of this cell."""
    column = (1 << board.rows) - 1 << (board.rows + 1) * (cell % board.columns)
    return plus(taken, board.bottom) & column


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
    for row in range(len(question.lanes)):
        pos, own, taken = question.records[question.lanes[row]], 0, 0
        for cell in range(board.columns * board.rows - 1, -1, -1):
            piece = _piece(board, taken, cell) if pos.board[cell] else 0
            own, taken = own | piece * (pos.board[cell] == stone_of(pos.ply & 1)), taken | piece
        left, state.nodes_left = board.columns * board.rows - count_bits(taken), question.budget
        low, high, slot = -_ZERO, _ZERO, 0
        if question.wanted != EVERY_VALUE:  # only ask of each move whether it is a best one
            high = _narrow(board, pins, state, openings, own, taken, low, high, stop)
            low = high - 1
        while question.order[row, slot] >= 0:
            move = _piece(board, taken, question.order[row, slot])
            score = left + 1 >> 1
            if not move & threats_of(board, own, taken):
                after = own ^ taken, taken | move
                score = -_narrow(board, pins, state, openings, *after, -high, -low, stop)
            # Scores count the winner's pieces, and values count plies: who wins settles the parity.
            spare = 2 * abs(score) - (left + (score < 0) & 1)
            spare += count_bits(taken) - pos.ply  # 0, unless the position came from a board
            values[row, slot], slot = np.sign(score) * spare, slot + 1
            if score >= high and question.wanted == FIRST_BEST:
                break
        if state.nodes_left < 0:
            return row
    return len(question.lanes)
